"""What the sample sheet, or failing that the samples' names, suggests that the study compares."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, count
from os.path import commonprefix
from pathlib import Path

import pandas as pd

from voomkit import model_matrix
from voomkit.errors import InputError, listing
from voomkit.method.design.sheet import (
    amounts,
    control_first,
    looks_like_control,
    name_suggests,
    names_subjects,
    varies_within,
)
from voomkit.method.design.variables import amounts_in, levels_in, matching
from voomkit.method.design.words import translate

# Parts of a sample's name that say nothing of its group: an accession, a sequencer's number, a suffix.
_NOT_GROUP = re.compile(r"\b[A-Z]{3}\d{5,}|_S\d+(_L\d+)?$|(\.sorted)?\.[bs]am$")
# The ways that names number their replicates, from the surest: KO.rep2, KO_2 or KO2, KO_b, and P2_KO.
_REPLICATE = [
    r"rep(?:licate)?[\W_]?\d+",
    r"(?:(?<=[\W_])[a-z])?\d+$",
    r"(?<=[\W_\d])[a-z]$",
    r"^[a-z]*\d+(?!\d|[\W_]?[a-e]$)",  # in P2_b, either part may be the replicate
]
# A word and a number that may count subjects, which a zero, a decimal and a number with a unit do not.
_COUNTED = re.compile(r"(?i)(?<![a-z\d])(?<!\d\.)([a-z]*)[\s_-]?0*[1-9]\d*(?![a-z\d]|\.\d)")
_GROUPS = ("treatment", "time", "grouping")
_MOST_FACTORS = 6  # columns, those with the fewest levels, that are tried as the factors of an experiment
# A column with such a name is compared within each genotype, and not the other way round.
_APPLIED = re.compile("(?i)treat|drug|stim|infect|diet")


@dataclass(frozen=True)
class Choice:
    """A comparison as the form's menus hold it. `level` may be "each", and a numeric column has no levels."""

    column: str
    level: str | None = None
    reference: str | None = None
    within: str | None = None
    adjust: tuple[str, ...] = ()
    subject: str | None = None

    def compare(self, samples: pd.DataFrame) -> list[str]:
        """The comparisons in words. The column is named only where its levels do not identify it."""
        says_all = self.level == "each" and not matching("all", levels_in(samples[self.column]))
        effect = f"{'all' if says_all else self.level} vs {self.reference}" if self.level else self.column
        try:
            translate(samples.dropna(subset=self.column), effect)
        except InputError:
            effect = f"{self.column}: {effect if self.level else 'slope'}"
        if self.within:
            return [f"{effect} in each {self.within}", f"{effect} differs by {self.within}"]
        return [effect]

    def problem(self, samples: pd.DataFrame) -> str | None:
        """Why this cannot be fitted to the samples that have a value in the compared column, if it cannot."""
        samples = samples.loc[levels_in(samples[self.column]).index]
        try:
            words = translate(samples, self.compare(samples), self.adjust, self.subject)
        except InputError as error:
            return str(error)
        is_replicated = model_matrix(words.formula, samples).df_residual > (2 if words.block else 0)
        return None if is_replicated else "There are too few replicates."

    def pairing(self, samples: pd.DataFrame) -> list[str]:
        """A caution, if a subject is in several groups: patients numbered 1 to 5 in each look just like pairs."""
        if not self.subject:
            return []
        columns = [self.column, *filter(None, [self.within]), *self.adjust]
        for subject, own in samples[columns].groupby(levels_in(samples[self.subject]), sort=False):
            levels = {name: list(levels_in(own[name]).unique()) for name in columns}
            if spans := [f"{name} {listing(each, 3)}" for name, each in levels.items() if len(each) > 1]:
                return [
                    f"This takes {self.subject} {subject} for one and the same subject in {', and in '.join(spans)}. "
                    "If different subjects share that label, give each its own in the sample sheet first."
                ]
        return []

    @property
    def direction(self) -> str:
        if not self.level:
            return f"A positive fold change will mean that expression rises with {self.column}."
        level = "each other group" if self.level == "each" else self.level
        text = f"A positive fold change will mean higher in {level} than in {self.reference}."
        if self.within:
            return f'{text} For "differs by", it will mean a more positive effect in the first-named {self.within}.'
        return text


