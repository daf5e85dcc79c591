"""Work on many files at once, with results in order."""

import collections
import itertools
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import pyarrow as pa


def ordered_map[Item, Result](
    work: Callable[[Item], Result], items: Sequence[Item], *, use_threads: bool
) -> Iterator[Result]:
    """Like ``map``, running a few items ahead of the consumer. ``pyarrow.set_io_thread_count`` says how many."""
    if not use_threads or len(items) < 2:
        yield from map(work, items)
        return
    workers, waiting = pa.io_thread_count(), iter(items)
    pool = ThreadPoolExecutor(workers, thread_name_prefix="pyyosegi")
    try:
        running = collections.deque(pool.submit(work, item) for item in itertools.islice(waiting, workers))
        while running:
            result = running.popleft().result()
            running.extend(pool.submit(work, item) for item in itertools.islice(waiting, 1))
            yield result
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
