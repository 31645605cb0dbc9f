"""Small experiments for the tests of the report."""

import shutil
import subprocess
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from voomkit.report.run import analyse, read
from voomkit.report.settings import Settings


def write_experiment(folder, n_genes=400):
    """Twelve samples in three groups from four subjects, with symbols and gene sets. Returns the settings."""
    rng = np.random.default_rng(1)
    sheet = pd.DataFrame(
        {
            "group": list("abc") * 4,
            "subject": np.repeat(["p", "q", "r", "s"], 3),
            "age": rng.uniform(20, 70, 12).round(1),
        },
        pd.Index([f"s{j}" for j in range(1, 13)], name="sample"),
    )
    effects = np.outer(np.arange(n_genes) < 60, sheet["group"] == "b") * rng.choice([-1.5, 1.5], (n_genes, 1))
    subjects = rng.normal(0, 0.15, (n_genes, 4)).repeat(3, axis=1)
    noise = rng.normal(0, 0.2, (n_genes, 12)) * rng.lognormal(0, 0.3, (n_genes, 1))
    means = 2 ** (rng.uniform(4, 12, (n_genes, 1)) + effects + subjects + noise)
    means[-20:] = 1
    ids = pd.Index([f"g{i}" for i in range(n_genes)], name="gene_id")
    counts = pd.DataFrame(rng.poisson(means), ids, sheet.index)
    counts.insert(0, "symbol", ids.str.upper() + "X")
    folder.mkdir(parents=True, exist_ok=True)
    counts.to_csv(folder / "counts.tsv", sep="\t")
    sheet.to_csv(folder / "samples.csv")
    sets = {"raised": ids[effects[:, 1] > 0], "quiet": ids[100:130], "single": ids[200:201]}
    lines = ["\t".join([name, "", *genes]) + "\n" for name, genes in sets.items()]
    (folder / "sets.gmt").write_text("".join(lines), encoding="utf-8")
    return {
        "counts": str(folder / "counts.tsv"),
        "samples": str(folder / "samples.csv"),
        "design": "~ group",
        "contrasts": ["group[b] - group[a]"],
    }


def run_of(given):
    settings = Settings.of(given, Path.cwd())
    return analyse(settings, read(settings))


@cache
def _has_edger():
    command = ["Rscript", "-e", "stopifnot(nzchar(system.file(package = 'edgeR')))"]
    return bool(shutil.which("Rscript")) and subprocess.run(command, capture_output=True).returncode == 0


def require_edger():
    if not _has_edger():
        pytest.skip("no R with edgeR")


def read_table(path):
    return pd.read_csv(path, sep="\t", index_col=0, keep_default_na=False)


def contents(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


def open_report(page, path):
    page.goto(path.as_uri())
    settle(page)


def settle(page):
    page.wait_for_selector('body[aria-busy="false"]', timeout=180_000)
