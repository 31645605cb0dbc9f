"""The sample sheet: which column names the samples, which table column each one is, and its values' types."""

import re
from collections import Counter
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from voomkit.errors import InputError, listing, option, suggestion
from voomkit.inputs.columns import ABOUT_A_RUN, SAMPLE_ID, UNNAMED, is_summary_row, likely_samples, squeezed
from voomkit.inputs.names import count_matches, match, short_names, without_lane
from voomkit.inputs.numerals import MISSING, as_text, is_number, to_numbers
from voomkit.inputs.runs import RUN_OF

MISSING_WORDS = MISSING - {"-", "null"}  # those two are usual levels, of a treatment and a genotype


class SheetError(InputError):
    """A fault for which the sample sheet, not the table of counts, is the file to open."""


def match_sheet(
    sheet: pd.DataFrame, table: pd.DataFrame, notes: list[str], decimal: str | None
) -> tuple[pd.DataFrame, list[int]]:
    """The sheet indexed by sample, in the table's order, and the position of each sample's column."""
    counted = as_text(table.columns)
    libraries = list(map(without_lane, counted))
    lanes = [name for name, library in zip(counted, libraries) if name != library]
    if len(set(libraries)) == len(set(counted)) or _names_any(sheet, lanes):
        return _matched(sheet, table, notes, decimal)
    # The sheet has a row for each sample, but the table has a column for each lane.
    codes, names = pd.factorize(np.array(libraries, dtype=object))
    merged = table.iloc[:, np.unique(codes, return_index=True)[1]].set_axis(names, axis=1)
    sheet, chosen = _matched(sheet, merged, notes, decimal)
    columns = np.flatnonzero(np.isin(codes, chosen)).tolist()
    sheet = sheet.iloc[np.searchsorted(chosen, codes[columns])]
    sheet = sheet.assign(**{RUN_OF: sheet.index})
    lanes = short_names([counted[i] for i in columns])
    return sheet.set_axis(pd.Index(lanes, name=sheet.index.name)), columns


def chosen_samples(
    names: pd.Index, sheet: pd.DataFrame | None, notes: list[str], decimal: str | None = None
) -> tuple[pd.DataFrame, list[int]]:
    """As `match_sheet`, for files or cells that are not yet in a table."""
    if sheet is None:
        return pd.DataFrame(index=short_names(as_text(names))), list(range(len(names)))
    sheet, chosen = match_sheet(sheet, pd.DataFrame(columns=names, dtype=float), notes, decimal)
    if len(omitted := names.delete(chosen)):
        notes.append(f"Left out {len(omitted):,} sample(s) not in the sample sheet: {listing(omitted, 40)}.")
    return sheet, chosen


def _names_any(sheet: pd.DataFrame, lanes: list[str]) -> bool:
    """Whether a column of the sheet names lanes, as opposed to the libraries that they are part of."""
    given = [as_text(sheet.index.to_flat_index())] + [as_text(cells) for _, cells in sheet.items()]
    return any(
        count_matches(names, lanes) or count_matches(names, lanes, in_part=True) == len(lanes)
        for names in given
    )


