"""Keep the parsed form of each file, because reading R's formats takes seconds.

An entry is plain JSON, which no upgrade of pandas can break. Its name comes from the file's checksum and the
parsers' code, so it is never stale. It appears in one step, so processes can share the cache.
"""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import pandas as pd

from voomkit.datasets import parsers
from voomkit.datasets.download import cache_folder, fetch, registry, replacing
from voomkit.datasets.parsers import Tables


def tables(file: str) -> Tables:
    """The tables in a registered file."""
    source = registry()[file]
    path = fetch(source)
    code = Path(parsers.__file__).read_bytes() + Path(__file__).read_bytes()
    key = hashlib.sha256(source.sha256.encode() + code).hexdigest()[:16]
    entry = cache_folder() / "parsed" / f"{file}.{key}.json"
    with suppress(OSError, ValueError):
        return _from_json(entry.read_text(encoding="utf-8"))
    text = _to_json(parsers.PARSERS[file](path))
    with suppress(OSError), replacing(entry) as partial:  # a read-only cache costs time and nothing else
        partial.write_text(text, encoding="utf-8")
    return _from_json(text)  # so that the first load equals every later one


def _to_json(parsed: Tables) -> str:
    def plain(table: pd.DataFrame) -> dict:
        columns = {
            str(name): column.to_numpy(object, na_value=None).tolist() for name, column in table.items()
        }
        return {"index": table.index.tolist(), "data": columns}

    return json.dumps({name: plain(table) for name, table in parsed.items()}, separators=(",", ":"))


def _from_json(text: str) -> Tables:
    return {name: pd.DataFrame(**table) for name, table in json.loads(text).items()}
