"""Time Spark's reads and writes of Yosegi beside Parquet, and print Markdown tables.

The Java plugin takes part when YOSEGI_JAVA_JARS lists its jars. Figures are task CPU seconds on local[1]: the least of
several interleaved runs, after a run that warms up and checks that all contenders give the same answer.
"""

import argparse
import os
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

import spark_race as race
import spark_worker as worker
from events import Events
from spark_race import Contender
from spark_worker import Table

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


class Benchmark:
    """The data, and the measurements on it."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.directory = race.data_directory(arguments)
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
            # The Java plugin stores neither dates nor decimals.
            columns = (column.split() for column in SCHEMAS[data].split(", "))
            casts = (f"{f'unix_date({n})' if n.endswith('date') else f'cast({n} as {t})'} as {n}" for n, t in columns)
            return race.tpch_table(data, self.arguments.scale, self.directory), f"select {', '.join(casts)} from t"
        path = self.directory / "events.jsonl"
        if not path.exists():
            partial = path.with_suffix(".partial")
            with partial.open("w", encoding="utf-8") as file:
                file.writelines(Events().lines(int(1_000_000 * self.arguments.scale)))
            partial.rename(path)
        return Table("json", path, SCHEMAS[data]), "select * from t"

    def reads(self, title: str, queries: dict[str, Query], contenders: list[Contender]) -> None:
        """Print each query's times, and how many times faster than the first contender the others are."""
        results = {}
        for name, query in queries.items():
            if self.arguments.queries and name not in self.arguments.queries:
                continue
            tables = [(contender, self.table(contender, query.data)) for contender in contenders]
            race.require_equal(name, [(c, (worker.answer, table, query.check or query.sql)) for c, table in tables])
            calls = [(contender, (worker.time_query, table, query.sql)) for contender, table in tables]
            results[name] = race.least(calls, self.arguments.runs)
        race.print_times(title, contenders, results)

    def writes(self, contenders: list[Contender]) -> None:
        """Print the times and file sizes of writing cached rows."""
        results, sizes = {}, []
        for data, rows in ("lineitem", 2_000_000), ("events", 1_000_000):
            source, count = self.table(contenders[0], data), int(rows * self.arguments.scale)
            targets = [(c, Table(c.format, self.directory / f"written-{c.writer}")) for c in contenders]
            calls = [(contender, (worker.time_write, source, count, target)) for contender, target in targets]
            results[data] = race.least(calls, self.arguments.runs)
            sizes.append([data, *(race.megabytes(target) for _, target in targets)])
        race.print_times("Writes", contenders, results)
        race.print_table("Sizes of those files (MB)", ["Data", *(contender.name for contender in contenders)], sizes)


def _arguments() -> argparse.Namespace:
    parser = race.parser(__doc__)
    parts = ["java", "parquet", "variant", "write"]
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts, help="the tables to print")
    parser.add_argument("--queries", nargs="+", choices=[*SUITE, *VARIANT], help="only these queries")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--reuse", action="store_true", help="keep the Yosegi files of an earlier run")
    return parser.parse_args()


def main() -> None:
    """Run the chosen parts."""
    arguments = _arguments()
    benchmark = Benchmark(arguments)
    java_jars = os.environ.get("YOSEGI_JAVA_JARS")
    with ExitStack() as stack:
        parquet, v1, v2 = race.start(stack, arguments.jar)
        # The two plugins have the same names, so they cannot share a JVM.
        java = (
            [Contender("Java", stack.enter_context(worker.start([java_jars])), "yosegi", "java")] if java_jars else []
        )
        if "java" in arguments.parts and java:
            ours = [replace(contender, writer="java") for contender in (v1, v2)]
            benchmark.reads("Reading files of the Java plugin", SUITE, java + ours)
        if "parquet" in arguments.parts:
            benchmark.reads("Reading each format's own files", SUITE, [parquet, v1, v2])
        if "variant" in arguments.parts:
            benchmark.reads("Variant", VARIANT, [parquet, v2])
        if "write" in arguments.parts:
            benchmark.writes([parquet, v1, *java])


if __name__ == "__main__":
    main()
