"""The FDR on real counts: voomkit, limma, edgeR and DESeq2 on the same draws. The table of docs/validation.md.

    python benchmarks/real_error_rates.py [--draws 200] [--r-draws 20] [--source muscle] [--cache FOLDER] [WORD ...]

A cell gives the FDR achieved at a nominal 5%, with its standard error, and the true hits. WORDs choose the
designs whose names hold one of them, and `--source` draws the samples from another study. R takes about half an
hour, so `--cache` keeps its p-values for the next run; `--r-draws 0` does without it.
"""

import argparse
import hashlib
import subprocess
from collections import defaultdict
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from real_studies import INTERACTION, STUDIES, Study, log_cpm, outcome, source, tpm

import voomkit as vk
from voomkit.simulate import Simulation

FIRST_SEED = 1000  # the stricter test was developed on lower seeds


@cache
def r_process() -> subprocess.Popen:
    script = Path(__file__).with_suffix(".R")
    return subprocess.Popen(["Rscript", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def run_in_r(
    tool: str, values: pd.DataFrame, sheet: pd.DataFrame, design: np.ndarray, tested: int, kept: Path
) -> pd.Series:
    files = {
        "job.txt": f"{tool}\n{tested}\n",
        "values.csv": values.round(6).to_csv(),
        "samples.csv": sheet[["subject", "size"]].to_csv(),
        "design.csv": pd.DataFrame(design.round(9)).to_csv(),
    }
    result = kept / hashlib.sha256("".join(files.values()).encode()).hexdigest()
    if not result.exists():
        with TemporaryDirectory() as folder:
            for name, text in files.items():
                Path(folder, name).write_text(text)
            print(folder, file=r_process().stdin, flush=True)
            r_process().stdout.readline()
            result.write_text(Path(folder, "p.txt").read_text())
    return pd.Series(np.genfromtxt(result), values.index).fillna(1)  # DESeq2 gives outliers no p-value


def r_design(study: Study, sheet: pd.DataFrame, fixed_subjects: bool) -> tuple[np.ndarray, int]:
    """A design whose last columns are the ones to test, and their number."""
    if "x" in sheet:
        return np.column_stack([np.ones(len(sheet)), sheet["x"]]), 1
    groups = pd.get_dummies(sheet["group"]).to_numpy(float)[:, :0:-1]  # B comes last
    times = pd.get_dummies(sheet["time"]).to_numpy(float)[:, 1:] if "time" in sheet else groups[:, :0]
    if study.contrast == INTERACTION:
        base = pd.get_dummies(sheet["subject" if fixed_subjects else "group"]).to_numpy(float)[:, 1:]
        return np.column_stack([np.ones(len(sheet)), base, times, groups * times]), 1
    tested = groups.shape[1] if study.contrast == "group" else 1
    return np.column_stack([np.ones(len(sheet)), times, groups]), tested


def peers(study: Study, drawn: Simulation, kept: Path) -> dict[str, pd.Series]:
    """Each tool as its manual advises. edgeR and DESeq2 always get counts, and have no random effect."""
    data, options = drawn.data, study.options
    sheet = data.samples.assign(size=data.lib_size)
    counts = data.counts[vk.filter_by_expr(data, None if "x" in sheet else "group")].astype(int)
    values, tool = (
        counts,
        "block" if "block" in options else "weights" if "sample_weights" in options else "voom",
    )
    if options.get("values") == "tpm":
        values, tool = np.log2(tpm(data) + 1).loc[counts.index], "trend"
    elif "values" in options or "method" in options:
        values, tool = log_cpm(data).loc[counts.index], "trend"
    p = {"limma": run_in_r(tool, values, sheet, *r_design(study, sheet, tool != "block"), kept)}
    if tool == "block" and study.contrast != INTERACTION:  # a subject's libraries are summed
        counts = counts.T.groupby(sheet["subject"]).sum().T
        sheet = sheet.groupby("subject", as_index=False).agg({"group": "first", "size": "sum"})
    return p | {
        tool: run_in_r(tool, counts, sheet, *r_design(study, sheet, True), kept)
        for tool in ("edgeR", "DESeq2")
    }


def cell(outcomes: list[tuple[float, int]]) -> str:
    (fdr, hits), error = np.mean(outcomes, axis=0), np.std(outcomes, axis=0, ddof=1)[0] / len(outcomes) ** 0.5
    return f"{100 * fdr:.1f} ± {100 * error:.1f} / {hits:.{1 if hits < 10 else 0}f}"


def row(study: Study, draws: int, r_draws: int, kept: Path) -> dict[str, str]:
    """voomkit, and limma's test on the same fit, over all draws; then all four tools over the first few."""
    many: dict[str, list] = defaultdict(list)
    few: dict[str, list] = defaultdict(list)
    for draw in range(draws):
        drawn = study.draw(FIRST_SEED + draw)
        ours = study.analyze(drawn).results[""]
        many["voomkit"].append(outcome(ours.table["p_value"], drawn))
        if study.one_way:  # here the remedy lies in the normalisation
            ours = study.using(recentre=False).analyze(drawn).results[""]
        many["limma's method"].append(outcome(ours.plain["p_value"], drawn))
        if draw < r_draws:
            few["voomkit"].append(many["voomkit"][-1])
            for tool, p in peers(study, drawn, kept).items():
                few[tool].append(outcome(p, drawn))
    return {f"{tool}, {len(rows)} draws": cell(rows) for tool, rows in [*many.items(), *few.items()]}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("words", nargs="*", default=[""])
    parser.add_argument("--draws", type=int, default=200)
    parser.add_argument("--r-draws", type=int, default=20)
    parser.add_argument("--source", choices=["muscle", "bottomly"])
    parser.add_argument("--cache", type=Path)
    args = parser.parse_args()
    studies = {name: study for name, study in STUDIES.items() if any(word in name for word in args.words)}
    if args.source:
        studies = {
            name: replace(study, source=args.source)
            for name, study in studies.items()
            if study.source == "nigerian" and sum(study.sizes) <= len(source(args.source).samples)
        }
    with TemporaryDirectory() as folder:
        for number, (name, study) in enumerate(studies.items()):
            cells = row(study, args.draws, args.r_draws, args.cache or Path(folder))
            if not number:
                print(f"| Design | {' | '.join(cells)} |\n{'|---' * (len(cells) + 1)}|")
            print(f"| {name} | {' | '.join(cells.values())} |", flush=True)


if __name__ == "__main__":
    main()
