"""Time Spark's reads and writes of Yosegi beside Parquet, and print Markdown tables.

The Java plugin takes part when YOSEGI_JAVA_JARS lists its jars. Figures are task CPU seconds on local[1]: the least of
several interleaved runs, after a run that warms up and checks that all contenders give the same answer.
"""

import argparse
import os
import subprocess
import sys
from collections.abc import Callable
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import pyspark

import spark_worker as worker
from events import Events
from spark_worker import Table

ROOT = Path(__file__).resolve().parent.parent

EVENTS_HEAD = (
    "id LONG, ts LONG, kind STRING, country STRING, url STRING, session STRING, "
    "device STRUCT<os: STRING, mobile: BOOLEAN, width: INT>, tags ARRAY<STRING>"
)
SCHEMAS = {
    "lineitem": (
        "l_orderkey LONG, l_partkey LONG, l_suppkey LONG, l_linenumber INT, l_quantity DOUBLE, l_extendedprice DOUBLE, "
        "l_discount DOUBLE, l_tax DOUBLE, l_returnflag STRING, l_linestatus STRING, l_shipdate INT, l_commitdate INT, "
        "l_receiptdate INT, l_shipinstruct STRING, l_shipmode STRING, l_comment STRING"
    ),
    "events": (
        f"{EVENTS_HEAD}, v STRUCT<user: STRUCT<id: LONG, profile: STRUCT<name: STRING, age: INT>>, latency_ms: DOUBLE, "
        "status: STRING, query: STRING, items: ARRAY<STRUCT<sku: STRING, qty: INT, price: DOUBLE>>, "
        f"{', '.join(f'exp_{number}: STRING' for number in range(40))}>"
    ),
    "variants": f"{EVENTS_HEAD}, v VARIANT",
}


@dataclass(frozen=True)
class Query:
    """A query over the table `t`, and a cheaper one to compare where its result is large."""

    data: str
    sql: str
    check: str | None = None


def _path_query(path: str, kind: str) -> Query:
    column = f"variant_get(v, '{path}', '{kind}')"
    return Query("variants", f"select {column} from t", f"select sum(hash({column})) from t")


SUITE = {
    "full": Query("lineitem", "select * from t", "select sum(hash(*)) from t"),
    "one": Query("lineitem", "select sum(l_extendedprice) from t"),
    "string": Query("lineitem", "select max(l_comment) from t where l_comment like '%furious%'"),
    "q1": Query(
        "lineitem",
        "select sum(l_quantity), sum(l_extendedprice * (1 - l_discount) * (1 + l_tax)), avg(l_discount), count(*) "
        "from t where l_shipdate <= 10471 group by l_returnflag, l_linestatus",
    ),
    "q6": Query(
        "lineitem",
        "select sum(l_extendedprice * l_discount) from t "
        "where l_shipdate >= 8766 and l_shipdate < 9131 and l_discount between 0.05 and 0.07 and l_quantity < 24",
    ),
    "point": Query("lineitem", "select * from t where l_orderkey = 3000001"),
    "needle": Query("lineitem", "select * from t where l_partkey = 77777"),
    "count": Query("lineitem", "select count(*) from t"),
    "ev_full": Query("events", "select * from t", "select sum(hash(*)) from t"),
    "ev_nested": Query("events", "select sum(v.user.id) from t"),
    "ev_explode": Query("events", "select sum(i.price * i.qty) from t lateral view explode(v.items) x as i"),
}
VARIANT = {
    "var_full": Query("variants", "select v from t", "select sum(hash(to_json(v))) from t"),
    "var_path": _path_query("$.user.id", "bigint"),
    "var_sum": Query("variants", "select sum(variant_get(v, '$.user.id', 'bigint')) from t"),
    "direct path": _path_query("$.query", "string"),
    "nested path": _path_query("$.user.profile.name", "string"),
    "array path": _path_query("$.items[0].qty", "bigint"),
    "refused extraction": _path_query("$.user.profile.age", "int"),
}


@dataclass(frozen=True)
class Contender:
    """A format in one Spark, over the files that `writer` wrote."""

    name: str
    spark: Executor
    format: str
    writer: str

    def run(self, function: Callable[..., Any], *arguments: Any) -> Any:
        """Call a worker function in this contender's process."""
        return self.spark.submit(function, *arguments).result()


