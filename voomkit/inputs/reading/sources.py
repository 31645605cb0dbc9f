"""What the user names: the files that a path, a folder or a list stands for, and the sample sheet."""

import csv
import os
import re
from collections.abc import Callable, Iterable, Mapping
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

import pandas as pd

from voomkit.errors import InputError, listing
from voomkit.inputs.columns import SAMPLE_ID
from voomkit.inputs.names import count_matches
from voomkit.inputs.numerals import as_text, natural_order
from voomkit.inputs.reading.delimited import as_delimited, without_footer
from voomkit.inputs.reading.text import as_path, is_path, require_file, split_worksheet, text_of
from voomkit.staging import MANIFEST, is_output

_PACKED = r"(\.(gz|bz2|xz|zip))?"
# Tools write other tables beside these, so where they are found nothing else is read. Each tool's file of
# genes comes first, and then its file of transcripts.
_TOOL_OUTPUT = {
    "salmon": ["quant.genes.sf", "quant.sf"],
    "kallisto": ["abundance.tsv"],
    "RSEM": ["*.genes.results", "*.isoforms.results"],
    "STAR": ["*ReadsPerGene.out.tab", "*star_gene_counts.tsv"],
}
_TABLE = re.compile(rf".*\.(txt|tsv|csv|tab|out|counts?|htseq|sf|results|xlsx?){_PACKED}", re.IGNORECASE)
_NEVER_COUNTS = re.compile(
    rf".*\.(summary|jcounts|log|ba[mi]|html|pdf|png|json|ya?ml|ipynb|r|py|sh|md|gtf|gmt){_PACKED}"
    r"|(readme|licen[cs]e|md5(sums?)?|filelist|manifest)(\..*)?|(.*[._])?Log(\.\w+)?\.out|[.~].*",
    re.IGNORECASE,
)
# In a folder or a pattern these are skipped, with a note, unless the sample sheet names them.
_SELDOM_COUNTS = re.compile(
    r"(source|targets?|design|metadata|coldata|tx2gene|annotations?|samples|sample[ _-]?(sheet|info|table)"
    r"|gdc_sample_sheet|SraRunTable|.*series_matrix)\..*",
    re.IGNORECASE,
)
_CLS = re.compile(r"\s*(\d+\s+\d+\s+1\s*#|#numeric\b)")
_SERIES_ROW = re.compile(r'^"?!Sample_.*', re.MULTILINE)
_SERIES_LINKS = re.compile(r"relation|supplementary_file.*|data_row_count")


def input_files(
    counts: Any, samples: Any = None, *, tx2gene: Any = None, annotation: Any = None
) -> list[Path]:
    """Every file that `read_counts` reads when given the same arguments."""
    paths = [as_path(source) for source in (samples, tx2gene, annotation) if is_path(source)]
    if is_path(counts) or isinstance(counts, list | tuple):
        listed = cells_of(as_sheet(samples, []))
        paths = [*count_files(counts, paths, listed, [], by_transcript=tx2gene is not None), *paths]
    files = list(dict.fromkeys(split_worksheet(path)[0] for path in paths))
    for file in files:
        require_file(file)
    return files


def as_sheet(samples: Any, notes: list[str]) -> pd.DataFrame | None:
    if is_path(samples):
        return read_sheet(as_path(samples), notes)
    if not isinstance(samples, pd.DataFrame | None):
        raise InputError("The sample sheet must be a file or a DataFrame, with one row for each sample.")
    return samples


def read_sheet(path: Path, notes: list[str]) -> pd.DataFrame:
    """A table, a list of names or a GEO series matrix, with every cell as text."""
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
        return without_footer(file.read(), file, path, notes)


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


def cells_of(sheet: pd.DataFrame | None) -> list[str]:
    """Every value in the sheet, before it is known which column names the samples."""
    if sheet is None:
        return []
    index = [] if isinstance(sheet.index, pd.RangeIndex) else as_text(sheet.index.to_flat_index())
    return index + [text for _, column in sheet.items() for text in as_text(column)]


