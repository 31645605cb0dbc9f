"""What `voomkit report` prints when it is given no comparison: what the files hold, and the next command."""

import re
from collections.abc import Sequence
from dataclasses import replace

import pandas as pd

from voomkit.analysis.guards import why_single_cells
from voomkit.errors import InputError, flag_words, listing, option, quoted, spelled_as_flags
from voomkit.inputs.counts import Counts, Expression
from voomkit.method.design.sheet import control_first, looks_like_control, varies_within
from voomkit.method.design.variables import amounts_in, levels_in
from voomkit.report.start.proposals import Choice, proposal, roles, sheet_from_names, write_sheet

_LOOKS_LIKE = {
    "treatment": "a condition",
    "combination": "other columns combined",
    "time": "a time or stage",
    "grouping": "groups",
    "batch": "a batch",
    "subject": "the subject",
    "replicate": "replicate numbers",
    "quantity": "a quantity",
    "label": "a label",
    "constant": "a constant",
}
_OFFERS = {
    "replicate": "If samples with the same {} come from one subject, add {}.",
    "grouping": "To allow for {}, add {}.",
    "quantity": "To allow for {}, add {}.",
}
_MOST_LEVELS_SHOWN = 6
_SAMPLE, _CELL_TYPE = re.compile(r"(?i)sample.?(id|name)?|orig.ident"), re.compile(r"(?i)cell.?type")


def overview(data: Expression, words: Sequence[str], apart: Sequence[str] = ()) -> str:
    """Describe the data, and end with the user's own arguments, `words`, completed into a command.

    If the data have no sample sheet, one is proposed from the samples' names and written to the current folder.
    Any sums of single cells keep apart the levels of the columns in `apart`.
    """
    samples, paragraphs = data.samples, [what_was_read(data)]

    def ending(advice: str, more: Sequence[str] = ()) -> str:
        return "\n\n".join([*paragraphs, advice, "  " + command_line([*words, *more])])

    if samples.columns.empty:
        samples = sheet_from_names(list(samples.index))
        path = write_sheet(samples)
        words = [*words, "--samples", path.name]
        if (samples["group"] == "").all():
            return ending(
                f"The samples' names ({listing(samples.index, 4)}) do not show their groups. Open {path}, which "
                "has been written with a row for each sample, and fill in the column 'group'. Then run:"
            )
        paragraphs.append(
            f"There is no sample sheet, so {path} has been written with groups guessed from the samples' names. "
            "Open it and check every row. If there are batches or subjects, add a column for each."
        )
    paragraphs.append(_aligned(columns_of(samples)))
    given = {word.partition("=")[0] for word in words}
    if given & {"--compare", "--contrast"}:
        return ending("If these are the groups that you meant, run:")
    if not (choice := proposal(samples)):
        return ending(
            "No column puts the samples into groups with replicates. Add a column to the sample sheet that gives "
            "each sample's group, such as control or treated, and run this again. If the sheet has such a column, "
            "add --compare with two of its groups:"
        )
    if sign := why_single_cells(data, samples[choice.column].factorize()[0]):
        advice = (
            f"These look like single cells: {sign}. Cells of one subject are not replicates, so add up each "
            "subject's cells of one type and condition first."
        )
        if columns := _columns_to_sum_by(choice, samples):
            advice += " If these columns name the subject, the condition and any cell type, run:"
            return ending(advice, flag_words("sum_by", list(dict.fromkeys([*columns, *apart]))))
        return ending(f"{advice} Add --sum-by with each column that names one of those three to:")
    if problem := choice.problem(samples):
        paragraphs.append(f"Column {choice.column!r} cannot be compared yet. {problem}")
        raise InputError("\n\n".join(paragraphs))
    unknown = list(samples.index.difference(levels_in(samples[choice.column]).index, sort=False))
    advice = _explanation(choice, samples, unknown)
    if given & {"--adjust", "--subject"}:  # the user's own take the place of those proposed
        choice = replace(choice, adjust=(), subject=None)
    advice = "\n".join([*choice.pairing(samples), advice])
    return ending(advice, arguments(choice, samples, unknown))


