"""Seeded market ticks for the benchmarks of the operations."""

import numpy as np
import pyarrow as pa

VALUES = ["bid", "ask", "size"]


def ticks(rows: int, symbols: int = 1000, name: str = "S{:04}") -> pa.Table:
    """Interleaved symbols with a row every 10 s on average and 30 s of jitter; each ``id`` occurs twice."""
    rng = np.random.default_rng(1)
    names = pa.array([name.format(symbol) for symbol in range(symbols)])
    seconds = 1_780_000_000 + np.arange(rows) * 10 // symbols + rng.integers(0, 30, rows)
    columns = {
        "symbol": names.take(rng.integers(0, symbols, rows)),
        "ts": pa.array(seconds * 1_000_000, pa.timestamp("us", "UTC")),
        **{value: pa.array(rng.random(rows), mask=rng.random(rows) < 0.2) for value in VALUES},
        "id": rng.permutation(rows) // 2,
    }
    return pa.table(columns)
