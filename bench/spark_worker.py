"""One contender of the Spark benchmark: a single-core Spark in a process of its own, which times what it is sent."""

import os
import sys
import time
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from multiprocessing import get_context
from pathlib import Path
from typing import Any
from uuid import uuid4

from pyspark.sql import DataFrame, SparkSession


@dataclass(frozen=True)
class Table:
    """Files, and how to read them."""

    format: str
    path: Path
    schema: str | None = None
    options: tuple[tuple[str, str], ...] = ()
    scheme: str = "file"

    def load(self) -> DataFrame:
        """The table in this process's session."""
        return SparkSession.active().read.load(
            f"{self.scheme}://{self.path}", self.format, self.schema, **dict(self.options)
        )


def start(jars: list[str]) -> ProcessPoolExecutor:
    """A process to which the functions below can be submitted."""
    return ProcessPoolExecutor(1, get_context("spawn"), _start_session, (jars,))


def _start_session(jars: list[str]) -> None:
    os.environ.update(SPARK_LOCAL_IP="127.0.0.1", PYSPARK_PYTHON=sys.executable)
    settings: dict[str, Any] = {
        "spark.driver.extraClassPath": os.pathsep.join(jars),
        "spark.driver.memory": "4g",
        "spark.hadoop.fs.slow.impl": "SlowFileSystem",
        "spark.log.level": "ERROR",
        "spark.sql.shuffle.partitions": 1,
        "spark.ui.enabled": "false",
        # Task times are read from the record of finished stages, which is otherwise cut at a thousand.
        "spark.ui.retainedJobs": 100_000,
        "spark.ui.retainedStages": 100_000,
        "spark.ui.showConsoleProgress": "false",
    }
    SparkSession.builder.master("local[1]").config(map=settings).getOrCreate()


def _task_seconds(data: DataFrame, target: Table | None = None) -> float:
    """The CPU time of the tasks that write `data` to `target`, or to nowhere."""
    context, group = data.sparkSession.sparkContext, str(uuid4())
    context.setJobGroup(group, "benchmark")
    if target:
        data.write.options(**dict(target.options)).save(str(target.path), target.format, "overwrite")
    else:
        data.write.save(None, "noop", "overwrite")
    # Task metrics have no Python API.
    scala = context._jsc.sc()
    scala.listenerBus().waitUntilEmpty()
    tracker = context.statusTracker()
    jobs = [tracker.getJobInfo(job) for job in tracker.getJobIdsForGroup(group)]
    stages = {stage for job in jobs if job for stage in job.stageIds}
    return float(sum(scala.statusStore().lastStageAttempt(stage).executorCpuTime() for stage in stages)) / 1e9


@cache
def _loaded(table: Table) -> DataFrame:
    return table.load()


def _query(table: Table, sql: str, members: Sequence[str] = ()) -> DataFrame:
    """`sql` over the table as `t`, or over the tables in its subdirectories `members` by their names."""
    for name, member in {name: replace(table, path=table.path / name) for name in members}.items() or [("t", table)]:
        _loaded(member).createOrReplaceTempView(name)
    return SparkSession.active().sql(sql)


def time_query(table: Table, sql: str, members: Sequence[str] = ()) -> float:
    """Task CPU seconds of `sql`."""
    return _task_seconds(_query(table, sql, members))


def wall_time(table: Table, sql: str) -> float:
    """Wall seconds of loading the table anew, with its listing and its schema, and running `sql`."""
    start = time.perf_counter()
    table.load().createOrReplaceTempView("t")
    SparkSession.active().sql(sql).write.save(None, "noop", "overwrite")
    return time.perf_counter() - start


def slow_requests(table: Table, sql: str) -> int:
    """The read requests that `wall_time` sends to the slow file system."""
    jvm: Any = SparkSession.active()._jvm
    jvm.SlowFileSystem.takeRequests()
    wall_time(table, sql)
    return int(jvm.SlowFileSystem.takeRequests())


def set_option(key: str, value: str) -> None:
    SparkSession.active().conf.set(key, value)


def checksum(table: Table) -> list[str]:
    """A digest of all rows. Through JSON, since Spark cannot hash a map or a Variant."""
    return answer(table, "select count(*), sum(hash(to_json(struct(*)))) from t")


def answer(table: Table, sql: str, members: Sequence[str] = ()) -> list[str]:
    """The rows of `sql` as text, with floats cut to the digits that the order of a sum does not change."""
    rows = _query(table, sql, members).collect()
    return sorted(" ".join(f"{cell:.9g}" if isinstance(cell, float) else str(cell) for cell in row) for row in rows)


def generate(sql: str, target: Table) -> None:
    """Write the rows of a query that reads no table."""
    _task_seconds(SparkSession.active().sql(sql), target)


def convert(source: Table, sql: str, target: Table) -> None:
    """Write the rows of `sql` over `source` as one file."""
    _task_seconds(_query(source, sql).coalesce(1), target)


@lru_cache(maxsize=1)
def _in_memory(table: Table, rows: int) -> DataFrame:
    SparkSession.active().catalog.clearCache()
    data = table.load().limit(rows).cache()
    data.count()
    return data


def time_write(source: Table, rows: int, target: Table) -> float:
    """Task CPU seconds of writing the first rows of `source`, which are cached beforehand."""
    return _task_seconds(_in_memory(source, rows), target)
