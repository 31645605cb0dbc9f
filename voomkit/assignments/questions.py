"""The assignments, and their questions."""

from dataclasses import dataclass
from typing import Literal

FDR = 0.05


@dataclass(frozen=True)
class Question:
    """`text` is Markdown, where {gene} and {code} are filled in for each student. `form` describes an answer."""

    title: str
    kind: Literal["number", "genes", "sets", "choice", "names"]
    text: str
    form: str
    choices: tuple[str, ...] = ()


@dataclass(frozen=True)
class Assignment:
    """`points` lists the questions in order. `contrasts` has a contrast for each one that asks for genes."""

    title: str
    lessons: str
    dataset: str
    factors: dict[str, tuple[str, str]]
    faults: tuple[str, ...]
    contrasts: dict[str, str]
    points: dict[str, int]
    story: str
    guide: str


_GENE_LIST = 'gene ids, such as table.index[table["adj_p_value"] < 0.05]'

QUESTIONS = {
    "reads": Question(
        "Depth",
        "number",
        "How many reads does the column S03 hold, in millions? Count every gene, before any filter.",
        "a number, to two decimal places or more",
    ),
    "fault": Question(
        "The fault",
        "choice",
        "Exactly one of these is true of your data. Which?\n\n"
        '- `"swap"`: two samples have each other\'s labels. Leave them out, or correct the labels.\n'
        '- `"batch"`: `day` or `machine` shifts many genes.\n'
        '- `"lanes"`: columns that share a `tube`, or a `barcode`, are one library that was sequenced twice.',
        '"swap", "batch" or "lanes"',
        ("swap", "batch", "lanes"),
    ),
    "culprit": Question(
        "Where it is",
        "names",
        "For a swap, name the two samples. For a batch or lanes, name the one column of the sheet that records it.",
        'two samples, as ["S01", "S02"], or one column, as "day"',
    ),
    "harm": Question(
        "What it would cost",
        "choice",
        "Suppose that you took the sheet at its word and fitted `~ treatment` to all twelve columns. What would be "
        "the main harm to your list of genes? To try it, `separate_libraries=True` gets past any refusal.\n\n"
        '- `"false hits"`: the noise would look too small, so many unchanged genes would be listed.\n'
        '- `"missed genes"`: the noise would look too large, so many changed genes would be left out.',
        '"false hits" or "missed genes"',
        ("false hits", "missed genes"),
    ),
    "hits": Question(
        "The genes that respond",
        "genes",
        "Deal with any fault, and list the genes that the drug changes, up or down and by any amount, at a false "
        "discovery rate of 5%.",
        _GENE_LIST,
    ),
    "false_hits": Question(
        "How many are wrong",
        "number",
        "About how many of the genes in your list should you expect to be false, at most?",
        "a number of genes",
    ),
    "fold": Question(
        "One gene's change",
        "number",
        "With the drug, the gene `{gene}` is at how many times its level in the controls? "
        "A doubling is 2, and a halving is 0.5.",
        "a ratio, not a log",
    ),
    "log_fc": Question(
        "One gene's change",
        "number",
        "With the fault dealt with, what is the log2 fold change of `{gene}`, drug over control?",
        "a number, negative for a fall",
    ),
    "wild_hits": Question(
        "The response of the wild type",
        "genes",
        "Deal with the fault, and list the genes that the drug changes **in wild-type cells**, by any amount, at a "
        "false discovery rate of 5%.",
        _GENE_LIST,
    ),
    "interaction_hits": Question(
        "Where the mutant responds differently",
        "genes",
        "List the genes whose response to the drug differs between mutant and wild-type cells, by any amount, at a "
        "false discovery rate of 5%.",
        _GENE_LIST,
    ),
    "interaction_size": Question(
        "One gene's two responses",
        "number",
        "For `{gene}`, what is the drug's log2 fold change in the mutant, minus that in the wild type?",
        "a number, which may be negative",
    ),
    "shrunk_log_fc": Question(
        "The size to expect next time",
        "number",
        "If the experiment were repeated, what log2 fold change, drug over control, should you expect for `{gene}`?",
        "a number, negative for a fall",
    ),
    "wrong_signs": Question(
        "How many signs are wrong",
        "number",
        "Take the genes whose local false sign rate is below 0.2. For about how many of them should you expect the "
        "reported direction to be wrong? A gene that does not change at all counts as wrong.",
        "a number of genes",
    ),
    "large_hits": Question(
        "More than twofold",
        "number",
        "For how many genes is there evidence, at a false discovery rate of 5%, that the true change is more than "
        "twofold, up or down?",
        "a number of genes",
    ),
    "background": Question(
        "The background",
        "number",
        "How many genes belong in the background when you test your list for over-representation?",
        "a number of genes",
    ),
    "expected_hits": Question(
        "What chance would give",
        "number",
        "If the set `{code}_set01` had nothing to do with the drug, how many of its genes would you expect in your "
        "list? Use the right background, for the set too.",
        "a number, to one decimal place or more",
    ),
    "sets": Question(
        "The sets that respond",
        "sets",
        "List the sets whose genes respond to the drug more than the other genes do, at a false discovery rate of 5%.",
        'names of sets, such as sets.index[sets["adj_p_value"] < 0.05]',
    ),
}

