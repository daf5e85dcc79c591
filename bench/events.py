"""Print seeded web events as JSON Lines: nested and sparse, with arrays and one field of mixed types.

Usage: python bench/events.py ROWS [SEED] > events.jsonl
"""

import json
import random
import sys
from collections.abc import Iterator
from typing import Any

KINDS = {"view": 12, "click": 5, "search": 2, "purchase": 1}
COUNTRIES = {"JP": 10, "US": 4, "DE": 1, "FR": 1, "BR": 1, "IN": 1, "KR": 1, "GB": 1}
STATUSES = {200: 17, 404: 1, 500: 1, "timeout": 1}
SYSTEMS = ("iOS", "Android", "Windows", "macOS", "Linux")
WIDTHS = (390, 412, 1440, 1920)
TOPICS = (
    *("news", "sports", "travel", "camera", "ramen", "東京", "天気", "shoes"),
    *("finance", "recipe", "anime", "hotel", "北海道", "game", "music"),
)


class Events:
    """A repeatable stream of events."""

    def __init__(self, seed: int = 1) -> None:
        self.random = random.Random(seed)

    def lines(self, rows: int) -> Iterator[str]:
        """The first `rows` events, each a line of compact JSON."""
        encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
        return (encode(self._event(row)) + "\n" for row in range(rows))

    def _weighted(self, weights: dict[Any, int]) -> Any:
        return self.random.choices(list(weights), list(weights.values()))[0]

    def _skewed(self, limit: int, power: int) -> int:
        """A number below `limit`; a higher power favours small ones."""
        return int(self.random.random() ** power * limit)

    def _item(self) -> dict[str, Any]:
        pick = self.random.randrange
        return {"sku": f"S{pick(50_000):06}", "qty": pick(1, 6), "price": pick(100, 99_999) / 100}

    def _details(self, kind: str) -> dict[str, Any]:
        pick = self.random.randrange
        visitor = self._skewed(500_000, 3)
        details = {
            "user": {"id": 10**10 + visitor, "profile": {"name": f"user{visitor}", "age": 18 + visitor % 60}},
            "latency_ms": round(self.random.lognormvariate(4, 1), 1),
            "status": self._weighted(STATUSES),
        }
        if kind == "search":
            details["query"] = " ".join(self.random.choices(TOPICS, k=pick(1, 5)))
        elif kind == "purchase":
            details["items"] = [self._item() for _ in range(pick(1, 6))]
        return details | {f"exp_{self._skewed(40, 2)}": "ABC"[pick(3)] for _ in range(pick(3))}

    def _event(self, row: int) -> dict[str, Any]:
        draw = self.random
        kind = self._weighted(KINDS)
        return {
            "id": 10**12 + row,
            "ts": 1_780_000_000_000 + 37 * row + draw.randrange(37),
            "kind": kind,
            "country": self._weighted(COUNTRIES),
            "url": f"https://example.com/{draw.choice(TOPICS)}/{self._skewed(200_000, 2)}",
            "session": draw.randbytes(8).hex(),
            "device": {"os": draw.choice(SYSTEMS), "mobile": draw.random() < 0.6, "width": draw.choice(WIDTHS)},
            "tags": draw.sample(TOPICS, draw.randrange(1, 5)),
            "v": self._details(kind),
        }


if __name__ == "__main__":
    count, *seed = map(int, sys.argv[1:])
    sys.stdout.buffer.writelines(line.encode() for line in Events(*seed).lines(count))
