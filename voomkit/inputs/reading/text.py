"""A file's contents as text, whether it is compressed or a spreadsheet."""

import bz2
import csv
import gzip
import io
import lzma
import os
import unicodedata
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from voomkit.errors import InputError, about, listing, require_choice, suggestion

MAX_BYTES = 1_000_000_000

_ZIP, _OLD_EXCEL = b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_UNPACK_FIRST = (".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".zst")
_DAMAGED = (OSError, EOFError, RuntimeError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def as_path(source: Any) -> Path:
    text = os.fspath(source)
    if not text or "\n" in text or any(len(part) > 255 for part in Path(text).parts):
        raise InputError(f"{text[:40]!r} is not a path; give the name of a file, not its contents.")
    if "://" in text:
        raise InputError(f"{source} is a web address; download the file and give its path.")
    return Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on an unknown user)


def split_worksheet(path: Path) -> tuple[Path, str | None]:
    """`book.xlsx#raw` names one worksheet of a workbook."""
    name, mark, worksheet = path.name.partition("#")
    is_workbook = name.lower().endswith((".xlsx", ".xlsm", ".xls", ".ods"))
    return (path.with_name(name), worksheet) if mark and is_workbook else (path, None)


def require_file(path: Path) -> None:
    path = split_worksheet(path)[0]
    if path.is_dir():
        raise InputError(f"{path} is a folder; give a file.")
    if not path.exists():
        neighbours = [entry.name for entry in path.parent.glob("*")]
        raise InputError(f"There is no file {path}{suggestion(path.name, neighbours)}; check the path.")


@contextmanager
def text_of(source: Any) -> Iterator[str]:
    """A file's text. Any error within the block gets the file's name in front."""
    path = as_path(source)
    require_file(path)
    with about(path):
        yield read_text(path)


def read_text(path: Path) -> str:
    """The text of a file, with lines ending in a line feed. A worksheet comes as tab-separated text."""
    from bs4.dammit import UnicodeDammit

    path, worksheet = split_worksheet(path)
    with _unpacked(path) as file:
        _require_bytes(path.stat().st_size)
        buffer = io.BytesIO()
        while buffer.write(file.read(2**25)):  # in parts, as a small archive can unpack to any size
            _require_bytes(buffer.tell())
        content = buffer.getvalue()
        if content.startswith((_ZIP, _OLD_EXCEL)):  # many files called .xls are plain text
            return _worksheet_text(content, worksheet)
    text = content and UnicodeDammit(content, user_encodings=["utf-8", "cp1252", "latin-1"]).unicode_markup
    if not text or text.isspace():
        raise InputError("The file is empty; check that it was saved or copied whole.")
    if "\0" in text:
        raise InputError(
            "This is not a text table or a spreadsheet; save it as CSV or TSV, in UTF-8. "
            "If it is compressed, end its name in .gz, .bz2, .xz or .zip."
        )
    return unicodedata.normalize("NFC", text).replace("\r\n", "\n").replace("\r", "\n")


def read_lines(path: Path) -> Iterator[str]:
    """The lines of a file that may be too large to hold in memory."""
    with _unpacked(path) as file, io.TextIOWrapper(file, "utf-8-sig", errors="replace") as lines:
        yield from lines


@contextmanager
def _unpacked(path: Path) -> Iterator[IO[bytes]]:
    """Open a file, decompressing it if its name says so."""
    if path.name.lower().endswith(_UNPACK_FIRST):
        raise InputError("This kind of archive is not read; unpack it and give the file or folder.")
    openers: dict[str, Callable] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zip": _open_zip}
    try:
        with openers.get(path.suffix.lower(), io.FileIO)(path) as file:
            yield file
    except _DAMAGED as error:
        raise InputError(f"The file cannot be read ({error}); check it, or copy it again.") from error


def _open_zip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        files = [file for file in archive.infolist() if not file.is_dir() and "__MACOSX" not in file.filename]
        if len(files) != 1:
            raise InputError(f"This archive holds {len(files):,} files; unpack it and give the folder.")
        return archive.open(files[0])


def _require_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_BYTES / 1e9:g} GB; keep only the samples you compare."
        )


def _worksheet_text(content: bytes, name: str | None) -> str:
    from python_calamine import CalamineError, CalamineWorkbook, SheetVisibleEnum

    if content.startswith(_ZIP):
        _require_bytes(sum(part.file_size for part in zipfile.ZipFile(io.BytesIO(content)).infolist()))
    try:
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        if name is not None:
            require_choice("worksheet", name, book.sheet_names)
        visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
        sheets = [book.get_sheet_by_name(each) for each in ([name] if name else visible)]
    except CalamineError as error:
        raise InputError(f"The workbook cannot be read ({error}); save it again as xlsx or CSV.") from error
    tables = [sheet for sheet in sheets if sheet.width > 1 and sheet.height > 1]
    tables = tables or [sheet for sheet in sheets if sheet.height > 1]  # a list of names
    if not tables:
        raise InputError("The workbook holds no table; check that it is the right file.")
    if len(tables) > 1:
        raise InputError(
            f"The workbook has tables on the worksheets {listing(sheet.name for sheet in tables)}; "
            f"choose one by adding its name to the path, as in 'book.xlsx#{tables[0].name}'."
        )
    text = io.StringIO()
    rows = ([_cell_text(cell) for cell in row] for row in tables[0].to_python())
    csv.writer(text, delimiter="\t", lineterminator="\n").writerows(rows)
    return text.getvalue()


def _cell_text(cell: object) -> object:
    if isinstance(cell, float):
        return int(cell) if cell.is_integer() else cell
    if isinstance(cell, bool):
        return str(cell).upper()
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime) else cell
