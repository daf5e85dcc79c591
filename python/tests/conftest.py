import contextlib
import os
import sys

import pytest

import pyyosegi


@pytest.fixture(scope="session")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    os.environ["PYSPARK_PYTHON"] = sys.executable
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    builder = SparkSession.builder.master("local[2]").config(
        map={
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.host": "127.0.0.1",
            "spark.ui.enabled": "false",
            "spark.ui.showConsoleProgress": "false",
            "spark.sql.shuffle.partitions": "2",
            "spark.sql.warehouse.dir": str(tmp_path_factory.mktemp("warehouse")),
            # A zone with daylight saving and an odd offset shows any dependence on it.
            "spark.sql.session.timeZone": "America/St_Johns",
            "spark.shuffle.spill.numElementsForceSpillThreshold": "2000",
        }
    )
    # The operations need no plugin; the tests that do need it fail on their own without the jar.
    with contextlib.suppress(FileNotFoundError):
        builder = pyyosegi.spark.configure(builder)
    session = builder.getOrCreate()
    session.sparkContext.setLogLevel("ERROR")
    yield session
    session.stop()
