"""Registered files, from the folder named by VOOMKIT_DATA, the cache or their pinned URL, and their tables."""

import csv
import hashlib
import json
import os
import random
import shutil
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from uuid import uuid4

import pandas as pd
from platformdirs import user_cache_path

from voomkit.datasets import parsers
from voomkit.datasets.parsers import Tables
from voomkit.errors import InputError, require_choice
from voomkit.resources import DATA
from voomkit.staging import checksum

if TYPE_CHECKING:
    from requests import Response

MOUSE_FILES = ("grcm38.rda", "lymphomaRNAseq.rda")  # the mouse annotation

TIMEOUT = (3.05, 20.0)  # seconds to connect, and of silence during a download
ATTEMPTS = 5
FIRST_PAUSE = 0.5  # seconds; it doubles with each attempt
PATIENCE = 120  # the most seconds of pauses for one file

_TRY_AGAIN = {408, 429, 500, 502, 503, 504}


class DataUnavailable(InputError):
    """A dataset is not on this computer and could not be downloaded."""


@dataclass(frozen=True)
class Source:
    file: str
    dataset: str
    sha256: str
    url: str

    def is_at(self, path: Path) -> bool:
        """Whether `path` holds exactly this file."""
        try:
            return checksum(path) == self.sha256
        except OSError:
            return False


def registry() -> dict[str, Source]:
    """Every file that voomkit can download, by name."""
    with (DATA / "registry.tsv").open(encoding="utf-8", newline="") as file:
        return {row["file"]: Source(**row) for row in csv.DictReader(file, delimiter="\t")}


def cache_folder() -> Path:
    """VOOMKIT_CACHE, or else the user's usual cache folder."""
    return Path(os.environ.get("VOOMKIT_CACHE") or user_cache_path("voomkit")).expanduser()


def fetch(source: Source) -> Path:
    """The path of a copy with the right checksum, downloaded if need be."""
    if (folder := _data_folder()) and source.is_at(folder / source.file):
        return folder / source.file
    cached = cache_folder() / source.file
    if not source.is_at(cached):
        if os.environ.get("VOOMKIT_OFFLINE", "") not in ("", "0"):
            raise _unavailable(source, "VOOMKIT_OFFLINE switches downloads off")
        _download(source, cached)
    return cached


def download_to(folder: str | Path, datasets: Iterable[str] | None = None) -> list[Path]:
    """Put checked copies of the files of some datasets, by default all, in `folder`. Return their paths."""
    sources = list(registry().values())
    if datasets is not None:
        chosen = [datasets] if isinstance(datasets, str) else list(datasets)
        for name in chosen:
            require_choice("dataset to download", name, dict.fromkeys(s.dataset for s in sources))
        shared = MOUSE_FILES if {"mouse", "mammary"} & set(chosen) else ()
        sources = [source for source in sources if source.dataset in chosen or source.file in shared]
    folder = Path(folder).expanduser()
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for source in sources:
            if not source.is_at(folder / source.file):
                with replacing(folder / source.file) as partial:
                    shutil.copyfile(fetch(source), partial)
    except OSError as error:
        raise InputError(f"Cannot write to {folder} ({error.strerror}); choose another folder.") from None
    return [folder / source.file for source in sources]


def tables(file: str) -> Tables:
    """The tables in a registered file. They are cached, because reading R's formats takes seconds.

    The cache is JSON, which no upgrade of pandas can break. An entry is named after the file's checksum and the
    parsers' code, so it is never stale.
    """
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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Give a path to write to, which takes the place of `path` in one step if nothing goes wrong."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid4().hex}.part")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _download(source: Source, target: Path) -> None:
    """Try again if the server is busy or a transfer breaks off. With no connection at all, fail at once."""
    import requests
    from urllib3.exceptions import MaxRetryError

    waited = 0.0
    for attempt in range(1, ATTEMPTS + 1):
        try:
            _transfer(source, target)
            return
        except requests.HTTPError as error:
            reason = f"the server answered HTTP {error.response.status_code}"
            asked = _retry_after(error.response)
            if error.response.status_code not in _TRY_AGAIN:
                break
        except requests.RequestException as error:
            reason, asked = "the connection failed, stalled or broke off", 0
            if isinstance(error.__context__, MaxRetryError):  # the server was never reached
                break
        except OSError as error:
            reason = f"the cache {target.parent} cannot be written: {error.strerror}; VOOMKIT_CACHE moves it"
            break
        if asked:
            reason += f" and asked for a pause of {asked:,.0f} s"
        # The random part keeps a class, which shares one address, from coming back all at once.
        pause = asked + FIRST_PAUSE * 2 ** (attempt - 1) * random.SystemRandom().uniform(0.5, 1.5)
        if attempt == ATTEMPTS or (waited := waited + pause) > PATIENCE:
            break
        print(f"Fetching {source.file} again in {pause:.0f} s: {reason}.", file=sys.stderr)
        time.sleep(pause)
    raise _unavailable(source, reason)


def _transfer(source: Source, target: Path) -> None:
    import requests
    from tqdm import tqdm

    with replacing(target) as partial, requests.get(source.url, stream=True, timeout=TIMEOUT) as response:
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0))
        # With disable=None there is a progress bar only on a terminal.
        with (
            partial.open("wb") as file,
            tqdm.wrapattr(file, "write", size, desc=source.file, disable=None) as shown,
        ):
            for chunk in response.iter_content(2**16):
                shown.write(chunk)
        if not source.is_at(partial):
            raise _unavailable(source, "what arrived has the wrong checksum, as a wifi login page would")


def _retry_after(response: "Response") -> float:
    """The seconds that the server asks for, as a number or a date; 0 if it does not."""
    from urllib3 import Retry
    from urllib3.exceptions import InvalidHeader

    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def _data_folder() -> Path | None:
    name = os.environ.get("VOOMKIT_DATA")
    return Path(name).expanduser() if name else None


def _unavailable(source: Source, reason: str) -> DataUnavailable:
    folder = _data_folder()
    if folder is None:
        place = "in a folder, and set the environment variable VOOMKIT_DATA to that folder"
    elif not folder.is_dir():
        place = f"in {folder}, which VOOMKIT_DATA names but is not a folder"
    elif (folder / source.file).exists():
        place = f"in {folder} (VOOMKIT_DATA), in place of the damaged copy there"
    else:
        place = f"in {folder} (VOOMKIT_DATA)"
    return DataUnavailable(
        f"The {source.dataset} dataset needs {source.file}, which could not be downloaded ({reason}). "
        f"Try again online, or get {source.url} and put it {place}."
    )
