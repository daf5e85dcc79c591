"""What ten times the rows, columns, files or distinct keys costs in time, and a longer scan in memory."""

import argparse
import functools
import io
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa

import pyyosegi
from ops_data import ticks
from pyyosegi.arrow import ops
from race import OURS, race

Jobs = Iterator[tuple[str, Callable[[], object]]]

# The process's own high-water mark: ru_maxrss would start at that of the parent.
SCAN = """
import pathlib, sys, pyyosegi
rows = sum(batch.num_rows for batch in pyyosegi.read_batches(sys.argv[1]))
print(rows, pathlib.Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
"""


def write_and_read(write: Callable[[io.BytesIO | Path], None], directory: Path) -> Jobs:
    write(directory / "file")
    yield "write", lambda: write(io.BytesIO())
    yield "read", lambda: pyyosegi.read_table(directory / "file")


def rows(count: int, directory: Path) -> Jobs:
    table = ticks(count)
    yield from write_and_read(functools.partial(pyyosegi.write_table, table), directory)
    yield "scan_polars", lambda: pyyosegi.scan_polars(directory / "file").collect()
    yield from operations(table)


def operations(table: pa.Table) -> Jobs:
    yield "dedup", lambda: ops.dedup_arrow_table(table, ["symbol", "ts"])
    yield (
        "resample",
        lambda: ops.resample_arrow_table(table, time_column="ts", sampling_seconds=60, partition_by="symbol"),
    )
    yield "fill", lambda: ops.fill_arrow_table(table, sort_by="ts", partition_by="symbol")


def columns(count: int, directory: Path) -> Jobs:
    rng = np.random.default_rng(1)
    table = pa.table({f"c{number}": rng.integers(0, 1000, 1000) for number in range(count)})
    yield from write_and_read(functools.partial(pyyosegi.write_table, table), directory)
    yield "read by name", lambda: pyyosegi.read_table(directory / "file", columns=table.column_names[::2])


def files(count: int, directory: Path) -> Jobs:
    pyyosegi.write_table(ticks(100), directory / "0")
    for number in range(1, count):
        shutil.copyfile(directory / "0", directory / str(number))
    yield "read", lambda: pyyosegi.read_table(directory)


def partitions(count: int, directory: Path) -> Jobs:
    pyyosegi.write_to_dataset(ticks(100 * count, count), directory, "symbol")
    yield "read", lambda: pyyosegi.read_table(directory)


def object_keys(count: int, directory: Path) -> Jobs:
    records = [{"seen": {f"user-{number}": number}} for number in range(count)]
    yield from write_and_read(functools.partial(pyyosegi.write_records, records), directory)


def groups(count: int, _: Path) -> Jobs:
    yield from operations(ticks(10 * count, count, "sensor-{:07}"))


def print_times(scale: float) -> None:
    print(
        "\n### Growth from Python (ms)\n\n| Input | Job | Time | With ten times the input | Ratio |\n|" + " --- |" * 5
    )
    for label, make, size in (
        ("rows", rows, 500_000),
        ("columns", columns, 1000),
        ("files", files, 500),
        ("partitions", partitions, 200),
        ("distinct keys in objects", object_keys, 100_000),
        ("groups of ten rows", groups, 50_000),
    ):
        count = int(size * scale)
        with tempfile.TemporaryDirectory() as first, tempfile.TemporaryDirectory() as second:
            for (job, small), (_, large) in zip(make(count, Path(first)), make(10 * count, Path(second)), strict=True):
                before, after = race({OURS: small, "large": large}, 4).values()
                print(f"| {count:,} {label} | {job} | {before * 1e3:.1f} | {after * 1e3:.1f} | {after / before:.1f} |")


def print_memory(scale: float) -> None:
    print("\n### Memory of a scan from Python\n\n| Rows | File (MB) | Peak of the process (MB) |\n|" + " --- |" * 3)
    table = ticks(int(1_000_000 * scale))
    for copies in (3, 30):
        with tempfile.TemporaryDirectory() as directory:
            path = Path(directory) / "file"
            pyyosegi.write_table(pa.concat_tables([table] * copies), path)
            count, kibibytes = map(int, subprocess.check_output([sys.executable, "-c", SCAN, path]).split())
            if count != copies * table.num_rows:
                raise SystemExit("the scan lost rows")
            print(f"| {count:,} | {path.stat().st_size / 1e6:.0f} | {kibibytes * 1024 / 1e6:.0f} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scale", type=float, default=1.0, help="a factor on every size")
    scale = parser.parse_args().scale
    print_times(scale)
    print_memory(scale)


if __name__ == "__main__":
    main()
