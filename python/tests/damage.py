"""Reads damaged copies of files under a memory cap and prints what came of it. Usage: python damage.py SEED ROUNDS"""

import collections
import faulthandler
import io
import json
import logging
import os
import random
import resource
import sys

import pyarrow as pa

import pyyosegi
from io_support import SUBSET, case_options, to_bytes
from ops_support import random_table

MEMORY_CAP = 2**30
SECONDS_PER_READ = 20


def samples(rng):
    """Each file's name, bytes and options, and whether it has checksums."""
    table = random_table(rng, 300).drop_columns("real")
    table = table.append_column("nested", pa.array([[{"k": str(row)}] * (row % 3) for row in range(300)]))
    for compression in ("zstd", None):
        data = to_bytes(table, compression=compression, options={"record.writer.max.rows": 70, "block.size": 16_384})
        yield f"ours, {compression}", data, {}, True
    mixed = io.BytesIO()
    pyyosegi.write_records([{"v": [row, "x", {"a": None}][: row % 4]} for row in range(100)], mixed)
    yield "ours, schemaless", mixed.getvalue(), {}, True
    for manifest in sorted(SUBSET.glob("*/manifest.json")):
        cases = json.loads(manifest.read_text(encoding="utf-8"))["cases"]
        for case in rng.sample(cases, min(len(cases), 6)):
            data = (manifest.parent / f"{case['name']}.yosegi").read_bytes()
            yield case["name"], data, case_options(manifest.parent, case), False


def damaged(rng, data):
    place = rng.randrange(len(data))
    if rng.random() < 0.2:
        return data[: max(place, 1)]
    return data[:place] + bytes([data[place] ^ rng.randrange(1, 256)]) + data[place + 1 :]


def main(seed, rounds):
    logging.getLogger("pyyosegi").setLevel(logging.ERROR)
    rng, outcomes = random.Random(seed), collections.Counter()
    for name, data, options, has_checksums in samples(rng):
        sound = pyyosegi.read_table(io.BytesIO(data), options=options)
        for attempt in range(rounds):
            faulthandler.dump_traceback_later(SECONDS_PER_READ, exit=True)
            try:
                table = pyyosegi.read_table(io.BytesIO(damaged(rng, data)), options=options)
            except pyyosegi.YosegiError:
                outcomes["refused"] += 1
                continue
            table.validate(full=True)
            if has_checksums and not table.equals(sound):
                sys.exit(f"wrong rows from {name} in round {attempt}")
            outcomes["read"] += 1
    print(json.dumps(outcomes))


if __name__ == "__main__":
    if resource.getrlimit(resource.RLIMIT_DATA)[0] != MEMORY_CAP:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        # Allocators and thread pools reserve address space as they load, and the cap counts it.
        os.execve(
            sys.executable,
            sys.orig_argv,
            os.environ | {"MIMALLOC_ARENA_RESERVE": "32M", "OMP_NUM_THREADS": "2", "RAYON_NUM_THREADS": "2"},
        )
    main(int(sys.argv[1]), int(sys.argv[2]))
