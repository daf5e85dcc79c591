"""Interleaved timing of contenders in one process, printed as a Markdown table."""

import time
from collections.abc import Callable, Mapping, Sequence

OURS = "pyyosegi"


def race(contenders: Mapping[str, Callable[[], object]], rounds: int, patience: float = 3.0) -> dict[str, float]:
    """The least wall seconds of each contender. One that trails the best peer by ``patience`` times stops early."""
    best = dict.fromkeys(contenders, float("inf"))
    for done in range(rounds):
        peer = min((seconds for name, seconds in best.items() if name != OURS), default=float("inf"))
        for name, run in contenders.items():
            if done >= 2 and name != OURS and best[name] > patience * peer:
                continue
            start = time.perf_counter()
            result = run()
            best[name] = min(best[name], time.perf_counter() - start)
            del result
    return best


def print_header(title: str, labels: Sequence[str], contenders: Sequence[str]) -> None:
    headings = [*labels, *contenders, "Speed-up over the fastest peer"]
    print(f"\n### {title}\n\n| {' | '.join(headings)} |\n|{' --- |' * len(headings)}", flush=True)


def print_row(labels: Sequence[str], contenders: Sequence[str], seconds: Mapping[str, float]) -> None:
    """Milliseconds, with a blank for a contender that did not run."""
    cells = [_milliseconds(seconds[name]) if name in seconds else "" for name in contenders]
    peer = min(value for name, value in seconds.items() if name != OURS)
    print(f"| {' | '.join([*labels, *cells])} | {peer / seconds[OURS]:.2f} |", flush=True)


def _milliseconds(seconds: float) -> str:
    return f"{seconds * 1000:.0f}" if seconds >= 0.1 else f"{seconds * 1000:.3g}"
