"""The files of the capstone: a real study as it might be handed over, and a simulated one for each student."""

import shlex
import subprocess
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from voomkit import datasets
from voomkit.course.answers.quality import damaged
from voomkit.errors import InputError
from voomkit.inputs.counts import Counts
from voomkit.simulate.model import Simulation, baseline, binomial, generator, negative_binomial
from voomkit.simulate.planted import planted_changes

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


def handed_over(folder: str | Path = "") -> Path:
    """Write pasilla as two lanes a library, with two labels swapped. With no `folder`, a temporary one serves."""
    data = datasets.pasilla()
    sheet = data.samples.rename(index=_LIBRARIES).sort_index()
    sheet.loc[_SWAPPED, "condition"] = sheet.loc[_SWAPPED[::-1], "condition"].to_numpy()
    counts = data.counts.rename(columns=_LIBRARIES)[sheet.index].astype(int)
    first = pd.DataFrame(binomial(counts, 0.5), counts.index, counts.columns)
    lanes = {"a": first, "b": counts - first}  # read_counts would itself add up names that say "lane"
    table = pd.concat([part.add_suffix(lane) for lane, part in lanes.items()], axis=1)
    rows = pd.concat(sheet.assign(library=sheet.index).add_suffix(lane, axis=0) for lane in lanes)
    return _written(folder, "pasilla", table, rows.sort_index())


def project(seed: int, folder: str | Path = "") -> Path:
    """Write the counts and the sample sheet of `study(seed)`."""
    data = study(seed)[0].data
    return _written(folder, f"project-{seed}", data.counts.astype(int), data.samples)


def study(seed: int) -> tuple[Simulation, str]:
    """Twelve mice, half of which lack the gene Target, prepared on three days; and the accident that befell them."""
    rng = generator(seed)
    names = pd.Index([f"m{k + 1:02}" for k in range(12)], name="sample")
    day = np.repeat(np.arange(3), 4)
    knockout = np.concatenate([rng.permutation(4) < 2 for _ in range(3)])
    level, log_fc = rng.permutation(baseline(_GENES)), planted_changes(rng, _GENES, 0.1)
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
    truth = pd.DataFrame({"is_de": log_fc != 0, "log_fc": log_fc}, genes)
    data = Counts(pd.DataFrame(counts, genes, names), sheet)
    return Simulation(data, truth, "~ day + genotype", "genotype[knockout] - genotype[control]"), accident


def run(command: str, folder: Path) -> None:
    """Run a command that starts with `voomkit`, as a terminal in `folder` would, but on this Python."""
    program, *arguments = shlex.split(command) or [""]
    if program != "voomkit":
        raise InputError(f"The command must start with 'voomkit', not {program!r}.")
    done = subprocess.run(
        [sys.executable, "-m", "voomkit", *arguments], cwd=folder, capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise InputError(done.stderr.strip())


def _written(folder: str | Path, name: str, counts: pd.DataFrame, sheet: pd.DataFrame) -> Path:
    """A file that is there already stays, since the student may have edited it."""
    place = Path(folder or _temporary().name).expanduser() / name
    place.mkdir(parents=True, exist_ok=True)
    for file, table, separator in [("counts.tsv", counts, "\t"), ("samples.csv", sheet, ",")]:
        if not (place / file).exists():
            table.to_csv(place / file, sep=separator)
    return place


@cache
def _temporary() -> TemporaryDirectory:
    """It is deleted when Python exits."""
    return TemporaryDirectory(prefix="voomkit-capstone-")
