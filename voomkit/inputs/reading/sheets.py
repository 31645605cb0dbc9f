"""A sample sheet's file: a table, a list of names, or a GEO series matrix."""

import csv
import re
from pathlib import Path

import pandas as pd

from voomkit.errors import InputError
from voomkit.inputs.columns import SAMPLE_ID
from voomkit.inputs.reading.delimited import as_delimited, text_of, without_footer

_CLS = re.compile(r"\s*(\d+\s+\d+\s+1\s*#|#numeric\b)")
_SERIES_ROW = re.compile(r'^"?!Sample_.*', re.MULTILINE)
_SERIES_LINKS = re.compile(r"relation|supplementary_file.*|data_row_count")


def read_sheet(path: Path, notes: list[str]) -> pd.DataFrame:
    """The sheet, with every cell as text."""
    with text_of(path) as text:
        if _CLS.match(text):
            raise InputError(
                "A .cls file gives classes by position and names no samples. Give a sample sheet instead, with "
                "a column of the samples' names and a column of their groups."
            )
        if rows := _SERIES_ROW.findall(text):
            return _from_series_matrix(rows)
        names = [line.strip().strip('"') for line in text.split("\n") if line.strip()]
        has_spaces = any(" " in name for name in names)
        if not re.search(r"[\t,;|]", text) and (SAMPLE_ID.fullmatch(names[0]) or not has_spaces):
            return pd.DataFrame({names[0]: names[1:]}, dtype=object)
        file = as_delimited(text)
        return without_footer(file.read(None, lambda *_: True), file, path, notes)


def _from_series_matrix(lines: list[str]) -> pd.DataFrame:
    """GEO gives each sample a column. A characteristic, `tissue: liver`, need not be in the same row for all."""
    fields: dict[str, dict[int, str]] = {}
    characteristics = set()
    for label, *cells in csv.reader(lines, delimiter="\t" if "\t" in lines[0] else ","):
        field = label.removeprefix("!Sample_").removesuffix("_ch1")
        for sample, cell in enumerate(cells):
            name, value = field, cell
            if (field == "characteristics" and ":" in cell) or cell.startswith("Library name:"):
                name, value = (part.strip() for part in cell.split(":", 1))
                characteristics.add(name)
            while sample in fields.get(name, ()):  # a field may have several rows
                name += "_"
            if value and not _SERIES_LINKS.fullmatch(field):
                fields.setdefault(name, {})[sample] = value
    sheet = pd.DataFrame(fields, dtype=object).sort_index()
    return sheet.loc[:, (sheet.nunique(dropna=False) > 1) | sheet.columns.isin([*characteristics, "title"])]
