"""Draws the headline ratios of the benchmarks page, from its own tables."""

import re
from pathlib import Path

import matplotlib as mpl
from matplotlib.figure import Figure

# Each bar's label, the start of its table's title, and the first cells of its row.
BARS = [
    (
        "Spark, 11 queries on Java's files, against the Java plugin",
        "Reading files of the Java plugin",
        "geometric mean",
    ),
    ("Spark, 11 queries, against Parquet", "Reading each format's own files", "geometric mean"),
    ("Spark, whole Variants, against Parquet", "Variant", "var_full"),
    ("Spark, a Variant path, against Parquet", "Variant", "var_path"),
    ("Spark, writing, against Parquet", "Writes", "geometric mean"),
    ("Spark, TPC-H, against Parquet", "TPC-H", "total"),
    ("Python, reading, against the fastest peer", "Python, whole files", "lineitem | read"),
    ("Python, writing, against the fastest peer", "Python, whole files", "lineitem | write"),
    ("JSON to a file, against DuckDB", "JSON to a file", "events"),
    ("Dedup on Arrow, against the fastest peer", "Operations on Arrow, 5,000,000", "1,000 symbols | dedup by id"),
    ("Resample on Arrow, against the fastest peer", "Operations on Arrow, 5,000,000", "1,000 symbols | resample"),
]


def speedup(page: str, title: str, row: str) -> float:
    """The row's first ratio in a Spark table, which is that of `yosegi`, and its last cell in any other."""
    table = page.split(f"\n### {title}")[1]
    line = table.split(f"\n| {row}")[1].splitlines()[0]
    return float((re.findall(r"([\d.]+)x", line) or [line.split("|")[-2]])[0])


def draw(page: str, path: Path) -> None:
    figure = Figure(figsize=(9, 4.2), layout="constrained")
    axes = figure.subplots()
    ratios = [speedup(page, title, row) for _, title, row in BARS]
    axes.bar_label(axes.barh([label for label, *_ in BARS], ratios, color="#b5651d"), fmt="%.1f×", padding=3)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.set_xlabel("times as fast")
    axes.spines[["top", "right"]].set_visible(False)
    # Text stays text, and the same figures give the same file.
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "yosegi"}):
        figure.savefig(path, metadata={"Date": None, "Creator": None})
