"""Run the benchmarks and print their tables. With --record, also rewrite docs/benchmarks.md and its chart."""

import argparse
import re
import subprocess
import sys
from pathlib import Path

import chart

BENCH = Path(__file__).resolve().parent
PAGE = BENCH.parent / "docs" / "benchmarks.md"
PARTS = [
    "spark_suite",
    "spark_newer",
    "spark_tpch",
    "spark_shapes",
    "python_io",
    "python_growth",
    "cli",
    "ops_arrow",
    "ops_spark",
]


def run(part: str) -> str:
    """The part's tables, which are printed as they come."""
    lines = []
    with subprocess.Popen([sys.executable, BENCH / f"{part}.py"], stdout=subprocess.PIPE, encoding="utf-8") as process:
        for line in process.stdout or ():
            print(line, end="", flush=True)
            lines.append(line)
    if process.returncode:
        sys.exit(f"{part} failed")
    return "".join(lines)


def record(part: str, tables: str) -> None:
    """Replace what stands between the part's two marks."""
    marked = f"<!-- {part} -->\n\n{tables.strip()}\n\n<!-- end -->"
    page = re.sub(f"<!-- {part} -->.*?<!-- end -->", lambda _: marked, PAGE.read_text(encoding="utf-8"), flags=re.S)
    PAGE.write_text(page, encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="*", choices=PARTS, default=PARTS)
    parser.add_argument("--record", action="store_true")
    arguments = parser.parse_args()
    for part in arguments.parts:
        tables = run(part)
        if arguments.record:
            record(part, tables)
    if arguments.record:
        chart.draw(PAGE.read_text(encoding="utf-8"), PAGE.with_suffix(".svg"))


if __name__ == "__main__":
    main()
