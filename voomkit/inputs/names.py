"""Sample names: the short name inside a file's path, and the pairing of a sheet's names with a table's."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from unicodedata import normalize

from voomkit.errors import InputError, listing, option
from voomkit.inputs.columns import NORMALISED

_EXTENSION = r"bam|sam|cram|txt|tsv|csv|tab|out|sf|counts?|results|htseq|xlsx?|fastq|fq|gz|bz2|xz|zip"
_STEP = r"sorted|sort|srt|sortedByCoord|sortedByName|dedup|markdup|genes|isoforms|featureCounts|quant"
_FILE = re.compile(rf"\.({_EXTENSION})$", re.IGNORECASE)
_SUFFIX = re.compile(
    rf"([._-]({_EXTENSION}|{_STEP}|(read|raw)_?counts?)|[._-]?(Aligned|ReadsPerGene)(?=\.).*)$", re.IGNORECASE
)
_SAME_FOR_EVERY_SAMPLE = {"", "quant", "abundance", "accepted_hits"}
_LANE = re.compile(r"[._-](L00[1-8]|[Ll]ane[._-]?\d+)([._-]R[12])?(_001)?(?![^\W_])|^L00[1-8][._-]")
_TOKEN = re.compile(r"\d+|[^\W\d_]+|.")
_SERIAL = re.compile(r"\d+|[acgt]{6,}")  # numbers and barcodes
_ACCESSION = re.compile(r"(gsm|[sed]r[rxs]|sam[ned]a?)\d{4,}|enc[a-z]{2}\d{3}[a-z]{3}")
_COUNTED = re.compile(r"count|read|raw")

_Keys = Iterator[tuple[list[str], list[str]]]  # ways to spell the listed names and the counted ones


def short_names(names: Sequence[str]) -> list[str]:
    """File paths cut down to the part that tells samples apart. Other names are left as they are."""
    files = list(filter(_FILE.search, names))
    others = set(names) - set(files)
    parts = [[_bare(part) for part in re.split(r"[/\\]", name)] for name in files]
    parts = [[part for part in path if part not in _SAME_FOR_EVERY_SAMPLE] or path for path in parts]
    for depth in range(1, min(map(len, parts), default=0) + 1):
        short = [path[-depth] for path in parts]
        if len(set(short) - others - {""}) == len(files):
            renamed = dict(zip(files, short))
            return [renamed.get(name, name) for name in names]
    return list(names)


def without_lane(name: str) -> str:
    """The library that a lane belongs to: `wt_S1` for `wt_S1_L002_R1_001`."""
    return _LANE.sub("", name)


def match(listed: Sequence[str], counted: Sequence[str]) -> dict[int, int]:
    """Pair positions in `listed` with positions in `counted`, trying the strictest spelling first."""
    return _pairs(listed, counted, _spellings) or _pairs(listed, counted, _parts)


def count_matches(listed: Sequence[str], counted: Sequence[str], *, in_part: bool = False) -> int:
    """How many distinct names are in both lists, in any spelling. With `in_part`, a name may be part of another."""
    keys = (_parts if in_part else _spellings)(listed, counted)
    return max(len(set(ours) & set(theirs) - {""}) for ours, theirs in keys)


def _pairs(listed: Sequence[str], counted: Sequence[str], keys: Callable[..., _Keys]) -> dict[int, int]:
    pairs: dict[int, int] = {}
    for listed_keys, counted_keys in keys(listed, counted):
        ours, theirs = _by_key(listed_keys, set(pairs)), _by_key(counted_keys, set(pairs.values()))
        for key, rows in ours.items():
            columns = theirs.get(key, [])
            if columns and len(rows) + len(columns) > 2:
                raise InputError(
                    f"Sample {listing(listed[i] for i in rows)} of the sheet cannot be paired for certain "
                    f"with {listing(counted[i] for i in columns)} of the counts; spell the names alike. If "
                    "those are runs of one sample, give each a row of the sheet and add them up by a column that "
                    f"names the sample, as in {option('sum_by', 'library')}."
                )
            if columns:
                pairs[rows[0]] = columns[0]
        if len(pairs) == len(listed):
            break
    return pairs


def _spellings(listed: Sequence[str], counted: Sequence[str]) -> _Keys:
    """Both lists in ever looser spellings. Punctuation is never dropped from both, lest CD4+ match CD4-."""
    yield list(listed), list(counted)
    yield _folded(listed), _folded(counted)
    names = [_stem(name) if _FILE.search(name) else name for name in listed]
    ours, forms = _folded(names), _forms(tuple(counted))
    for form in forms:
        yield ours, form
    yield _dashed(ours), _dashed(forms[0])
    yield _folded(short_names(listed)), _folded(short_names(counted))
    yield _folded([_stem(name) for name in listed]), forms[0]
    for mangle in (_as_r_name, _dotted):
        mangled = _folded([mangle(name) for name in names])
        for form in _forms(tuple(_without_r_serials(counted))):
            yield mangled, form
    yield ours, _folded([_as_r_name(name) for name in short_names(counted)])


@lru_cache(maxsize=4)  # every column of a sheet is tried against the same names
def _forms(names: tuple[str, ...]) -> list[list[str]]:
    """The names whole, as bare file names, and as the part of a path that tells them apart."""
    return [_folded(form) for form in (names, [_stem(name) for name in names], short_names(names))]


def _parts(listed: Sequence[str], counted: Sequence[str]) -> _Keys:
    """Both lists, with the names of one cut down to the names of the other that they contain."""
    ours, theirs = _folded(listed, " "), _folded(counted, " ")
    for names in (ours, [_dotted(name) for name in ours]):
        yield names, _found_inside(theirs, set(names))
    yield _dashed(ours), _found_inside(_dashed(theirs), set(_dashed(ours)))
    yield _found_inside(ours, set(theirs)), theirs


def _found_inside(texts: list[str], names: set[str]) -> list[str]:
    """The name that each text contains, or "". In `read_count_wt1` the name is `wt1`, and the rest is its frame.

    A name counts only if most texts have the same frame, apart from its numbers (`GSM101_wt1_S7`). An accession
    or the name of a folder counts in any frame.
    """
    frames = _by_frame(texts, names)
    sizes = {frame: len(set(found.values())) for frame, found in frames.items()}
    usual = [frame for frame, size in sizes.items() if size >= max(2, min(len(names), len(texts)) / 2)]
    if not usual:
        return [""] * len(texts)
    best = max(usual, key=lambda frame: (_like_counts(frame), sizes[frame]))
    paired = set(frames[best].values())
    inside: dict[int, str] = {}
    for frame, found in frames.items():
        if _like_counts(frame) == _like_counts(best):  # so that a name found twice is refused
            inside |= {position: name for position, name in found.items() if name in paired}
    if any(frames[frame].keys() == frames[best].keys() and frames[frame] != frames[best] for frame in usual):
        return [""] * len(texts)  # ambiguous, as 1 and 2 are both in s1_2 and in s2_1
    inside |= frames[best]
    return [inside.get(position, "") for position in range(len(texts))]


def _by_frame(texts: list[str], names: set[str]) -> dict[str, dict[int, str]]:
    """The names found in the texts, grouped by their frame: the text with * for the name and 0 for numbers."""
    lengths = {len(name) for name in names} - {0}
    frames: dict[str, dict[int, str]] = defaultdict(dict)
    for position, text in enumerate(texts):
        cuts = {0, *(token.end() for token in _TOKEN.finditer(text))}
        for start, end in ((cut, cut + n) for cut in cuts for n in lengths if cut + n in cuts):
            if (name := text[start:end]) in names:
                frame = _SERIAL.sub("0", f"{text[:start]}*{text[end:]}")
                is_distinct = _ACCESSION.fullmatch(name) or f"/{name}/" in f"/{text}"
                frames["*" if is_distinct and not NORMALISED.search(frame) else frame][position] = name
    return frames


def _like_counts(frame: str) -> int:
    """A frame such as `*_count` is preferred to a plain one, and a plain one to `*_FPKM`."""
    if NORMALISED.search(frame):
        return -1
    return 1 if _COUNTED.search(frame) else 0


def _by_key(keys: list[str], taken: set[int]) -> dict[str, list[int]]:
    positions = defaultdict(list)
    for position, key in enumerate(keys):
        if key and position not in taken:
            positions[key].append(position)
    return positions


def _folded(names: Sequence[str], space: str = "") -> list[str]:
    return [space.join(normalize("NFKC", name).casefold().split()) for name in names]


def _bare(name: str) -> str:
    while suffix := _SUFFIX.search(name):
        name = name[: suffix.start()]
    return name


def _stem(name: str) -> str:
    return _bare(re.split(r"[/\\]", name)[-1])


def _dashed(names: list[str]) -> list[str]:
    """Seurat turns the underscores of a name into dashes."""
    return [name.replace("_", "-") for name in names]


def _dotted(name: str) -> str:
    return re.sub(r"[^\w.]", ".", name)


def _as_r_name(name: str) -> str:
    """What R's read.table makes of a column name: `1-a` becomes `X1.a`."""
    return _dotted(name if re.match(r"[^\W\d_]|\.(?!\d)", name) else f"X{name}")


def _without_r_serials(names: Sequence[str]) -> list[str]:
    """R calls CD4+ and CD4- `CD4.` and `CD4..1`. Without the .1, they are refused as ambiguous."""
    known = set(names)
    return [name[:-2] if name.endswith(".1") and name[:-2] in known else name for name in names]
