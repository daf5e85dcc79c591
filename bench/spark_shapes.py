"""Spark on data and storage of other shapes than the suite's, beside Parquet."""

import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

import pyspark

import spark_race as race
import spark_worker as worker
from spark_race import Contender
from spark_worker import Table

RUNS = 3
EVERYTHING = "select * from t"


def number(seed: object, limit: int) -> str:
    """A random number below `limit`, the same for a row in every run."""
    return f"pmod(xxhash64(id, {seed}), {limit})"


def sometimes(seed: int, percent: int, value: str) -> str:
    return f"if({number(-seed, 100)} < {percent}, {value}, null)"


def nested(depth: int) -> str:
    inner = nested(depth - 1) if depth else "id"
    return f"named_struct('n', int({number(depth, 9)}), 'inner', {inner})"


PLAIN = [
    "id",
    f"int({number(1, 200_000)})",
    f"{number(2, 10**7)} / 100",
    f"concat('status-', {number(3, 6)})",
    f"concat('https://example.com/item/', {number(4, 10**6)})",
    f"{number(5, 2)} = 0",
]
WORD = f"translate(string({number('n', 5000)} * 7919), '0123456789', 'あいうえおかきく東京')"
MIXED = [f"string({number(1, 10**6)})", f"""concat('"s', {number(2, 500)}, '"')""", "concat('[', id, ',true]')"]
ENTRIES = [f"concat('k{key}-', {number(key, 50)}), {number(-key, 999)}" for key in (1, 2, 3)]
# Each shape's share of a million rows, and its columns.
SHAPES = {
    "plain": (1, PLAIN),
    "decimals, dates, timestamps": (
        1,
        [
            f"cast({number(1, 10**8)} / 100 as decimal(15, 2))",
            f"cast({number(2, 10**15)} / 1000 as decimal(30, 6))",
            f"date_from_unix_date({number(3, 3000)} + 18000)",
            f"timestamp_micros(1780000000000000 + id * 50000 + {number(4, 50000)})",
        ],
    ),
    "nulls everywhere": (1, [sometimes(seed, 80, column) for seed, column in enumerate(PLAIN, 1)]),
    "long Japanese text": (0.1, [f"array_join(transform(sequence(1, 30), n -> {WORD}), '、')"]),
    "1,500 sparse columns": (0.02, [sometimes(seed, 2, number(seed, 1000)) for seed in range(1, 1501)]),
    "12 levels of structs": (1, [nested(11)]),
    "maps": (1, [f"map({', '.join(ENTRIES)})"]),
    "mixed types, as a Variant": (
        1,
        [f"""parse_json(concat('{{"a":', elt(int({number(0, 3)}) + 1, {", ".join(MIXED)}), '}}'))"""],
    ),
}
COMPRESSORS = ["zstd", "gzip", "snappy", "lz4", "none"]


class Shapes:
    """Writes each shape, and then reads it."""

    def __init__(self, contenders: list[Contender], directory: Path, scale: float) -> None:
        self.contenders, self.directory, self.rows = contenders, directory, int(scale * 1_000_000)
        self.reads: dict[str, list[float]] = {}
        self.writes: dict[str, list[float]] = {}
        self.sizes: list[list[str]] = []

    def source(self, shape: str, rows: int) -> Table:
        """The shape's rows in Parquet, from which every writer takes them."""
        columns = ", ".join(f"{column} as c{index}" for index, column in enumerate(SHAPES[shape][1]))
        source = Table("parquet", Path(tempfile.mkdtemp(dir=self.directory), "source"))
        self.contenders[0].run(worker.generate, f"select {columns} from range({rows})", source)
        return source

    def round_trip(self, name: str, source: Table, options: tuple[tuple[str, str], ...] = ()) -> list[Table]:
        folder = Path(tempfile.mkdtemp(dir=self.directory))
        tables = [Table(contender.format, folder / contender.writer) for contender in self.contenders]
        writers = list(zip(self.contenders[:2], tables, strict=False))
        calls = [(c, (worker.time_write, source, self.rows, replace(t, options=options))) for c, t in writers]
        self.writes[name] = race.least(calls, RUNS)
        self.sizes.append([name, *(race.megabytes(table) for _, table in writers)])
        self.read(name, tables)
        return tables

    def read(self, name: str, tables: list[Table]) -> None:
        pairs = list(zip(self.contenders, tables, strict=True))
        race.require_equal(name, [(contender, (worker.checksum, table)) for contender, table in pairs])
        self.reads[name] = race.least([(c, (worker.time_query, table, EVERYTHING)) for c, table in pairs], RUNS)

    def row_mode(self, tables: list[Table]) -> None:
        self._generate_code("false")
        self.read("plain, as rows (no code generation)", tables)
        self._generate_code("true")

    def _generate_code(self, enabled: str) -> None:
        for contender in self.contenders:
            contender.run(worker.set_option, "spark.sql.codegen.wholeStage", enabled)

    def report(self) -> None:
        race.print_times("Reading other shapes", self.contenders, self.reads)
        race.print_times("Writing other shapes", self.contenders[:2], self.writes)
        race.print_table("Sizes of those files (MB)", ["Data", "Parquet", "yosegi"], self.sizes)