def roles(samples: pd.DataFrame) -> dict[str, str]:
    """What each column seems to hold. Those most likely to be compared come first."""
    found = {str(name): _role(str(name), levels_in(values)) for name, values in samples.items()}
    sizes = samples.nunique()
    grouped = sorted((name for name in found if found[name] in _GROUPS), key=lambda name: -sizes[name])
    for name in grouped:
        coarser = [other for other in grouped if sizes[other] < sizes[name]]
        parts = [each for each in coarser if not varies_within(samples[each].factorize()[0], samples[name])]
        others = [other for other in grouped if other != name and found[other] in _GROUPS]
        if len(parts) > 1 and len(samples[parts].drop_duplicates()) == sizes[name]:
            found[name] = "combination"
        elif found[name] == "grouping" and _is_pairing(samples, sizes, name, others):
            found[name] = "subject"
    order = [*_GROUPS, "quantity", "subject"]
    ranks = {name: order.index(role) if role in order else len(order) for name, role in found.items()}
    return {name: found[name] for name in sorted(found, key=lambda n: (ranks[n], not _APPLIED.search(n)))}


def _is_pairing(samples: pd.DataFrame, sizes: pd.Series, name: str, others: list[str]) -> bool:
    """Whether each level has one sample in nearly every group of one or two other columns."""
    return sizes[name] > 2 and any(
        sizes[[name, *groups]].prod() <= len(samples) * 4 / 3
        and not samples.duplicated([name, *groups]).any()
        for groups in [*combinations(others, 1), *combinations(others[-_MOST_FACTORS:], 2)]
    )


def _role(name: str, values: pd.Series) -> str:
    kind, levels = name_suggests(name), set(values)
    if len(levels) < 2:
        return "constant"
    is_surely_subject = names_subjects(name) and len(levels) > 2
    if kind == "subject" and len(levels) < values.value_counts().max() and not is_surely_subject:
        kind = None  # these are a few large groups, such as cell lines
    if kind in ("batch", "subject", "replicate") and not values.is_unique:
        return kind
    is_named_amount = kind == "quantity" and amounts_in(values).notna().all()
    if is_named_amount or (amounts(values) is not None and kind not in ("subject", "replicate")):
        return "quantity"
    if values.is_unique:
        return "label"
    if all(re.match("(?i)paired|single", level) for level in levels):
        return "batch"
    if kind != "time" and any(map(looks_like_control, levels)):
        return "treatment"
    return kind if kind in ("treatment", "time") else "grouping"


def first_choice(samples: pd.DataFrame, column: str) -> Choice:
    """Every level of a column against the one that is most like a control, or the slope of a quantity."""
    listed = levels_in(samples[column])
    if _role(column, listed) == "quantity":
        return Choice(column)
    reference, *others = control_first(listed)
    if not looks_like_control(reference) and not re.search(r"\d", reference):  # sheets tend to start with it
        reference, *others = listed.unique()
    return Choice(column, others[0] if len(others) == 1 else "each", reference)


def proposal(samples: pd.DataFrame) -> Choice | None:
    """The likeliest comparison, with as many of the other columns as can be fitted beside it."""
    found = roles(samples)
    column = next((name for name, role in found.items() if role in (*_GROUPS, "quantity")), None)
    if column is None:
        return None
    choice = first_choice(samples, column)
    for name in sorted(found, key=lambda name: found[name] != "subject"):
        if name != column:
            wider = _with_column(choice, name, found[name], samples)
            choice = next((each for each in wider if not each.problem(samples)), choice)
    return choice


