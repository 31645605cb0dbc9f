"""Write a folder of output whole or not at all, without losing a file that is someone else's."""

import errno
import json
import os
import re
import shutil
import signal
import sys
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import file_digest
from itertools import count
from pathlib import Path

from voomkit.errors import InputError

MANIFEST = ".voomkit-files.json"  # for each job, the checksum of every file that it wrote
STOP_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_SCRATCH = ".voomkit-scratch-"
_ABANDONED_AFTER = 24 * 3600  # seconds; a scratch folder as old as this was left by a run that was killed
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


@contextmanager
def staged(
    folder: Path,
    inputs: Collection[Path] = (),
    *,
    job: str = "",
    keep_rest: bool = False,
    derived: Collection[str] = (),
) -> Iterator[Path]:
    """Give an empty folder to write in, and move its files into `folder` if the block succeeds.

    Only the files that the same `job` wrote, and that nobody has edited since, are ever deleted. Any other
    file that is in the way, or could be mistaken for this run's, is renamed like `results.kept-1.xlsx`.

    inputs: files that must stay where they are. The block may add to them.
    keep_rest: the run does part of the job, so the job's files that it does not write again stay.
    derived: patterns for files that other programs make from the job's. A new run leaves them out of date.
    """
    folder = folder.resolve()
    with writing_to(folder):
        scratch = _new_scratch(folder)
    try:
        with writing_to(folder, only_if_full=True):
            yield scratch / "new"
        with writing_to(folder), _moving() as move:
            kept = _publish(scratch, folder, move, inputs, job, keep_rest, derived)
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    for before, after in kept.items():
        print(f"{before} is not from this run, so it is kept as {after.name}.", file=sys.stderr)


@contextmanager
def writing_to(folder: Path, only_if_full: bool = False) -> Iterator[None]:
    """Report a failure to write in one line. Use `only_if_full` if the block also reads, and may fail in that."""
    try:
        yield
    except OSError as error:
        if only_if_full and error.errno not in _NO_ROOM:
            raise
        remedy = "make room" if error.errno in _NO_ROOM else "close any of its files that are open"
        message = f"Cannot write to {folder} ({error.strerror}); {remedy}, or choose another folder."
        raise InputError(message) from None


def is_output(path: Path) -> bool:
    """Whether a run wrote this file, or files in this folder. One that was edited or renamed still counts."""
    path = path.absolute()
    path = path.with_name(re.sub(r"\.kept-\d+", "", path.name))
    return any(
        f"{name}/".startswith(f"{path.relative_to(folder).as_posix()}/")
        for folder in path.parents
        for files in _jobs(folder).values()
        for name in files
    )


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return file_digest(file, "sha256").hexdigest()


def _new_scratch(folder: Path) -> Path:
    """Not a TemporaryDirectory, whose files stay private on Windows after they are moved out."""
    nearest = next((path for path in (folder, *folder.parents) if path.exists()), None)
    if nearest is None:
        raise InputError(f"Cannot write to {folder}, as there is no drive {folder.anchor}; choose another.")
    if not nearest.is_dir():
        raise InputError(f"Cannot write to {folder}, as {nearest.name!r} is a file; choose another folder.")
    for other in nearest.glob(f"{_SCRATCH}*"):
        with suppress(OSError):  # its run may have ended just now
            if time.time() - other.stat().st_mtime > _ABANDONED_AFTER:
                shutil.rmtree(other)
    scratch = nearest / f"{_SCRATCH}{os.urandom(4).hex()}"
    (scratch / "new").mkdir(parents=True)
    return scratch


def _publish(
    scratch: Path,
    folder: Path,
    move: Callable[[Path, Path], Path],
    inputs: Collection[Path],
    job: str,
    keep_rest: bool,
    derived: Collection[str],
) -> dict[Path, Path]:
    """Move the new files in, and return the new names of any that had to be renamed.

    The old files are moved out first. Whatever then has a new file's name is in the way, even on a disk that
    ignores case.
    """
    new, jobs = scratch / "new", _jobs(folder)
    written = {path.relative_to(new).as_posix(): checksum(path) for path in new.rglob("*") if path.is_file()}
    input_ids = {_identity(path) for path in inputs if path.exists()}
    kept = {}
    for name, digest in jobs.get(job, {}).items():
        path = folder / name
        is_ours = path.is_file() and folder in path.resolve().parents and _identity(path) not in input_ids
        if is_ours and (name in written or not keep_rest):
            if (present := checksum(path)) == digest:
                move(path, scratch / "old" / name)
            elif present != written.get(name):
                kept[path] = move(path, free_name(path))
    for path in [path for pattern in derived for path in folder.glob(pattern)]:
        if input_ids.isdisjoint(map(_identity, [path, *path.rglob("*")])):
            kept[path] = move(path, free_name(path))
    for name in [name for name in written if (folder / name).exists()]:
        path = folder / name
        if path.is_file() and checksum(path) == written[name]:
            del written[name]  # an identical file is someone else's, so no later run may delete it
        elif _identity(path) in input_ids:
            raise InputError(
                f"{path} is an input, and this run would write over it; copy it elsewhere, "
                "or choose another folder for the output."
            )
        else:
            kept[path] = move(path, free_name(path))
    for parent in sorted({p for name in jobs.get(job, {}) for p in Path(name).parents[:-1]}, reverse=True):
        with suppress(OSError):  # it is not empty
            if folder in (folder / parent).resolve().parents:
                (folder / parent).rmdir()

    jobs = {key: {n: d for n, d in files.items() if (folder / n).exists()} for key, files in jobs.items()}
    jobs[job] = jobs.get(job, {}) | written
    (new / MANIFEST).write_text(json.dumps({"format": 2, "jobs": jobs}, indent=1), encoding="utf-8")
    for name in [*written, MANIFEST]:
        move(new / name, folder / name)
    return kept


def _jobs(folder: Path) -> dict[str, dict[str, str]]:
    try:
        listed = json.loads((folder / MANIFEST).read_text(encoding="utf-8"))
        if "jobs" in listed:
            return {job: dict(files) for job, files in dict(listed["jobs"]).items()}
        files = dict(listed["files"])  # format 1 has one list, and does not say whose it is
    except (OSError, ValueError, LookupError, TypeError):
        return {}
    if "analysis.yaml" in files:
        return {"report": files}
    return {"export" if "index.html" in files else "unknown": files}


def _identity(path: Path) -> tuple[int, int]:
    """The same for all the names of one file."""
    status = path.stat()
    return status.st_dev, status.st_ino


def free_name(path: Path) -> Path:
    names = (path.with_stem(f"{path.stem}.kept-{number}") for number in count(1))
    return next(name for name in names if not name.exists())


@contextmanager
def _moving() -> Iterator[Callable[[Path, Path], Path]]:
    """Give a function that moves a file. Ctrl-C is ignored meanwhile, and an error undoes every move."""

    def rename(source: Path, target: Path) -> None:
        target.parent.mkdir(parents=True, exist_ok=True)
        source.replace(target)

    def move(source: Path, target: Path) -> Path:
        rename(source, target)
        undo.callback(rename, target, source)
        return target

    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in STOP_SIGNALS:
                restore.callback(signal.signal, number, signal.signal(number, signal.SIG_IGN))
        with ExitStack() as undo:
            yield move
            undo.pop_all()
