"""The Spark plugin's jar, and in :mod:`pyyosegi.spark.ops` the table operations on DataFrames."""

import importlib
from pathlib import Path
from types import ModuleType

lazy from pyspark.sql import SparkSession

__all__ = ["configure", "jar_path"]

_JAR = Path(__file__).resolve().with_name("yosegi-spark.jar")
_NESTED_FILTER_SOURCES = "spark.sql.optimizer.nestedPredicatePushdown.supportedFileSources"


def jar_path() -> str:
    """The path of the plugin's jar, which carries the native library. Pass it to ``--jars``."""
    if not _JAR.is_file():
        raise FileNotFoundError(f"this build of pyyosegi has no Spark plugin: {_JAR} is missing")
    return str(_JAR)


def configure(builder: SparkSession.Builder) -> SparkSession.Builder:
    """Add the plugin to the jars of a session that is yet to start, and return the builder.

    Jars already set on the builder stay::

        spark = pyyosegi.spark.configure(SparkSession.builder).getOrCreate()
        spark.read.format("yosegi-v2").load("events.yosegi").show()
    """
    _append(builder, "spark.jars", "", Path(jar_path()).as_uri())
    # Spark offers filters on struct fields only to the file formats on this list.
    return _append(builder, _NESTED_FILTER_SOURCES, "parquet,orc", "yosegi")


def _append(builder: SparkSession.Builder, key: str, default: str, item: str) -> SparkSession.Builder:
    # A builder has no public way to read an option back.
    items = [present for present in str(builder._options.get(key, default) or "").split(",") if present]
    return builder.config(key, ",".join(dict.fromkeys([*items, item])))


def __getattr__(name: str) -> ModuleType:
    # The operations need pyspark, which nothing else in the package does.
    if name == "ops":
        return importlib.import_module(f"{__name__}.ops")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