def _with_column(choice: Choice, name: str, role: str, samples: pd.DataFrame) -> Iterator[Choice]:
    """The ways to add a column to a choice, the better one first."""
    if role == "subject" and not choice.subject:
        yield replace(choice, subject=name)
    # A grouping was part of the experiment's design if every combination has as many samples. Any other may be a
    # trait or an outcome, and only the user knows whether to adjust for it.
    is_balanced = role == "grouping" and samples.value_counts([choice.column, name]).nunique() == 1
    is_factor = role in ("treatment", "time") or is_balanced
    is_sex = name.casefold() in ("sex", "gender")
    if is_factor and not is_sex and not choice.within:
        yield replace(choice, within=name)
    if is_factor or is_sex or role == "batch":
        yield replace(choice, adjust=(*choice.adjust, name))


def sheet_from_names(names: Sequence[str]) -> pd.DataFrame:
    """A sample sheet with the groups that names such as ctl_1 and KO.rep2 suggest, or with blank groups."""
    stems = pd.Series(list(map(str, names)), pd.Index(names, name="sample"))
    folder = re.findall(r"^(?:.*\w[/\\])?", commonprefix(list(stems)))[0]
    stems = stems.map(lambda name: _NOT_GROUP.sub("", name.removeprefix(folder)))
    for pattern in _REPLICATE:
        groups = stems.str.replace(rf"[\s._-]?(?:{pattern})", "", regex=True, case=False).str.strip(" ._")
        groups = groups.groupby(groups.str.casefold()).transform("first")
        replicates = stems.str.extract(f"(?i)({pattern})")[0].fillna("")
        # Taking WT1 and KO1 for the replicates of WT1_pre and KO1_pre would merge the genotypes.
        labels = replicates.str.casefold().str.extract(r"([a-z]+)\d")[0]
        is_merged = labels.groupby(groups).nunique().max() > 1
        if 1 < groups.nunique() <= len(names) * 2 / 3 and all(groups) and not is_merged:
            # Each word of the names is a column, if all their combinations occur, as in WT_drug and KO_drug.
            words = groups.str.split(r"[\s_]+|[./-](?=[A-Za-z])", expand=True)
            is_crossed = words.notna().all(axis=None) and words.nunique().prod() == groups.nunique()
            sheet = words.loc[:, words.nunique() > 1] if is_crossed else groups.to_frame()
            sheet.columns = ["group", *(f"group{k + 1}" for k in range(1, sheet.shape[1]))]
            if not _may_be_subjects(groups) and set(map(name_suggests, sheet["group"])) != {"subject"}:
                return sheet.assign(replicate=replicates)
    return pd.DataFrame({"group": ""}, stems.index)


def _may_be_subjects(groups: pd.Series) -> bool:
    """Whether each group differs from another only by a count, as P1 and P2 do, but not day1 and day2."""

    def uncounted(match: re.Match) -> str:
        return match[0] if name_suggests(match[1]) in ("time", "quantity") else match[1]

    return pd.Series([_COUNTED.sub(uncounted, group) for group in set(groups)]).duplicated(keep=False).all()


def write_sheet(sheet: pd.DataFrame) -> Path:
    """Write samples.csv. A space, which the reader ignores, keeps a spreadsheet from running a name like =A1."""
    text = sheet.reset_index().replace(r"^(?=[=+@-])", " ", regex=True).to_csv(index=False)
    return write_new(Path("samples.csv"), text.encode("utf-8-sig"))


def write_new(path: Path, content: bytes) -> Path:
    """Write a file without replacing another: under a name such as 2_samples.csv, if its own is taken."""
    paths = (path.with_name(f"{number}_{path.name}") if number > 1 else path for number in count(1))
    path = next(p for p in paths if not p.exists() or (p.is_file() and p.read_bytes() == content))
    if not path.exists():
        with path.open("xb") as file:
            file.write(content)
    return path