_TREATMENT = {"treatment": ("control", "drug")}
_DRUG = "treatment[drug] - treatment[control]"
_WILD, _MUTANT = (
    f"genotype[{genotype}]:treatment[drug] - genotype[{genotype}]:treatment[control]"
    for genotype in ("wild", "mutant")
)
_FIT = f'Fit with the default settings: `result = vk.analyze(data, "~ treatment", {{"drug": "{_DRUG}"}})`.'

ASSIGNMENTS = {
    "first": Assignment(
        "A first analysis",
        "lesson 1",
        "pasilla",
        _TREATMENT,
        ("batch", "lanes"),
        {"hits": _DRUG},
        {"reads": 10, "fault": 10, "culprit": 10, "hits": 45, "false_hits": 10, "fold": 15},
        "Cultures of fly cells were given a drug, or left as controls. Which genes does the drug change?",
        f"""\
1. Look first: `plots.mds(data, by="treatment", shape="day")` maps the samples. Try each column of the sheet.
2. Fit: `result = vk.analyze(data, "~ treatment", {{"drug": "{_DRUG}"}})`.
   If it stops, read its message, under the traceback. If it does not, read `vk.findings(result)`.
3. Mend the fault, and fit again. A batch goes in the formula, as in `"~ day + treatment"`. Lanes are added up, as in
   `data.sum_by("tube")`. Swapped samples are left out, with `data.subset(samples=names_to_keep)`.
4. `table = result.tables["drug"]` has a row for each gene, with its `log_fc` (log2) and `adj_p_value`.""",
    ),
    "diagnosis": Assignment(
        "A diagnosis",
        "lessons 1 to 5 and 13",
        "airway",
        _TREATMENT,
        ("swap", "batch", "lanes"),
        {"hits": _DRUG},
        {"fault": 15, "culprit": 15, "harm": 10, "hits": 45, "log_fc": 15},
        "Human cells were given a drug, or left as controls. A colleague does not believe the first results, and "
        "asks you to find out what went wrong and to rescue the experiment.",
        "`plots.mds`, `plots.sample_distances` and `vk.findings` give evidence. `data.subset`, `data.sum_by`, "
        "`data.replace` and the formula of `vk.analyze` give remedies. Put `?` after a name for its help.",
    ),
    "interaction": Assignment(
        "A design with an interaction",
        "lessons 1 to 5, 12 and 13",
        "airway",
        {"genotype": ("wild", "mutant"), **_TREATMENT},
        ("swap", "batch", "lanes"),
        {"wild_hits": _WILD, "interaction_hits": f"({_MUTANT}) - ({_WILD})"},
        {"fault": 10, "culprit": 10, "wild_hits": 25, "interaction_hits": 40, "interaction_size": 15},
        "Wild-type and mutant human cells were each given a drug, or left as controls. Does the mutation change how "
        "the cells respond?",
        "`plots.mds` and `vk.findings` help to find the fault, and `data.subset`, `data.sum_by` or the formula of "
        "`vk.analyze` to mend it. In a contrast, `genotype[wild]:treatment[drug]` is one group's mean.",
    ),
    "effects": Assignment(
        "How large are the changes?",
        "lessons 1 to 5 and 17",
        "airway",
        _TREATMENT,
        ("none",),
        {"hits": _DRUG},
        {"hits": 25, "shrunk_log_fc": 25, "wrong_signs": 25, "large_hits": 25},
        "Human cells were given a drug, or left as controls. How large are the changes, and how sure are they?",
        f"{_FIT} Its table has the columns `shrunk_log_fc` and `lfsr`, and `vk.treat` takes `result.fit`.",
    ),
    "pathways": Assignment(
        "What does the list mean?",
        "lessons 1 to 5 and 18",
        "airway",
        _TREATMENT,
        ("none",),
        {"hits": _DRUG},
        {"hits": 25, "background": 15, "expected_hits": 25, "sets": 35},
        "Human cells were given a drug, or left as controls. Which of the gene sets in `sets.gmt` respond?",
        f'{_FIT} `vk.enrich` and `vk.camera` test sets, and take the file\'s name, `"sets.gmt"`.',
    ),
}
