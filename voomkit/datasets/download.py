"""The files of the datasets, found in the folder named by VOOMKIT_DATA or in the cache, or else downloaded."""

import csv
import hashlib
import json
import os
import shutil
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd
from platformdirs import user_cache_path

from voomkit.errors import InputError, require_choice
from voomkit.resources import DATA
from voomkit.staging import checksum, writing_to

MOUSE_FILES = ("grcm38.rda", "lymphomaRNAseq.rda")  # the mouse annotation

TIMEOUT = (3.05, 20.0)  # seconds to connect, and of silence during a download
ATTEMPTS = 5
PATIENCE = 120  # seconds; a download is given up if the server asks it to wait for longer
_BUSY = {408, 429, 500, 502, 503, 504}  # the HTTP statuses that are worth another attempt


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
    """Copy the files of the named `datasets`, or of all, to `folder` for use offline. Return their paths."""
    sources = list(registry().values())
    if datasets is not None:
        chosen = [datasets] if isinstance(datasets, str) else list(datasets)
        for name in chosen:
            require_choice("dataset to download", name, dict.fromkeys(s.dataset for s in sources))
        shared = MOUSE_FILES if {"mouse", "mammary"} & set(chosen) else ()
        sources = [source for source in sources if source.dataset in chosen or source.file in shared]
    folder = Path(folder).expanduser()
    with writing_to(folder):
        folder.mkdir(parents=True, exist_ok=True)
        for source in sources:
            if not source.is_at(folder / source.file):
                with replacing(folder / source.file) as partial:
                    shutil.copyfile(fetch(source), partial)
    return [folder / source.file for source in sources]


def path_of(file: str) -> Path:
    return fetch(registry()[file])


def r_table(file: str, place: str, **columns: str) -> pd.DataFrame:
    """The table at a place, such as "eset/phenoData/data", in an R data file. `new="old"` picks and renames a column.

    Reading R's formats takes seconds, so the table is cached as JSON, which no upgrade of pandas can break. The
    cached file is named after the R file's checksum, the arguments and this code, so it is never out of date.
    """
    path, request = path_of(file), f"{registry()[file].sha256} {place} {columns}"
    key = hashlib.sha256(request.encode() + Path(__file__).read_bytes()).hexdigest()[:16]
    entry = cache_folder() / "parsed" / f"{file}.{key}.json"
    with suppress(OSError, ValueError):
        return pd.DataFrame(**json.loads(entry.read_text(encoding="utf-8")))
    part = _r_objects(path)
    for name in place.split("/"):
        part = part[name] if isinstance(part, Mapping) else getattr(part, name)
    table = part.to_pandas() if hasattr(part, "to_pandas") else pd.DataFrame(part)
    names = columns or {str(name): name for name in table}
    data = {new: table[old].to_numpy(object, na_value=None).tolist() for new, old in names.items()}
    text = json.dumps({"index": table.index.tolist(), "data": data}, separators=(",", ":"))
    with suppress(OSError), replacing(entry) as partial:  # a cache that cannot be written only costs time
        partial.write_text(text, encoding="utf-8")
    return pd.DataFrame(**json.loads(text))  # so that the first load equals every later one


@lru_cache(maxsize=1)  # a dataset takes several tables from one file
def _r_objects(path: Path) -> Any:
    import rdata

    # rdata warns of each Bioconductor class that it leaves as raw fields.
    with warnings.catch_warnings(action="ignore"):
        return rdata.read_rda(path)


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path to write to. It replaces `path` in one step, unless the block raises an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid4().hex}.part")
    try:
        yield partial
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def _download(source: Source, target: Path) -> None:
    import requests
    from urllib3.exceptions import MaxRetryError

    retries = _retries(source)
    try:
        while True:
            with requests.Session() as session:
                for scheme in ("http://", "https://"):
                    session.mount(scheme, requests.adapters.HTTPAdapter(max_retries=retries))
                response: Any = session.get(source.url, stream=True, timeout=TIMEOUT)
                response.raise_for_status()
                with response, suppress(requests.RequestException):
                    return _save(response, source, target)
            # urllib3 does not retry a streamed body that breaks off, so that is counted as an attempt here.
            retries = response.raw.retries.increment()
            retries.sleep()
    except requests.HTTPError as error:
        reason = f"the server answered HTTP {error.response.status_code}"
    except requests.exceptions.RetryError:
        reason = f"the server was busy or out of order in {ATTEMPTS} attempts"
    except (requests.RequestException, MaxRetryError):
        reason = "the connection failed, stalled or broke off"
    except OSError as error:
        reason = f"the cache {target.parent} cannot be written: {error.strerror}; VOOMKIT_CACHE moves it"
    raise _unavailable(source, reason)


def _retries(source: Source) -> Any:
    """Try again if the server is busy or silent. With no connection at all, fail at once."""
    from urllib3 import Retry

    deadline = time.monotonic() + PATIENCE

    class Announced(Retry):
        def sleep(self, response: Any = None) -> None:
            asked = (response and self.get_retry_after(response)) or 0
            if asked and time.monotonic() + asked > deadline:
                raise _unavailable(source, f"the server asked for a pause of {asked:,.0f} s")
            print(f"Trying again to download {source.file}, after a pause.", file=sys.stderr)
            time.sleep(asked)
            super().sleep()

    # The jitter spreads out the requests of a class of students, who share one address.
    pauses: dict[str, Any] = {"backoff_factor": 1, "backoff_jitter": 2}
    return Announced(ATTEMPTS - 1, connect=0, other=0, status_forcelist=_BUSY, **pauses)


def _save(response: Any, source: Source, target: Path) -> None:
    from tqdm import tqdm

    size = int(response.headers.get("Content-Length", 0))
    shown = {"desc": source.file, "disable": None}  # there is a progress bar only on a terminal
    with replacing(target) as partial:
        with partial.open("wb") as file, tqdm.wrapattr(file, "write", size, **shown) as bar:
            for chunk in response.iter_content(2**16):
                bar.write(chunk)
        if not source.is_at(partial):
            raise _unavailable(source, "what arrived has the wrong checksum, and may be a wifi login page")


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
