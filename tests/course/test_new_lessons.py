"""The explorers, answers and offline fallbacks of lessons 3, 15, 17 and 18."""

import re

import nbformat
import numpy as np
import pandas as pd
import pytest
from explorer_checks import sweep
from lesson_checks import read

from voomkit import explore
from voomkit.report.kernel import execute
from voomkit.resources import NOTEBOOKS


def percentages(readout):
    """Those of a readout's list, such as "a 5%; b 7%", in order."""
    (line,) = [line for line in readout.splitlines() if ";" in line]
    return [int(number) for number in re.findall(r"(\d+)%", line)]


def test_normalisations_fail_in_the_order_that_lesson_3_gives():
    """With a thousand hits, an FDR of 5% has a standard error of 0.7 points."""
    explorer = explore.falling_genes()
    sweep(explorer)
    library_size, tmm, default, controls = percentages(explorer.move(fraction=0.3))
    assert library_size > tmm > 8 > max(default, controls)
    *_, default, controls = percentages(explorer.move(fraction=0.7))
    assert default > 8 > controls and "warns" in explorer.readout


def test_only_permuting_genes_is_fooled_by_correlation():
    """Among 400 sets, a rate of 5% has a standard error of 1.1 points."""
    explorer = explore.correlated_sets()
    independent, correlated = map(percentages, sweep(explorer)["rho"])
    assert max(*independent, *correlated[1:]) <= 8
    # The mean's SD grows by sqrt(1 + 39 x 0.3) = 3.56, and P(|z| > 1.96 / 3.56) is 58%.
    assert correlated[0] == pytest.approx(58, abs=8)


def test_the_error_is_least_at_the_true_prior_width():
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.normal(0, 0.5, 20_000))
    explorer = explore.prior_width(truth + rng.normal(0, 0.5, len(truth)), 0 * truth + 0.5, truth)
    sweep(explorer)
    errors = {tau: float(re.search(r"is ([\d.]+),", explorer.move(tau=tau))[1]) for tau in (0.3, 0.5, 0.7)}
    assert min(errors, key=errors.get) == 0.5
    assert errors[0.5] == pytest.approx(0.5 / np.sqrt(2), abs=0.006)  # the posterior SD


@pytest.mark.parametrize(("name", "notices"), [("15_repeats_and_imbalance", 2), ("18_pathways", 1)])
def test_runs_with_no_downloads_and_says_so(name, notices, tmp_path, monkeypatch):
    monkeypatch.delenv("VOOMKIT_DATA", raising=False)
    monkeypatch.setenv("VOOMKIT_OFFLINE", "1")
    monkeypatch.setenv("VOOMKIT_CACHE", str(tmp_path / "cache"))
    lesson = read(NOTEBOOKS / f"{name}.ipynb")
    (cell,) = [cell for cell in lesson.cells if "parameters" in cell.metadata.get("tags", [])]
    cell.source += "".join(f"\n{k} = {v!r}" for k, v in lesson.metadata.voomkit.test_parameters.items())
    nbformat.write(lesson, tmp_path / "lesson.ipynb")
    done = execute(tmp_path / "lesson.ipynb", cwd=tmp_path)
    printed = "".join(output.get("text", "") for cell in done.cells for output in cell.get("outputs", []))
    assert printed.count("could not be downloaded, so") == notices
