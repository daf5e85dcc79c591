"""What the Spark benchmarks share: contenders in JVMs of their own, interleaved runs, and their tables."""

import argparse
import subprocess
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import Executor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import pyspark

import spark_worker as worker
from spark_worker import Table

ROOT = Path(__file__).resolve().parent.parent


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


Call = tuple[Contender, tuple[Any, ...]]


def parser(description: str | None) -> argparse.ArgumentParser:
    """The arguments that every Spark benchmark takes."""
    arguments = argparse.ArgumentParser(description=description)
    arguments.add_argument("--scale", type=float, default=1, help="1 is TPC-H's scale 1, or a million other rows")
    arguments.add_argument("--jar", type=Path, default=ROOT / "spark/target/yosegi-spark.jar")
    arguments.add_argument("--data", type=Path, default=ROOT / "target/bench", help="where generated data is kept")
    return arguments


def data_directory(arguments: argparse.Namespace) -> Path:
    directory: Path = arguments.data.resolve() / f"spark-{arguments.scale:g}"
    directory.mkdir(parents=True, exist_ok=True)
    return directory


def start(stack: ExitStack, jar: Path, class_path: Sequence[str] = ()) -> list[Contender]:
    """Parquet, V1 and V2. Each format's reader has a JIT compiler's profile to itself."""
    parquet = Contender("Parquet", stack.enter_context(worker.start([*class_path])), "parquet", "parquet")
    v1 = Contender("yosegi", stack.enter_context(worker.start([str(jar.resolve()), *class_path])), "yosegi", "ours")
    return [parquet, v1, replace(v1, name="yosegi-v2", format="yosegi-v2")]


def tpch_table(name: str, scale: float, directory: Path) -> Table:
    path = directory / f"{name}.parquet"
    if not path.exists():
        options = ["-s", str(scale), "--tables", name, "--output-dir", str(directory)]
        subprocess.run([Path(sys.executable).with_name("tpchgen-cli"), "parquet", *options], check=True, stdout=2)
    return Table("parquet", path)


def require_equal(name: str, calls: Sequence[Call]) -> None:
    """Stop unless all calls give the same answer. This is also the run that warms up."""
    answers = {contender.name: contender.run(*call) for contender, call in calls}
    if any(answer != answers[calls[0][0].name] for answer in answers.values()):
        sys.exit(f"{name}: the answers differ: {answers}")


def least(calls: Sequence[Call], runs: int) -> list[float]:
    """The least seconds that each call reports in interleaved runs."""
    times = [[contender.run(*call) for contender, call in calls] for _ in range(runs)]
    # A short query needs more runs before the JVM has compiled its per-task code.
    if max(times[-1]) < 0.25:
        times += [[contender.run(*call) for contender, call in calls] for _ in range(2 * runs)]
    return [min(column) for column in zip(*times, strict=True)]


def megabytes(table: Table) -> str:
    return f"{sum(file.stat().st_size for file in table.path.glob('part-*')) / 1e6:.1f}"


def print_table(title: str, header: list[str], rows: list[list[str]]) -> None:
    lines = (f"| {' | '.join(cells)} |" for cells in [header, ["---"] * len(header), *rows])
    print(f"\n### {title}\n", *lines, sep="\n", flush=True)


def print_times(
    title: str,
    contenders: Sequence[Contender],
    results: dict[str, list[float]],
    unit: str = "task CPU seconds",
    with_total: bool = False,
) -> None:
    """Each time, and how many times faster it is than the first contender's."""
    if not results:
        return
    total = {"total": [sum(times) for times in zip(*results.values(), strict=True)]} if with_total else {}
    rows = [
        [name, f"{base:.3f}", *(f"{time:.3f} ({base / time:.2f}x)" for time in others)]
        for name, (base, *others) in (results | total).items()
    ]
    speedups = zip(*([base / time for time in others] for base, *others in results.values()), strict=True)
    rows.append(["geometric mean", "", *(f"{geometric_mean(column):.2f}x" for column in speedups)])
    header = ["", *(contender.name for contender in contenders)]
    print_table(f"{title} (Spark {pyspark.__version__}, {unit})", header, rows)
