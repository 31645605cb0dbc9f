"""Which files a path, a folder or a list stands for."""

import os
import re
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from voomkit.errors import InputError, listing
from voomkit.inputs.numerals import natural_order
from voomkit.inputs.reading.text import require_file, split_worksheet
from voomkit.staging import MANIFEST, is_output

_PACKED = r"(\.(gz|bz2|xz|zip))?"
# Tools write other tables beside these, so where one kind is found nothing else is read.
_TOOL_OUTPUT = [
    r"quant\.sf",
    r"quant\.genes\.sf",
    r"abundance\.tsv",
    r".*\.genes\.results",
    r".*ReadsPerGene\.out\.tab",
    r".*star_gene_counts\.tsv",
]
_TABLE = re.compile(rf".*\.(txt|tsv|csv|tab|out|counts?|htseq|sf|results|xlsx?){_PACKED}", re.IGNORECASE)
# What `folder/*` takes in beside the counts, and then what is passed over unless it is named outright.
_NEVER_COUNTS = re.compile(
    rf".*\.(summary|jcounts|log|ba[mi]|html|pdf|png|json|ya?ml|ipynb|r|py|sh|md|gtf|gmt){_PACKED}"
    r"|(readme|licen[cs]e|md5(sums?)?|filelist|manifest)(\..*)?|(.*[._])?Log(\.\w+)?\.out|[.~].*",
    re.IGNORECASE,
)
_SELDOM_COUNTS = re.compile(
    r"(source|targets?|design|metadata|coldata|tx2gene|annotations?|samples|sample[ _-]?(sheet|info|table)"
    r"|gdc_sample_sheet|SraRunTable|.*series_matrix)\..*",
    re.IGNORECASE,
)


def is_path(source: object) -> bool:
    return isinstance(source, str | os.PathLike)


def as_path(source: Any) -> Path:
    text = os.fspath(source)
    if not text or "\n" in text or any(len(part) > 255 for part in Path(text).parts):
        raise InputError(f"{text[:40]!r} is not a path; give the name of a file, not its contents.")
    if "://" in text:
        raise InputError(f"{source} is a web address; download the file and give its path.")
    return Path(os.path.expanduser(source))  # noqa: PTH111 (Path.expanduser raises on an unknown user)


def input_files(
    counts: Any, samples: Any = None, *, tx2gene: Any = None, annotation: Any = None
) -> list[Path]:
    """Every file that `read_counts` reads when given the same arguments."""
    others = [as_path(source) for source in (samples, tx2gene, annotation) if is_path(source)]
    is_on_disk = is_path(counts) or isinstance(counts, list | tuple)
    paths = [*(count_files(counts, others) if is_on_disk else []), *others]
    files = list(dict.fromkeys(split_worksheet(path)[0] for path in paths))
    for file in files:
        require_file(file)
    return files


def count_files(counts: Any, others: Iterable[Path]) -> list[Path]:
    """The files of counts. `others`, such as the sample sheet, may lie in the same folder."""
    sources = [counts] if is_path(counts) or not isinstance(counts, Iterable) else list(counts)
    if not sources or isinstance(counts, Mapping) or not all(map(is_path, sources)):
        raise InputError(
            "The counts must be a file, a folder, a list of files, a DataFrame or AnnData; "
            f"this is {'an empty list' if not sources else f'of type {type(counts).__name__}'}."
        )
    excluded = {path.resolve() for path in others}
    paths = []
    for path in map(as_path, sources):
        if "*" in str(path) and not path.exists():  # Windows shells and notebooks leave patterns as typed
            found = sorted(Path(path.anchor).glob(str(path.relative_to(path.anchor))), key=natural_order)
            if not (found := [each for each in found if not _is_passed_over(each, excluded)]):
                raise InputError(f"No file of counts matches {path}; check the path.")
            paths += found
        elif len(sources) == 1 or not (path.exists() and _is_beside_counts(path, excluded)):
            paths.append(path)
    files = []
    for path in paths or map(as_path, sources):
        if path.is_dir():
            files += _in_folder(path, excluded)
        else:
            require_file(split_worksheet(path)[0])
            files.append(path)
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
    is_other = path.is_file() and _NEVER_COUNTS.fullmatch(path.name)
    return bool(is_other) or path.resolve() in excluded or is_output(path) or (path / MANIFEST).exists()


def _is_passed_over(path: Path, excluded: set[Path]) -> bool:
    is_hidden = path.name.startswith(".")
    return is_hidden or bool(_SELDOM_COUNTS.fullmatch(path.name)) or _is_beside_counts(path, excluded)


def _in_folder(folder: Path, excluded: set[Path]) -> list[Path]:
    levels = [
        sorted(
            (
                path
                for path in folder.glob(pattern)
                if _TABLE.fullmatch(path.name)
                and path.is_file()
                and not any(part.startswith(".") for part in path.relative_to(folder).parts)
                and not _is_passed_over(path, excluded)
            ),
            key=natural_order,
        )
        for pattern in ("*", "*/*", "*/*/*")
    ]
    for name in _TOOL_OUTPUT:
        if found := [path for level in levels for path in level if re.fullmatch(name + _PACKED, path.name)]:
            return found
    if any(levels):
        return next(filter(None, levels))
    contents = listing(sorted(path.name for path in folder.glob("*"))) or "nothing"
    raise InputError(
        f"The folder {folder} holds no table of counts (it has {contents}); list the files instead."
    )
