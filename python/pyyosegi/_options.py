"""Reader and writer options, as the text pairs that Spark and the command line also pass."""

import json
import os
from collections.abc import Mapping

Options = Mapping[str, object] | None


def pairs(options: Options) -> list[tuple[str, str]]:
    return [(key, _text(value)) for key, value in (options or {}).items() if value is not None]


def _text(value: object) -> str:
    if isinstance(value, str | os.PathLike):
        return os.fsdecode(value)
    return json.dumps(value)
