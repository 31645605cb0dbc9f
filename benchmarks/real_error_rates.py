"""The FDR on real counts: voomkit, limma, edgeR and DESeq2 on the same draws. The table of docs/validation.md.

    python benchmarks/real_error_rates.py [--draws 200] [--r-draws 20] [--cache FOLDER] [WORD ...]

A cell gives the FDR achieved at a nominal 5%, with its standard error, and the true hits. WORDs choose the
designs whose names hold one of them. R takes about an hour, so `--cache` keeps its p-values for another run.
"""

import argparse
import hashlib
import subprocess
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp

import numpy as np
import pandas as pd
from real_studies import INTERACTION, STUDIES, Study, log_cpm, outcome, tpm

import voomkit as vk
from voomkit.simulate import Simulation

FIRST_SEED = 1000  # the stricter test was developed on lower seeds


@cache
def r_process() -> subprocess.Popen:
    script = Path(__file__).with_suffix(".R")
    return subprocess.Popen(["Rscript", script], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def run_in_r(
    tool: str, values: pd.DataFrame, sheet: pd.DataFrame, design: np.ndarray, tested: int, kept: Path
):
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