def copies(tables: list[Table], count: int) -> list[Table]:
    """Tables that hold each table's one file many times."""
    many = [
        replace(t, path=t.path.with_name(f"{t.path.name}-many"), options=(("mergeSchema", "true"),)) for t in tables
    ]
    for table, target in zip(tables[:2], many, strict=False):
        target.path.mkdir()
        (file,) = table.path.glob("part-*")
        for index in range(count):
            shutil.copyfile(file, target.path / f"{index}-{file.name}")
    return many


def whole_jobs(shapes: Shapes, plain: list[Table], files: int) -> None:
    """Jobs in which listing, schemas and requests count, and so are timed by the clock."""
    contenders, source = shapes.contenders, shapes.source("plain", 1000)
    small = [replace(table, path=table.path.with_name(f"{table.path.name}-small")) for table in plain]
    for contender, table in zip(contenders[:2], small, strict=False):
        contender.run(worker.convert, source, EVERYTHING, table)
    slow = [replace(table, scheme="slow") for table in plain]
    jobs = {
        "1,000 rows": (small, EVERYTHING, 10),
        f"{files:,} files of 1,000 rows: load": (many := copies(small, files), "select * from t limit 0", 2),
        f"{files:,} files of 1,000 rows: load and sum": (many, "select sum(c2) from t", 1),
        "20 ms a request: everything": (slow, EVERYTHING, RUNS),
        "20 ms a request: two columns": (slow, "select c1, c3 from t", RUNS),
        "20 ms a request: one row": (slow, "select * from t where c0 = 54321", RUNS),
    }
    results, requests = {}, []
    for name, (tables, sql, runs) in jobs.items():
        pairs = list(zip(contenders, tables, strict=True))
        if tables is slow:
            requests.append(
                [name, *(str(contender.run(worker.slow_requests, table, sql)) for contender, table in pairs)]
            )
        results[name] = race.least([(contender, (worker.wall_time, table, sql)) for contender, table in pairs], runs)
    race.print_times("Small files and slow storage", contenders, results, "wall seconds")
    race.print_table("Read requests of those jobs", ["Job", *(contender.name for contender in contenders)], requests)


def main() -> None:
    parser = race.parser(__doc__)
    parser.add_argument("--only", nargs="+", choices=[*SHAPES, *COMPRESSORS, "files"], help="the plain shape and these")
    arguments = parser.parse_args()
    chosen = arguments.only or [*SHAPES, *COMPRESSORS, "files"]
    with ExitStack() as stack:
        directory = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        jars = os.path.join(pyspark.__path__[0], "jars", "*")
        subprocess.run(
            ["javac", "-proc:none", "-cp", jars, "-d", directory, race.ROOT / "bench/SlowFileSystem.java"], check=True
        )
        shapes = Shapes(race.start(stack, arguments.jar, [str(directory)]), directory, arguments.scale)
        source = shapes.source("plain", shapes.rows)
        plain = shapes.round_trip("plain", source)
        shapes.row_mode(plain)
        for compressor in (name for name in COMPRESSORS if name in chosen):
            shapes.round_trip(f"plain, both with {compressor}", source, (("compression", compressor),))
        for shape in (name for name in SHAPES if name in chosen and name != "plain"):
            shapes.round_trip(shape, shapes.source(shape, int(SHAPES[shape][0] * shapes.rows)))
        shapes.report()
        if "files" in chosen:
            whole_jobs(shapes, plain, int(arguments.scale * 10_000))


if __name__ == "__main__":
    main()