def what_was_read(data: Expression) -> str:
    text = f"Read {len(data.genes):,} genes in {len(data.samples):,} samples"
    if isinstance(data, Counts):
        text += f", with {data.lib_size.min():,.0f} to {data.lib_size.max():,.0f} reads in a sample"
    return "\n".join([f"{text}.", *data.notes])


def columns_of(samples: pd.DataFrame) -> pd.DataFrame:
    """Each column of the sheet, with what it seems to hold and its levels or range."""
    rows = []
    for name, role in roles(samples).items():
        values = levels_in(samples[name])
        shown = control_first(values)[:_MOST_LEVELS_SHOWN]
        sizes = [f"{level} ({(values == level).sum()})" for level in shown]
        if role == "quantity":
            numbers = amounts_in(values)
            sizes = [f"{values[numbers.idxmin()]} to {values[numbers.idxmax()]}"]
        elif (more := values.nunique() - _MOST_LEVELS_SHOWN) > 0:
            sizes.append(f"and {more:,} more")
        if missing := len(samples) - len(values):
            sizes.append(f"blank ({missing})")
        rows.append((name, _LOOKS_LIKE[role], ", ".join(sizes)))
    return pd.DataFrame(rows, columns=["Column", "Looks like", "Values (number of samples)"])


def arguments(choice: Choice, samples: pd.DataFrame, exclude: Sequence[str]) -> list[str]:
    """The command's arguments for a choice."""
    compare = choice.compare(samples)
    options = {"compare": compare, "adjust": choice.adjust, "subject": choice.subject, "exclude": exclude}
    return [word for name, value in options.items() if value for word in flag_words(name, value)]


def command_line(words: Sequence[str]) -> str:
    return " ".join(["voomkit report", *map(quoted, words)])


def _columns_to_sum_by(choice: Choice, samples: pd.DataFrame) -> list[str]:
    """The columns that seem to name the cells' sample, condition and type, or none if the first is not found."""
    found = {name: role for name, role in roles(samples).items() if role not in ("constant", "label")}
    units = [name for name in found if found[name] in ("subject", "replicate") or _SAMPLE.fullmatch(name)]
    others = [name for name in found if found[name] in ("treatment", "time") or _CELL_TYPE.fullmatch(name)]
    return [units[0], choice.column, *others] if units else []


@spelled_as_flags()
def _explanation(choice: Choice, samples: pd.DataFrame, unknown: list[str]) -> str:
    hints, used = {}, {choice.column, choice.within, choice.subject, *choice.adjust}
    codes = samples[choice.column].factorize()[0]
    for name, role in roles(samples).items():
        if name in used or (choice.subject and role in ("subject", "replicate")):
            continue
        # Small groups that lie within the compared ones cannot be adjusted for, and may be subjects.
        is_nested = samples[name].nunique() > len(set(codes)) and not varies_within(codes, samples[name])
        if role == "grouping" and is_nested and not choice.subject:
            role = "replicate"
        if role in ("subject", "replicate"):
            key, wider = "subject", replace(choice, subject=name)
        else:
            key, wider = "adjust", replace(choice, adjust=(*choice.adjust, name))
        if role in ("subject", "batch"):
            hints[name] = f"The command does not allow for {name!r}. {wider.problem(samples)}"
        elif role in _OFFERS and role not in hints and not wider.problem(samples):
            hints[role] = _OFFERS[role].format(name, option(key, name))
    lines = list(hints.values())
    if unknown:
        lines.append(f"The command leaves out {listing(unknown)}, for which {choice.column} is blank.")
    if choice.reference and not looks_like_control(choice.reference):
        lines.append(
            'Check the order, as no group is named like a control. The group after "vs" is the reference, so '
            "exchange the two names if it should be the other."
        )
    return "\n".join([*lines, f"{choice.direction} If that is your question, run:"])


def _aligned(table: pd.DataFrame) -> str:
    rows = [list(table.columns), *table.to_numpy().tolist()]
    widths = [max(map(len, column)) for column in zip(*rows)]
    return "\n".join("  " + "   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
