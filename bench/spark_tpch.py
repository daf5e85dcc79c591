"""TPC-H's 22 queries on Yosegi files beside Parquet, with real decimals and dates. All answers must be equal."""

import subprocess
import zipfile
from contextlib import ExitStack
from pathlib import Path

import spark_race as race
import spark_worker as worker
from spark_worker import Table

TABLES = ["customer", "lineitem", "nation", "orders", "part", "partsupp", "region", "supplier"]


def queries(directory: Path) -> dict[str, str]:
    """The queries as Spark's own tests have them."""
    jar = directory / "spark-sql_2.13-4.2.1-tests.jar"
    if not jar.exists():
        artifact = "-Dartifact=org.apache.spark:spark-sql_2.13:4.2.1:jar:tests"
        subprocess.run(
            ["mvn", "-B", "-q", "dependency:copy", artifact, f"-DoutputDirectory={directory}"], check=True, stdout=2
        )
    with zipfile.ZipFile(jar) as archive:
        return {f"q{number}": archive.read(f"tpch/q{number}.sql").decode() for number in range(1, 23)}


def main() -> None:
    parser = race.parser(__doc__)
    parser.add_argument("--runs", type=int, default=3, help="timed runs, after one that compares the answers")
    arguments = parser.parse_args()
    directory = race.data_directory(arguments)
    with ExitStack() as stack:
        parquet, v1, v2 = race.start(stack, arguments.jar)
        for contender in parquet, v1:
            for name in TABLES:
                target = Table(contender.format, directory / f"tpch-{contender.writer}" / name)
                contender.run(
                    worker.convert, race.tpch_table(name, arguments.scale, directory), "select * from t", target
                )
        contenders, results = [parquet, v1, v2], {}
        for name, sql in queries(directory).items():
            tables = [(each, Table(each.format, directory / f"tpch-{each.writer}")) for each in contenders]
            race.require_equal(name, [(each, (worker.answer, table, sql, TABLES)) for each, table in tables])
            calls = [(each, (worker.time_query, table, sql, TABLES)) for each, table in tables]
            results[name] = race.least(calls, arguments.runs)
        race.print_times("TPC-H", contenders, results, with_total=True)


if __name__ == "__main__":
    main()
