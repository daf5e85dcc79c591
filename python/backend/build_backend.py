"""The build backend: maturin, after the Spark plugin's jar has been put where the wheel picks it up.

``YOSEGI_SPARK_JAR`` names a jar that is already built. Set to ``none``, it leaves the plugin out.
"""

import os
import shutil
import subprocess
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import maturin
from maturin import build_sdist

__all__ = ["build_editable", "build_sdist", "build_wheel"]

_ROOT = Path(__file__).resolve().parents[2]
_PACKAGED_JAR = _ROOT / "python" / "pyyosegi" / "spark" / "yosegi-spark.jar"


def build_wheel(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    _prepare()
    return str(maturin.build_wheel(wheel_directory, config_settings, metadata_directory))


def build_editable(
    wheel_directory: str, config_settings: Mapping[str, Any] | None = None, metadata_directory: str | None = None
) -> str:
    _prepare()
    return str(maturin.build_editable(wheel_directory, config_settings, metadata_directory))


def _prepare() -> None:
    _require("cargo", "Rust")
    jar = os.environ.get("YOSEGI_SPARK_JAR") or _build_jar()
    if jar == "none":
        _PACKAGED_JAR.unlink(missing_ok=True)
    elif Path(jar).is_file():
        shutil.copyfile(jar, _PACKAGED_JAR)
    else:
        raise SystemExit(f"pyyosegi: YOSEGI_SPARK_JAR names {jar}, which is not a file")


def _build_jar() -> str:
    hint = " (or set YOSEGI_SPARK_JAR=none to leave the Spark plugin out)"
    if not os.environ.get("JAVA_HOME"):
        _require("javac", "a JDK, version 25 or later" + hint)
    maven = _require("mvn", "Maven" + hint)
    if subprocess.run([maven, "-q", "-B", "-DskipTests", "package"], cwd=_ROOT / "spark", check=False).returncode:
        raise SystemExit("pyyosegi: Maven could not build the Spark plugin; its messages are above")
    return str(_ROOT / "spark" / "target" / "yosegi-spark.jar")


def _require(program: str, what: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise SystemExit(f"pyyosegi: {program} was not found: install {what}")
    return path
