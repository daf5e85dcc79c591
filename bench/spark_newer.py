"""The Variant queries on Spark 4.3, which offers a source more paths than 4.2 does."""

import os
import subprocess
import sys

from spark_race import ROOT

VERSION = "4.3.0"


def main() -> None:
    packages = ROOT / "target" / "bench" / f"pyspark-{VERSION}"
    if not packages.exists():
        install = ["install", "--quiet", "--no-deps", "--target", str(packages), f"pyspark=={VERSION}"]
        subprocess.run([sys.executable, "-m", "pip", *install], check=True, stdout=2)
    arguments = ["--parts", "variant", "--queries", "var_full", "var_path", "var_sum", *sys.argv[1:]]
    environment = {**os.environ, "PYTHONPATH": str(packages), "SPARK_HOME": str(packages / "pyspark")}
    subprocess.run([sys.executable, ROOT / "bench" / "spark_suite.py", *arguments], check=True, env=environment)


if __name__ == "__main__":
    main()
