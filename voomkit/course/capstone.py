"""The files of the capstone: a real study as it might be handed over, and a simulated one for each student."""

import shlex
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote

import numpy as np
import pandas as pd
from IPython.display import display

from voomkit import datasets
from voomkit.course.answers.quality import damaged
from voomkit.errors import InputError
from voomkit.simulate.model import Simulation, baseline, binomial, generator, negative_binomial, truth_of
from voomkit.simulate.planted import planted_changes

FOLDER = "capstone"
# JupyterLab would catch the click and open its own viewer, which hides the figures until the page is trusted.
_LINK = '<a href="{}" target="_blank" onclick="event.stopImmediatePropagation()">Open the report</a>'
_LIBRARIES = {
    "untreated1": "L1",
    "treated1": "L2",
    "untreated2": "L3",
    "treated2": "L4",
    "untreated3": "L5",
    "untreated4": "L6",
    "treated3": "L7",
}
_SWAPPED = ["L4", "L6"]
_GENES = 6000


def handed_over(folder: str | Path = FOLDER) -> Path:
    """Write the pasilla study with each library split into two lanes, and with two labels swapped."""
    data = datasets.pasilla()
    sheet = data.samples.rename(index=_LIBRARIES).sort_index()
    sheet.loc[_SWAPPED, "condition"] = sheet.loc[_SWAPPED[::-1], "condition"].to_numpy()
    counts = data.counts.rename(columns=_LIBRARIES)[sheet.index].astype(int)
    first = pd.DataFrame(binomial(counts, 0.5), counts.index, counts.columns)
    lanes = {"a": first, "b": counts - first}  # read_counts would itself add up names that say "lane"
    table = pd.concat([part.add_suffix(lane) for lane, part in lanes.items()], axis=1)
    rows = pd.concat(sheet.assign(library=sheet.index).add_suffix(lane, axis=0) for lane in lanes)
    return _written(folder, "pasilla", table, rows.sort_index())


def project(seed: int, folder: str | Path = FOLDER) -> Path:
    """Write the counts and the sample sheet of `study(seed)`."""
    data = study(seed)[0].data
    return _written(folder, f"project-{seed}", data.counts.astype(int), data.samples)


def study(seed: int) -> tuple[Simulation, str]:
    """Twelve mice prepared on three days, half of which lack the gene Target, and a sentence on what went wrong."""
    rng = generator(seed)
    names = pd.Index([f"m{k + 1:02}" for k in range(12)], name="sample")
    day = np.repeat(np.arange(3), 4)
    knockout = np.concatenate([rng.permutation(4) < 2 for _ in range(3)])
    level = rng.permutation(baseline(_GENES))
    log_fc = planted_changes(rng, _GENES, 0.1)
    level[0], log_fc[0] = 2e-4, -6
    effects = np.outer(log_fc, knockout) + rng.normal(0, 0.25, (_GENES, 3))[:, day]
    dispersions = rng.lognormal(np.log(0.03), 0.6, (_GENES, 1))
    counts = negative_binomial(np.outer(level, rng.uniform(4e6, 8e6, 12)) * 2**effects, dispersions, rng)
    on_one_day = day == rng.integers(3)
    a, b = (rng.choice(np.flatnonzero(on_one_day & (knockout == side))) for side in (True, False))
    if seed % 3 == 0:
        counts[:, [a, b]] = counts[:, [b, a]]
        accident = f"{names[a]} and {names[b]} were swapped."
    elif seed % 3 == 1:
        counts[:, a] = damaged(counts[:, a], rng)
        accident = f"{names[a]} was damaged."
    else:
        counts[:, b] = binomial(counts[:, b], 0.02, rng)
        accident = f"{names[b]} was sequenced to a fiftieth of its planned depth."
    genes = pd.Index(["Target", *(f"gene{k}" for k in range(1, _GENES))], name="gene_id")
    sheet = pd.DataFrame(index=names).assign(
        genotype=np.where(knockout, "knockout", "control"), day=np.array(["Mon", "Tue", "Wed"])[day]
    )
    made = Simulation.of(counts, sheet, truth_of(log_fc, genes))
    contrast = "genotype[knockout] - genotype[control]"
    return replace(made, formula="~ day + genotype", contrast=contrast), accident


def run(command: str, folder: Path) -> None:
    """Run a command that starts with `voomkit`, as a terminal in `folder` would, and link to its report."""
    program, *arguments = shlex.split(command) or [""]
    if program != "voomkit":
        raise InputError(f"The command must start with 'voomkit', not {program!r}.")
    before = _reports(folder)
    done = subprocess.run(
        [sys.executable, "-m", "voomkit", *arguments], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise InputError(done.stderr.strip())
    for report, _ in sorted(_reports(folder).items() - before.items()):
        page = report / "report.html"
        print(f"The report is {page.as_posix()}")
        if not page.is_absolute():  # JupyterLab can serve only what lies beside the notebook
            display({"text/html": _LINK.format(quote(page.as_posix()))}, raw=True)


def score(seed: int, folder: str | Path) -> None:
    """Print how the hits of each report in `folder` compare with the true changes of `study(seed)`."""
    true_sign = np.sign(study(seed)[0].truth["log_fc"])
    if not (reports := _reports(Path(folder))):
        print(f"There is no report in {Path(folder).as_posix()} yet. Write yours, and run this cell again.")
    for report in reports:
        decisions = pd.read_csv(report / "decisions.tsv", sep="\t", index_col=0).select_dtypes("integer")
        if not decisions.index.isin(true_sign.index).all():
            print(f"{report.as_posix()} is a report on other genes, so it cannot be scored.")
            continue
        for contrast, signs in decisions.items():
            agreement = (signs * true_sign)[signs.index[signs != 0]]
            right, wrong, false = ((agreement == value).sum() for value in (1, -1, 0))
            print(
                f"{report.as_posix()}, {contrast}: {len(agreement)} hits, where {(true_sign != 0).sum()} genes "
                f"truly changed.\n  {right} are true with the right sign, {wrong} are true with the wrong sign, "
                f"and {false} are false."
            )
            if wrong > right:
                print("  Most signs are wrong. Was your comparison knockout against control, or the reverse?")


def _reports(folder: Path) -> dict[Path, int]:
    """The reports at any depth in `folder`, each with the time at which it was written."""
    return {file.parent: file.stat().st_mtime_ns for file in sorted(folder.rglob("decisions.tsv"))}


def _written(folder: str | Path, name: str, counts: pd.DataFrame, sheet: pd.DataFrame) -> Path:
    """Write the two files of a study, but keep any that is there already: the student may have edited it."""
    place = Path(folder or FOLDER).expanduser() / name
    place.mkdir(parents=True, exist_ok=True)
    for file, table, separator in [("counts.tsv", counts, "\t"), ("samples.csv", sheet, ",")]:
        if not (place / file).exists():
            table.to_csv(place / file, sep=separator)
    return place