def _matched(
    sheet: pd.DataFrame, table: pd.DataFrame, notes: list[str], decimal: str | None
) -> tuple[pd.DataFrame, list[int]]:
    counted = as_text(table.columns)
    sheet = _one_row_a_sample(_named_columns(_indexed_by_sample(sheet, table, notes)), notes)
    listed = as_text(sheet.index)
    if twice := [name for name, n in Counter(counted).items() if n > 1 and name in listed]:
        raise InputError(f"There is more than one column called {listing(twice)}; give each its own name.")
    pairs = match(listed, counted)
    unpaired = [name for row, name in enumerate(listed) if row not in pairs]
    spare = [counted[i] for i in sorted(set(likely_samples(table)) - set(pairs.values()))]
    # A GEO series matrix may describe more samples than one table holds, and is hard to edit.
    is_whole_series = "geo_accession" in (sheet.index.name, *sheet.columns) and not spare
    if (absent := [name for name in unpaired if not is_summary_row(name)]) and not is_whole_series:
        remedy = "; remove its row."
        if spare:
            remedy = (
                f"{suggestion(absent[0], spare)}; correct the name or remove its row. "
                f"Columns with no row in the sheet: {listing(spare)}."
            )
        raise SheetError(f"The sample sheet has {listing(absent)}, which is not in the counts{remedy}")
    rows = sorted(pairs, key=pairs.__getitem__)
    paired = [counted[pairs[row]] for row in rows]
    first_cell = str(sheet.index.name)
    if spare and not SAMPLE_ID.fullmatch(first_cell) and 0 in match([first_cell, *listed], spare + paired):
        raise SheetError(
            f"The sample sheet has no header, as it starts with sample {sheet.index.name!r}; add a first row "
            "that names the columns."
        )
    if unpaired:
        notes.append(f"Left out the sample sheet's row {listing(unpaired)}.")
    if respelt := [row for row in rows if listed[row] != counted[pairs[row]]]:
        examples = ", ".join(f"{listed[row]!r} with {counted[pairs[row]]!r}" for row in respelt[:3])
        notes.append(f"Paired {len(respelt):,} sample name(s) despite their spelling, such as {examples}.")
    sheet = sheet.iloc[rows].copy()
    marks = {_possible_marks(cells) for _, cells in sheet.items()} & {".", ","}
    shown = marks.pop() if len(marks) == 1 else None
    for position in range(sheet.shape[1]):
        sheet.isetitem(position, typed(sheet.iloc[:, position], notes, decimal, shown))
    if not pd.api.types.is_numeric_dtype(sheet.index):
        sheet = sheet.set_axis(pd.Index(short_names([listed[row] for row in rows]), name=sheet.index.name))
    return sheet, [pairs[row] for row in rows]


def _named_columns(sheet: pd.DataFrame) -> pd.DataFrame:
    """Drop the row numbers that R and pandas write, and name any other column that has no name."""
    names = list(sheet.columns)
    kept = []
    for position, (name, cells) in enumerate(sheet.items()):
        if UNNAMED.fullmatch(str(name)):
            if cells.is_unique and all(map(str.isdigit, as_text(cells))):
                continue
            names[position] = f"column_{position + 2}"
        kept.append(position)
    return sheet.set_axis(names, axis=1).iloc[:, kept]


