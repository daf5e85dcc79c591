"""The `yosegi` command beside DuckDB and Polars on Parquet, and beside cp.

Our times include starting a process, and the peers' do not. Every output is a new file in a temporary directory.
"""

import argparse
import gzip
import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

import cli_data as data
from race import OURS, print_header, print_row, race

YOSEGI = data.REPOSITORY / "target" / "release" / "yosegi"
CORPUS = data.REPOSITORY / "testdata" / "corpus"
ROUNDS = 3
# A job that takes longer runs only once.
SLOW_SECONDS = 3.5
CHECKED_ROWS = 1000
# A child's peak memory starts at that of its parent, so a small parent stands between.
PRINT_PEAK_KIB = (
    "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)
# Each of our compressors, with Parquet's where it has the same.
COMPRESSORS = {
    **{"zstd": "zstd", "lz4": "lz4", "snappy": "snappy", "snappy_2": "snappy", "none": "uncompressed"},
    **{"gzip": "gzip", "gz": "gzip", "deflater": "gzip", "bzip2": None, "lzma": None},
}

# Writes its result to the path that it is given.
Job = Callable[[Path], object]


class Result:
    """What a job wrote. The file goes when this does, which is after the clock has stopped."""

    def __init__(self, job: Job) -> None:
        self.path = Path(tempfile.mkdtemp()) / "result"
        job(self.path)

    def __del__(self) -> None:
        shutil.rmtree(self.path.parent)

    @property
    def megabytes(self) -> float:
        return self.path.stat().st_size / 1e6


def yosegi(*arguments: object) -> bytes:
    return subprocess.run([YOSEGI, *map(str, arguments)], check=True, stdout=subprocess.PIPE).stdout


def convert(source: Path, *flags: str, to: str = "yosegi") -> Job:
    return lambda output: yosegi("convert", source, output, "--to", to, *flags)


def merge(*sources: Path) -> Job:
    return lambda output: yosegi("merge", *sources, output)


def cat(*arguments: object) -> Job:
    def job(output: Path) -> None:
        with output.open("wb") as file:
            subprocess.run([YOSEGI, "cat", *map(str, arguments)], check=True, stdout=file)

    return job


def copy(query: str, sources: Sequence[Path], settings: str) -> Job:
    """DuckDB's COPY of a query whose one parameter is a list of files."""
    return lambda output: duckdb.execute(f"COPY ({query}) TO $2 ({settings})", [list(map(str, sources)), str(output)])


def to_parquet(source: Path, compression: str = "snappy") -> Job:
    # Without these settings DuckDB would keep sparse records as one map instead of columns.
    query = "FROM read_json($1, map_inference_threshold = -1, field_appearance_threshold = 0)"
    return copy(query, files_in(source), f"FORMAT parquet, COMPRESSION {compression}")


def export(*sources: Path, columns: str = "*") -> Job:
    return copy(f"SELECT {columns} FROM read_parquet($1)", sources, "FORMAT json")


def files_in(source: Path) -> list[Path]:
    return sorted(source.iterdir()) if source.is_dir() else [source]


def contest(ours: Job, **peers: Job) -> tuple[dict[str, float], dict[str, Result]]:
    """The least seconds of each job, and what its first run wrote."""
    jobs = {OURS: ours, **peers}
    results: dict[str, Result] = {}
    first = race({name: partial(keep, results, name, job) for name, job in jobs.items()}, 1)
    again = {name: partial(Result, job) for name, job in jobs.items() if first[name] < SLOW_SECONDS}
    later = race(again, ROUNDS - 1)
    return {name: min(first[name], later.get(name, first[name])) for name in jobs}, results


def keep(results: dict[str, Result], name: str, job: Job) -> None:
    results[name] = Result(job)


def records(path: Path) -> Iterator[Any]:
    for file in files_in(path):
        with gzip.open(file) if file.suffix == ".gz" else file.open("rb") as lines:
            yield from map(json.loads, lines)


def line_count(path: Path) -> int:
    with path.open("rb") as file:
        return sum(block.count(b"\n") for block in iter(partial(file.read, 1 << 20), b""))


def check(condition: bool, what: str) -> None:
    if not condition:
        sys.exit(f"the answers differ: {what}")


def check_lines(printed: Mapping[str, Result], expected: Path, what: str) -> None:
    """All contenders printed as many rows, and our first ones equal those of `expected`."""
    check(len({line_count(result.path) for result in printed.values()}) == 1, what)
    check(
        list(islice(records(printed[OURS].path), CHECKED_ROWS)) == list(islice(records(expected), CHECKED_ROWS)), what
    )


def print_plain_header(title: str, headings: Sequence[str]) -> None:
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}")


def print_cells(*cells: str) -> None:
    print(f"| {' | '.join(cells)} |", flush=True)


