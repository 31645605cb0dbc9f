"""Work out the answers for one student's data, and mark what they hand in."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from voomkit import analyze, camera, treat
from voomkit.assignments.answers import QUESTIONS, Assignment, tidy
from voomkit.assignments.experiments import Experiment
from voomkit.errors import InputError

FDR = 0.05
# These two margins let other sound methods do somewhat worse than the weaker of the two analyses in `solve`.
_FRACTION_OF_HITS = 0.85
_EXTRA_FALSE = 0.05
_WORTHLESS = 0.4  # a list earns nothing if this fraction of it is false
_PLANTED = {"hits": "treatment", "wild_hits": "treatment", "interaction_hits": "interaction"}


@dataclass(frozen=True)
class Mark:
    points: float
    comment: str


def solve(assignment: Assignment, made: Experiment) -> tuple[str, dict[str, Any]]:
    """The gene that a question asks about, and what each answer is marked against.

    For a number, that is a list of the lowest accepted value, the best value and the highest accepted value.
    """
    results = [analyze(data, formula, assignment.contrasts) for data, formula in made.sound_analyses()]
    tables = {name: [result.tables[name] for result in results] for name in assignment.contrasts}
    last, contrast = list(assignment.contrasts.items())[-1]
    gene, log_fcs = _clear_gene(tables[last])
    reads = made.data.lib_size["S03"] / 1e6
    expected: dict[str, Any] = {
        "reads": [reads - 0.01, reads, reads + 0.01],
        "fault": made.fault,
        "culprit": made.culprit,
        "harm": "false hits" if made.fault == "lanes" else "missed genes",
        "fold": [2**value for value in log_fcs],
        "log_fc": log_fcs,
        "interaction_size": log_fcs,
    }
    expected |= {name: _standard(both, made.effects[_PLANTED[name]] != 0) for name, both in tables.items()}
    if "shrunk_log_fc" in assignment.points:
        table = tables[last][0]
        gene = (table["log_fc"] - table["shrunk_log_fc"]).abs().idxmax()
        expected["shrunk_log_fc"] = _within(table.at[gene, "shrunk_log_fc"], 0.15)
        wrong_signs = table["lfsr"][table["lfsr"] < 0.2].sum()
        expected["wrong_signs"] = _within(wrong_signs, max(1, 0.25 * wrong_signs))
        large = (treat(results[0].fit, contrast, lfc=1)["adj_p_value"] < FDR).sum()
        expected["large_hits"] = _within(large, 0.15 * large)
    if "sets" in assignment.points:
        is_hit = tables[last][0]["adj_p_value"] < FDR
        by_chance = is_hit.mean() * is_hit.index.isin(next(iter(made.sets.values()))).sum()
        expected["background"] = _within(len(is_hit), 0.05 * len(is_hit))
        expected["expected_hits"] = _within(by_chance, 0.05 * by_chance)
        changed = pd.Series({name: name in made.changed_sets for name in made.sets})
        tests = [camera(result.fit, made.sets, contrast) for result in results]
        expected["sets"] = _standard(tests, changed) | {"most_false": 0.25}  # allows two false sets in eight
    return gene, {name: expected.get(name) for name in assignment.points}


def _within(best: float, margin: float) -> list[float]:
    return [float(best - margin), float(best), float(best + margin)]


def _clear_gene(tables: list[pd.DataFrame]) -> tuple[str, list[float]]:
    """Choose a gene that any analysis finds, so that naming it is no hint. Give it and its accepted log_fc."""
    top = tables[0].head(30)
    gene = top["ave_expr"].idxmax()
    values = [float(table.at[gene, "log_fc"]) for table in tables]
    margin = max(0.15, (top.at[gene, "ci_high"] - top.at[gene, "ci_low"]) / 2)
    return gene, [min(values) - margin, values[0], max(values) + margin]


def _standard(tables: list[pd.DataFrame], changed: pd.Series) -> dict[str, Any]:
    """The truly changed genes, and the fewest true hits and highest fraction of false ones that get full marks."""
    lists = [changed[table.index[table["adj_p_value"] < FDR]] for table in tables]
    return {
        "changed": " ".join(changed.index[changed]),
        "fewest_true": int(_FRACTION_OF_HITS * min(hits.sum() for hits in lists)),
        "most_false": round(max(FDR, *(1 - hits.mean() for hits in lists)) + _EXTRA_FALSE, 2),
    }


def mark(
    assignment: Assignment, expected: dict[str, Any], answers: dict[str, Any], code: str
) -> dict[str, Mark]:
    marks: dict[str, Mark] = {}
    given: dict[str, Any] = {}
    for name, points in assignment.points.items():
        try:
            given[name] = tidy(name, answers[name], code)
        except (KeyError, InputError) as error:
            marks[name] = Mark(0, str(error) if name in answers else "Not answered.")
            continue
        question, answer, right = QUESTIONS[name], given[name], expected.get(name, "")
        match question.kind:
            case "number" if name == "false_hits":
                fraction, comment = _false_hits(answer, len(given.get("hits", ())))
            case "number":
                fraction, comment = _number(answer, right)
            case "choice":
                fraction, comment = answer == right, f"You chose {answer!r}. {question.choices[right]}"
            case "names":
                fraction, comment = _names(answer, right)
            case kind:
                fraction, comment = _list(answer, right, kind)
        if fraction < 1:
            comment = f"{comment} {question.reminder}".strip()
        elif question.kind not in ("genes", "sets"):
            comment = "Correct."
        marks[name] = Mark(int(10 * points * fraction) / 10, comment)
    return marks


def _list(listed: list[str], standard: dict[str, Any], kind: str) -> tuple[float, str]:
    """A list's mark is a score for its true hits times a score for its false ones. A sound analysis gets 1 for both."""
    changed = set(standard["changed"].split())
    true = len(changed.intersection(listed))
    false = (len(listed) - true) / max(len(listed), 1)
    power = min(1, true / max(standard["fewest_true"], 1)) ** 2
    purity = min(1, max(0, (_WORTHLESS - false) / (_WORTHLESS - standard["most_false"])))
    comment = (
        f"Of your {len(listed):,} {kind}, {true:,} truly changed and {len(listed) - true:,} ({false:.0%}) did not. "
        f"That is {true / len(changed):.0%} of the {len(changed):,} that changed."
    )
    if power < 1:
        comment += (
            f" A sound analysis finds {standard['fewest_true']:,} or more. Did you deal with any fault, test the "
            "contrast asked for, and select genes by the FDR alone?"
        )
    if purity < 1:
        comment += (
            f" In a sound analysis at most {standard['most_false']:.0%} are false. Did you use adjusted p-values, "
            "test the contrast asked for, and count each library once?"
        )
    return power * purity, comment


def _number(given: float, expected: list[float]) -> tuple[float, str]:
    low, best, high = expected
    comment = f"You gave {given:.4g}. It is {best:.3g}, and {low:.3g} to {high:.3g} is accepted."
    if low <= -given <= high:
        comment += " Your comparison is the wrong way round."
    return low <= given <= high, comment


def _false_hits(given: float, n_hits: int) -> tuple[float, str]:
    """Mark against the student's own list of hits, so that a mistake in that list costs points only once."""
    best = FDR * n_hits
    comment = f"You gave {given:.4g}. The FDR is a fraction of the list: {FDR:.0%} of your {n_hits:,} genes."
    return n_hits > 0 and abs(given - best) <= max(min(1, best), 0.15 * best), comment


def _names(given: list[str], expected: list[str]) -> tuple[float, str]:
    ours, theirs = ({name.lower() for name in names} for names in (expected, given))
    fraction = len(ours & theirs) / len(ours) if len(theirs) <= len(ours) else 0
    return fraction, f"It was {' and '.join(expected)}."
