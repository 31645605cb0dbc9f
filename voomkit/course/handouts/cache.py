"""Keep what an export computes. An entry is named by its inputs and by voomkit's code, so it is never stale."""

import json
import time
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import numpy as np

from voomkit.datasets.download import cache_folder, replacing
from voomkit.resources import DATA

_KEPT_SECONDS = 60 * 24 * 3600


def entry(*inputs: Any) -> Path:
    name = sha256(json.dumps([_version(), *inputs]).encode()).hexdigest()[:32]
    return cache_folder() / "frames" / f"{name}.json"


def load(path: Path) -> Any:
    with suppress(OSError, ValueError):
        return json.loads(path.read_text(encoding="utf-8"))


def store(path: Path, value: Any) -> None:
    with suppress(OSError):  # a read-only cache costs time and nothing else
        with replacing(path) as partial:
            partial.write_text(json.dumps(value), encoding="utf-8")
        for old in path.parent.glob("*.json"):
            if old.stat().st_mtime < time.time() - _KEPT_SECONDS:
                old.unlink()


@cache
def _version() -> str:
    digest = sha256(np.__version__.encode())  # its random numbers may change
    for path in sorted([*Path(__file__).parents[2].rglob("*.py"), *DATA.rglob("*.*")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()