def count_files(
    counts: Any, others: Iterable[Path], listed: list[str], notes: list[str], by_transcript: bool = False
) -> list[Path]:
    """The files of counts, without `others` such as the sample sheet. `listed` holds the cells of the sheet."""
    sources = [counts] if is_path(counts) or not isinstance(counts, Iterable) else list(counts)
    if not sources or isinstance(counts, Mapping) or not all(map(is_path, sources)):
        raise InputError(
            "The counts must be a file, a folder, a list of files, a DataFrame or AnnData; "
            f"this is {'an empty list' if not sources else f'of type {type(counts).__name__}'}."
        )
    excluded = {path.resolve() for path in others}
    skipped: list[Path] = []

    def is_wanted(path: Path) -> bool:
        if path.name.startswith(".") or _is_beside_counts(path, excluded):
            return False
        if _SELDOM_COUNTS.fullmatch(path.name) and not count_matches(listed, [path.name]):
            skipped.append(path)
        return path not in skipped

    paths = []
    for path in map(as_path, sources):
        if "*" in str(path) and not path.exists():  # Windows shells and notebooks leave patterns as typed
            found = sorted(Path(path.anchor).glob(str(path.relative_to(path.anchor))), key=natural_order)
            if not (found := list(filter(is_wanted, found))):
                raise InputError(f"No file of counts matches {path}; check the path.")
            paths += found
        elif len(sources) == 1 or not (path.exists() and _is_beside_counts(path, excluded)):
            paths.append(path)
    files = []
    for path in paths or map(as_path, sources):
        if path.is_dir():
            files += _in_folder(path, is_wanted, by_transcript)
        else:
            require_file(path)
            files.append(path)
    if skipped:
        notes.append(f"Skipped {listing(path.name for path in skipped)}, as such files seldom hold counts.")
    if len({file.resolve() for file in files}) < len(files):
        raise InputError("The same file of counts is given twice; list each file once.")
    return files


def labels(files: list[Path]) -> list[str]:
    """Each file's path from the folder that they share, which is where a sample's name is found."""
    paths = [Path(os.path.abspath(split_worksheet(file)[0])) for file in files]  # noqa: PTH100 (keeps links)
    shared = len(os.path.commonprefix([path.parent.parts for path in paths]))
    if len(paths) == 1 and re.match(r"(quant|abundance|ReadsPerGene)\.", paths[0].name):
        shared -= 1
    return ["/".join(path.parts[shared:]) for path in paths]


def _is_beside_counts(path: Path, excluded: set[Path]) -> bool:
    """Whether this is a log or the like, another input, or voomkit's own output."""
    is_other = path.is_file() and _NEVER_COUNTS.fullmatch(path.name)
    return bool(is_other) or path.resolve() in excluded or is_output(path) or (path / MANIFEST).exists()


def _in_folder(folder: Path, is_wanted: Callable[[Path], bool], by_transcript: bool) -> list[Path]:
    """A counting tool's files, up to three folders deep, or else the tables nearest to the top of the folder."""

    def is_table(path: Path) -> bool:
        is_hidden = any(part.startswith(".") for part in path.relative_to(folder).parts)
        return bool(_TABLE.fullmatch(path.name)) and path.is_file() and not is_hidden and is_wanted(path)

    levels = [
        sorted(filter(is_table, folder.glob(depth)), key=natural_order) for depth in ("*", "*/*", "*/*/*")
    ]
    names = {path: re.sub(f"{_PACKED}$", "", path.name) for level in levels for path in level}
    by_tool = {}
    for tool, patterns in _TOOL_OUTPUT.items():
        kinds = [[path for path in names if fnmatchcase(names[path], pattern)] for pattern in patterns]
        if found := max(kinds[::-1] if by_transcript else kinds, key=len):
            by_tool[tool] = found
    if len(by_tool) > 1:
        raise InputError(
            f"The folder {folder} holds counts from {' and '.join(by_tool)}, such as "
            f"{listing(found[0].name for found in by_tool.values())}; give the files of one tool, or a pattern."
        )
    if by_tool:
        return by_tool.popitem()[1]
    if any(levels):
        return next(filter(None, levels))
    contents = listing(sorted(path.name for path in folder.glob("*"))) or "nothing"
    raise InputError(
        f"The folder {folder} holds no table of counts (it has {contents}); list the files instead."
    )