def _one_row_a_sample(sheet: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    names = pd.Index(as_text(sheet.index))
    if names.is_unique:
        return sheet
    differs = sheet.groupby(names.to_numpy()).nunique(dropna=False) > 1
    is_technical = np.array([bool(ABOUT_A_RUN.fullmatch(squeezed(name))) for name in sheet.columns], bool)
    repeated = names[names.duplicated()].unique()
    conflicts = differs.loc[repeated, ~is_technical].any()
    if conflicts.any() or not differs.loc[repeated].any(axis=1).all():  # an exact copy may be a mistyped name
        how = f", with different values of {listing(conflicts.index[conflicts])}" if conflicts.any() else ""
        raise SheetError(
            f"The sample sheet lists {listing(repeated)} more than once{how}; give each sample one row."
        )
    varies = differs.any().to_numpy()
    notes.append(
        f"The sample sheet has a row for each run of {listing(repeated)}. Kept one, without the columns "
        f"{listing(sheet.columns[varies])}."
    )
    return sheet.loc[~names.duplicated(), ~varies]


def typed(values: pd.Series, notes: list[str], decimal: str | None, shown: str | None = None) -> Any:
    """Trim text, make blanks and NA missing, and turn a column of plain numbers into numbers.

    Where 1.250 could be read both ways, `decimal` decides, or else the mark that other columns have `shown`.
    """
    if not pd.api.types.is_string_dtype(values.dtype):
        return values.array
    texts = as_text(values)
    given = [text for text in dict.fromkeys(texts) if text not in MISSING]
    mark = _possible_marks(values) if given else None
    if mark == ".,":
        mark = decimal or _assumed_mark(values.name, given, shown, notes)
    if mark and not _are_outline_numbers(given):
        numbers = to_numbers(texts, mark)
        is_whole = (numbers % 1 == 0).all() and np.abs(numbers).max() < 2**53
        return numbers.astype(np.int64) if is_whole else numbers
    # NA is a level only if there is just one other, which would have nothing to be compared with.
    missing = {""} if len(set(texts) - MISSING_WORDS) == 1 and len(set(texts) - {""}) == 2 else MISSING_WORDS
    return np.array([np.nan if text in missing else text for text in texts], dtype=object)


def _possible_marks(values: pd.Series) -> str:
    """The decimal marks with which a column of text is all numbers: one, both or neither. 007 is a label."""
    if not pd.api.types.is_string_dtype(values.dtype):
        return ""
    given = set(as_text(values)) - MISSING
    return "".join(m for m in ".," if all(is_number(t, m) and not re.match(r"0\d", t) for t in given))


def _assumed_mark(name: object, numbers: list[str], shown: str | None, notes: list[str]) -> str | None:
    """The size of the numbers is no evidence: doses of 1.250 and 125 look just like cell counts."""
    marked = [text for text in numbers if "." in text or "," in text]
    written = "," if "," in "".join(marked) else "."
    if written == "," and not shown:
        notes.append(
            f"Column {name!r} stays text: its commas could mark decimals or thousands. To read it as "
            f"numbers, give {option('decimal', ',')} or {option('decimal', '.')}."
        )
        return None
    mark = shown or "."
    if marked and (mark != written or len(marked) < len(numbers)):
        notes.append(
            f"In column {name!r}, a number such as 1{written}250 was read as {1.25 if mark == written else 1250}. "
            f"If that is wrong, give {option('decimal', ',' if mark == '.' else '.')}."
        )
    return mark


def _are_outline_numbers(texts: list[str]) -> bool:
    """Clones 1.1 and 1.10 would be one level as numbers."""
    return not {f"{text}0" for text in texts if re.fullmatch(r"\d+\.[1-9]", text)}.isdisjoint(texts)


def _indexed_by_sample(sheet: pd.DataFrame, table: pd.DataFrame, notes: list[str]) -> pd.DataFrame:
    if sheet.index.equals(table.columns):
        return sheet
    sheet = sheet.reset_index(allow_duplicates=True) if sheet.index.nlevels > 1 else sheet
    is_labelled = not pd.api.types.is_integer_dtype(sheet.index) or sheet.index.name is not None
    if len(sheet.columns):
        first = as_text(sheet.index if is_labelled else sheet.iloc[:, 0])
        counted = set(as_text(table.columns))
        is_remark = np.array([cell.startswith("#") and cell not in counted for cell in first], bool)
        if is_remark.any() and not is_remark.all():  # if every row has a #, it is part of the values
            notes.append(f"Left out {is_remark.sum():,} sheet row(s) that start with #.")
            sheet = sheet[~is_remark]
    candidates: dict[int, pd.Index] = {i: pd.Index(sheet.iloc[:, i]) for i in range(sheet.shape[1])}
    if is_labelled or pd.api.types.is_integer_dtype(table.columns):
        candidates = {-1: sheet.index} | candidates
    if not len(sheet) or not candidates:
        raise SheetError("The sample sheet lists no sample; give it a header and one row for each sample.")
    position = _name_column(candidates, table)
    if position >= 0:
        sheet = sheet.iloc[:, np.arange(sheet.shape[1]) != position].set_axis(candidates[position])
    if position > 0:
        notes.append(f"Sample names were taken from the sheet's column {sheet.index.name!r}.")
    is_named = np.array(as_text(sheet.index)) != ""
    if not is_named.all():
        notes.append(f"Left out {(~is_named).sum():,} sheet row(s) with no sample name.")
    return sheet[is_named]


def _name_column(candidates: dict[int, pd.Index], table: pd.DataFrame) -> int:
    """The column that names most of the counted samples (-1 is the index). Stop if another pairs them differently."""
    counted = as_text(table.columns)
    texts = {position: as_text(values) for position, values in candidates.items()}
    if -1 in texts and set(texts[-1]) <= set(counted):
        return -1
    titles = {i: str(values.name) for i, values in candidates.items()}
    named = [i for i in texts if i == -1 or SAMPLE_ID.fullmatch(titles[i])]
    # Row numbers, days and the order of preparation match samples called 1, 2, 3 by accident.
    serial = [i for i in texts if _are_small_numbers(texts[i]) and "sample" not in titles[i].lower()]
    scores = {i: count_matches(texts[i], counted) for i in named if i not in serial}
    scores = {i: n for i, n in scores.items() if n == len(set(texts[i]) - {""}) > 0}
    if not scores:  # no column is both called the samples' names and complete
        scores = {i: _score(texts[i], counted, i in named) for i in texts}
    if not any(scores.values()):
        raise _why_unmatched(texts[(named or list(texts))[0]], list(titles.values()), table)
    tied = [i for i in scores if scores[i] == max(scores.values())]
    best = max(tied, key=lambda i: (i not in serial, count_matches(texts[i], counted), i in named))
    rivals = [i for i in tied if _pair_differently(texts[best], texts[i], counted)]
    if best in serial and best not in named:  # numbers are the names only if no other column could be
        rivals += [i for i in texts if i in named or _are_distinct_words(texts[i])]
    if rivals:
        raise SheetError(
            f"The sheet's columns {listing(titles[i] for i in sorted([best, rivals[0]]))} could each name the "
            f"samples, but they disagree. The counts have {listing(counted)}. Call only the right column "
            "'sample', and spell its names as the counts do."
        )
    return best


def _score(names: list[str], counted: list[str], is_named: bool) -> int:
    """How many counted samples a column names. Words that repeat, such as groups, must match whole."""
    is_distinct = len(set(names)) > len(names) / 2
    if _are_small_numbers(names) and not (is_named or is_distinct):
        return 0
    whole = count_matches(names, counted)
    if whole == len(names) or not (is_named or (is_distinct and not "".join(names).isdigit())):
        return whole
    in_part = count_matches(names, counted, in_part=True)
    return max(whole, in_part if is_named or in_part > len(names) / 2 else 0)


def _are_distinct_words(texts: list[str]) -> bool:
    return len(set(texts)) == len(texts) and not all(map(is_number, texts))


def _are_small_numbers(texts: list[str]) -> bool:
    return all(text.isdecimal() and float(text) <= 2 * len(texts) + 100 for text in texts if text)


def _pair_differently(first: list[str], second: list[str], counted: list[str]) -> bool:
    with suppress(InputError):  # a column with repeated values gives no pairing
        pairs = match(first, counted)
        return any(pairs.get(row, column) != column for row, column in match(second, counted).items())
    return False


def _why_unmatched(listed: list[str], titles: list[str], table: pd.DataFrame) -> InputError:
    counted = as_text(table.columns)
    if count_matches(titles, counted) > 1:
        return SheetError("The sample sheet is transposed: it has a column for each sample. Give each a row.")
    if count_matches(listed, as_text(table.index[:20_000])) > len(listed) / 2:
        return InputError(
            f"The table is transposed: the samples ({listing(listed, 3)}) are its rows. "
            "Transpose it, so that each gene is a row and each sample a column."
        )
    if len(listed) > 100 + 10 * len(counted):
        return SheetError(
            f"The sample sheet has {len(listed):,} rows and names no column of the counts; "
            "check that the two are not swapped."
        )
    counted = [counted[i] for i in likely_samples(table)] or counted
    return SheetError(
        f"No column of the sample sheet names the counted samples: the sheet has {listing(listed, 4)}"
        f"{suggestion(listed[0], counted)} and the counts have {listing(counted)}. "
        "Give the sheet a header, one row for each sample and a column with those names."
    )