class Benchmark:
    """The data, and the measurements on it."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.directory: Path = arguments.data.resolve() / f"spark-{arguments.scale:g}"
        self.directory.mkdir(parents=True, exist_ok=True)
        self.fresh: set[Path] = set()

    def table(self, contender: Contender, data: str) -> Table:
        """The contender's table. Other writers' files are kept from run to run; ours are written anew."""
        table = Table(contender.format, self.directory / f"{data}-{contender.writer}", SCHEMAS[data])
        stale = contender.writer == "ours" and not self.arguments.reuse and table.path not in self.fresh
        if stale or not (table.path / "_SUCCESS").exists():
            target = replace(table, format=table.format.removesuffix("-v2"))
            contender.run(worker.convert, *self._source(data), target)
            self.fresh.add(table.path)
        return table

    def _source(self, data: str) -> tuple[Table, str]:
        if data == "lineitem":
            path = self.directory / "lineitem.parquet"
            if not path.exists():
                options = ["-s", str(self.arguments.scale), "--tables", "lineitem", "--output-dir", str(self.directory)]
                generator = Path(sys.executable).with_name("tpchgen-cli")
                subprocess.run([generator, "parquet", *options], check=True, stdout=sys.stderr)
            # The Java plugin stores neither dates nor decimals.
            columns = (column.split() for column in SCHEMAS[data].split(", "))
            casts = (f"{f'unix_date({n})' if n.endswith('date') else f'cast({n} as {t})'} as {n}" for n, t in columns)
            return Table("parquet", path), f"select {', '.join(casts)} from t"
        path = self.directory / "events.jsonl"
        if not path.exists():
            partial = path.with_suffix(".partial")
            with partial.open("w", encoding="utf-8") as file:
                file.writelines(Events().lines(int(1_000_000 * self.arguments.scale)))
            partial.rename(path)
        return Table("json", path, SCHEMAS[data]), "select * from t"

    def _least(self, calls: list[tuple[Contender, tuple[Any, ...]]], runs: int) -> list[float]:
        times = [[contender.run(*call) for contender, call in calls] for _ in range(runs)]
        return [min(column) for column in zip(*times, strict=True)]

    def reads(self, title: str, queries: dict[str, Query], contenders: list[Contender]) -> None:
        """Print each query's times, and how many times faster than the first contender the others are."""
        results = {}
        for name, query in queries.items():
            if self.arguments.queries and name not in self.arguments.queries:
                continue
            tables = [(contender, self.table(contender, query.data)) for contender in contenders]
            answers = {c.name: c.run(worker.answer, table, query.check or query.sql) for c, table in tables}
            if any(answer != answers[contenders[0].name] for answer in answers.values()):
                sys.exit(f"{name}: the answers differ: {answers}")
            calls = [(contender, (worker.time_query, table, query.sql)) for contender, table in tables]
            times = self._least(calls, self.arguments.runs)
            # A short query needs more runs before the JVM has compiled its per-task code.
            if max(times) < 0.25:
                times = list(map(min, times, self._least(calls, 2 * self.arguments.runs)))
            results[name] = times
        _print_times(title, contenders, results)

    def writes(self, contenders: list[Contender]) -> None:
        """Print the times and file sizes of writing cached rows."""
        results, sizes = {}, []
        for data, rows in ("lineitem", 2_000_000), ("events", 1_000_000):
            source, count = self.table(contenders[0], data), int(rows * self.arguments.scale)
            targets = [(c, Table(c.format, self.directory / f"written-{c.writer}")) for c in contenders]
            calls = [(contender, (worker.time_write, source, count, target)) for contender, target in targets]
            results[data] = self._least(calls, max(2, self.arguments.runs - 2))
            lengths = (sum(file.stat().st_size for file in target.path.glob("part-*")) for _, target in targets)
            sizes.append([data, *(f"{length / 1e6:.1f}" for length in lengths)])
        _print_times("Writes", contenders, results)
        _print_table("File sizes in MB", ["Data", *(contender.name for contender in contenders)], sizes)


def _print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    lines = (f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])
    print(f"### {title}\n", *lines, sep="\n", end="\n\n", flush=True)


def _print_times(title: str, contenders: list[Contender], results: dict[str, list[float]]) -> None:
    if not results:
        return
    rows = [
        [name, f"{base:.3f}", *(f"{time:.3f} ({base / time:.2f}x)" for time in others)]
        for name, (base, *others) in results.items()
    ]
    speedups = zip(*([base / time for time in others] for base, *others in results.values()), strict=True)
    rows.append(["geometric mean", "", *(f"{geometric_mean(column):.2f}x" for column in speedups)])
    header = ["", *(contender.name for contender in contenders)]
    _print_table(f"{title} (Spark {pyspark.__version__}, task CPU seconds)", header, rows)


def _arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ["java", "parquet", "variant", "write"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts, help="the tables to print")
    parser.add_argument("--queries", nargs="+", choices=[*SUITE, *VARIANT], help="only these queries")
    parser.add_argument("--scale", type=float, default=1, help="1 is 6 million line items and 1 million events")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--jar", type=Path, default=ROOT / "spark/target/yosegi-spark.jar")
    parser.add_argument("--data", type=Path, default=ROOT / "target/bench", help="where generated data is kept")
    parser.add_argument("--reuse", action="store_true", help="keep the Yosegi files of an earlier run")
    return parser.parse_args()


def main() -> None:
    """Run the chosen parts."""
    arguments = _arguments()
    benchmark = Benchmark(arguments)
    java_jars = os.environ.get("YOSEGI_JAVA_JARS")
    with ExitStack() as stack:
        # The two plugins have the same names, and each contender should have a JIT compiler's profile to itself.
        parquet = Contender("Parquet", stack.enter_context(worker.start([])), "parquet", "parquet")
        v1 = Contender("yosegi", stack.enter_context(worker.start([str(arguments.jar.resolve())])), "yosegi", "ours")
        v2 = replace(v1, name="yosegi-v2", format="yosegi-v2")
        java = (
            [Contender("Java", stack.enter_context(worker.start([java_jars])), "yosegi", "java")] if java_jars else []
        )
        if "java" in arguments.parts and java:
            ours = [replace(contender, writer="java") for contender in (v1, v2)]
            benchmark.reads("Files from the Java plugin", SUITE, java + ours)
        if "parquet" in arguments.parts:
            benchmark.reads("Each format's own files", SUITE, [parquet, v1, v2])
        if "variant" in arguments.parts:
            benchmark.reads("Variant", VARIANT, [parquet, v2])
        if "write" in arguments.parts:
            benchmark.writes([parquet, v1, *java])


if __name__ == "__main__":
    main()