@dataclass
class Suite:
    scale: float

    def scaled(self, count: int) -> int:
        return int(count * self.scale)

    def json(self) -> None:
        rows, files = self.scaled(100_000), self.scaled(2000)
        plain = data.events(rows)
        zipped = data.cached(f"{plain.name}.gz", lambda path: path.write_bytes(gzip.compress(plain.read_bytes(), 6)))
        inputs = {
            f"events, {10 * rows:,} rows": data.events(10 * rows),
            "events, 1,000 rows": data.events(1000),
            f"events, {rows:,} rows, gzipped": zipped,
            f"events in {files:,} files": data.event_files(files),
            "unions": data.shaped("unions", data.unions, 4 * rows),
            "deep nesting": data.shaped("deep", data.deep, rows),
            "long non-ASCII strings": data.shaped("text", data.long_text, rows // 2),
            "1,500 sparse columns": data.shaped("sparse", data.sparse(1500), rows // 10),
        }
        print_header("JSON to a file, in ms", ["Input", "Yosegi MB", "Parquet MB"], ["yosegi", "DuckDB"])
        stored = {}
        for name, source in inputs.items():
            seconds, stored[name] = contest(convert(source), DuckDB=to_parquet(source))
            print_row([name, *(f"{file.megabytes:.3g}" for file in stored[name].values())], list(seconds), seconds)
        print_header("A file to JSON Lines, in ms", ["Input", "MB of JSON per second"], ["yosegi cat", "DuckDB"])
        for name, files_of in stored.items():
            seconds, printed = contest(cat(files_of[OURS].path), DuckDB=export(files_of["DuckDB"].path))
            check_lines(printed, inputs[name], name)
            print_row([name, f"{printed[OURS].megabytes / seconds[OURS]:.0f}"], list(seconds), seconds)

    def parquet(self) -> None:
        def generate(directory: Path) -> None:
            program = Path(sys.executable).with_name("tpchgen-cli")
            flags = ["--scale-factor", str(self.scale / 4), "--tables", "lineitem", "--output-dir", str(directory)]
            subprocess.run([program, "parquet", *flags], check=True, capture_output=True)

        source = data.cached(f"tpch-{self.scale / 4}", generate) / "lineitem.parquet"
        peers = {
            "DuckDB": copy("FROM read_parquet($1)", [source], "FORMAT parquet, COMPRESSION zstd"),
            "Polars": lambda output: pl.scan_parquet(source).sink_parquet(output, compression="zstd"),
        }
        title = "Converting TPC-H lineitem, in ms; the peers rewrite Parquet as Parquet, and all use Zstandard"
        print_header(title, ["Direction"], ["yosegi", *peers])
        seconds, stored = contest(convert(source), **peers)
        print_row(["Parquet to Yosegi"], list(seconds), seconds)
        seconds, back = contest(convert(stored[OURS].path, to="parquet"), **peers)
        check(pl.read_parquet(back[OURS].path).equals(pl.read_parquet(source)), "lineitem")
        print_row(["Yosegi to Parquet"], list(seconds), seconds)

    def merge(self) -> None:
        print_header("Merging, in ms", ["Input"], ["yosegi", "cp", "DuckDB"])
        part = Result(convert(data.events(self.scaled(1_000_000))))
        large = Result(merge(*[part.path] * 15))
        seconds, merged = contest(merge(large.path), cp=lambda output: subprocess.run(["cp", large.path, output]))
        check(f"ok, {15 * self.scaled(1_000_000):,} rows" in yosegi("verify", merged[OURS].path).decode(), "merge")
        print_row([f"events, {large.megabytes:.0f} MB"], [OURS, "cp", "DuckDB"], seconds)

        count, source = self.scaled(10_000), data.events(10)
        ours, theirs = (Result(partial(replicate, job, count)) for job in (convert(source), to_parquet(source)))
        rewrite = copy("FROM read_parquet($1)", files_in(theirs.path), "FORMAT parquet")
        seconds, merged = contest(merge(ours.path), DuckDB=rewrite)
        check(
            list(map(json.loads, yosegi("cat", merged[OURS].path).splitlines())) == [*records(source)] * count, "merge"
        )
        print_row([f"{count:,} files of 10 events"], [OURS, "cp", "DuckDB"], seconds)

    def compressors(self) -> None:
        source = data.events(self.scaled(100_000))
        headings = [f"{what}, {who}" for what in ("MB", "Write", "Read") for who in ("yosegi", "DuckDB")]
        print_plain_header("Each compressor, from JSON events and back to them, in ms", ["Compressor", *headings])
        for ours, theirs in COMPRESSORS.items():
            peer = {"DuckDB": to_parquet(source, theirs)} if theirs else {}
            writes, stored = contest(convert(source, "--compression", ours), **peer)
            peer = {"DuckDB": export(stored["DuckDB"].path)} if theirs else {}
            reads, printed = contest(cat(stored[OURS].path), **peer)
            check_lines(printed, source, ours)
            sizes = {name: f"{file.megabytes:.2f}" for name, file in stored.items()}
            times = [{name: f"{1000 * value:.0f}" for name, value in seconds.items()} for seconds in (writes, reads)]
            print_cells(ours, *(cells.get(name, "") for cells in (sizes, *times) for name in (OURS, "DuckDB")))

    def corpus(self) -> None:
        count = self.scaled(1000)
        print_header("Legacy encodings and expand, to JSON Lines, in ms", ["Input"], ["yosegi cat", "DuckDB"])
        expand = '--option=spread.reader.expand.column={"base":{"node":"items","link_name":"item"}}'
        unnest = "* EXCLUDE (items), unnest(items) AS item"
        cases: list[tuple[str, list[str], str]] = [("legacy/o0_widths", [], "*"), ("legacy/v0_9_0_default", [], "*")]
        for name, flags, columns in [*cases, ("expand/expand_objects", [expand], unnest)]:
            source = CORPUS / f"{name}.yosegi"
            parquet = Result(convert(source, to="parquet"))
            peer = export(*[parquet.path] * count, columns=columns)
            seconds, printed = contest(cat(*[source] * count, *flags), DuckDB=peer)
            expected = list(records(source.with_suffix(".jsonl"))) * count
            check(list(records(printed[OURS].path)) == expected, name)
            check(line_count(printed["DuckDB"].path) == len(expected), name)
            print_row([f"{name}, {count:,} times"], list(seconds), seconds)

        source = data.events(self.scaled(100_000))
        ours, theirs = Result(convert(source)), Result(to_parquet(source))
        peer = export(theirs.path, columns=unnest.replace("items", "tags"))
        seconds, printed = contest(cat(ours.path, expand.replace("items", "tags")), DuckDB=peer)
        check(line_count(printed[OURS].path) == line_count(printed["DuckDB"].path), "expand")
        print_row(["events, a row per tag"], list(seconds), seconds)

    def growth(self) -> None:
        inputs: dict[str, tuple[int, Callable[[int], Path]]] = {
            "rows": (self.scaled(100_000), data.events),
            "columns of 5,000 rows": (self.scaled(100), partial(data.dense, rows=5000)),
            "columns of 500 rows": (self.scaled(1000), partial(data.dense, rows=500)),
            "files": (self.scaled(1000), data.event_files),
            "distinct keys": (self.scaled(100_000), partial(data.shaped, "keys", data.new_keys)),
        }
        headings = ["Input", "Command", "ms", "ms at ten times the input", "Ratio"]
        print_plain_header("Growth", headings)
        for name, (count, make) in inputs.items():
            writes, stored = contest(convert(make(count)), large=convert(make(10 * count)))
            small, large = stored.values()
            if name == "files":
                small, large = (Result(partial(replicate, convert(data.events(10)), n)) for n in (count, 10 * count))
            reads, printed = contest(cat(small.path), large=cat(large.path))
            check(line_count(printed["large"].path) == sum(map(line_count, files_in(make(10 * count)))), name)
            for command, seconds in (("convert", writes), ("cat", reads)):
                times = [f"{1000 * value:.0f}" for value in seconds.values()]
                print_cells(f"{count:,} {name}", command, *times, f"{seconds['large'] / seconds[OURS]:.1f}")

    def memory(self) -> None:
        def peak(*arguments: object) -> str:
            command = [sys.executable, "-S", "-c", PRINT_PEAK_KIB, str(YOSEGI), *map(str, arguments)]
            return f"{int(subprocess.check_output(command)) * 1024 / 1e6:.0f}"

        source = data.events(self.scaled(1_000_000))
        print_plain_header("Peak memory, in MB", ["MB of JSON events", "convert", "cat"])
        for copies in (1, 10):
            with tempfile.TemporaryDirectory() as directory:
                stored = Path(directory) / "events.yosegi"
                peaks = peak("convert", *[source] * copies, stored), peak("cat", stored)
            print_cells(f"{copies * source.stat().st_size / 1e6:.0f}", *peaks)


def replicate(job: Job, count: int, directory: Path) -> None:
    """Fills `directory` with copies of what `job` writes."""
    original = Result(job)
    directory.mkdir()
    for index in range(count):
        shutil.copyfile(original.path, directory / f"{index:06}")


def main() -> None:
    tables = ["json", "parquet", "merge", "compressors", "corpus", "growth", "memory"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on the size of the inputs")
    parser.add_argument("--only", nargs="+", choices=tables, default=tables)
    arguments = parser.parse_args()
    duckdb.execute("SET enable_progress_bar = false")
    for table in arguments.only:
        getattr(Suite(arguments.scale), table)()


if __name__ == "__main__":
    main()
