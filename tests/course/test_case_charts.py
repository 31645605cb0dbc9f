"""Time trends, and the charts and explorers of the two case studies."""

import re

import numpy as np
import pytest
from explorer_checks import frames, sweep

import voomkit as vk
from voomkit import explore, plots

DISEASE = "has disease[1] - has disease[0]"
DAY, TREND = "day no", "poly(`day no`, 2)"


@pytest.fixture(scope="module")
def timed(course):
    return vk.analyze(course, f"~ batch + {TREND}", {"trend": TREND}, filter=False)


@pytest.fixture(scope="module")
def table(cohort):
    return vk.analyze(cohort, "~ C(`has disease`)", {"d": DISEASE}, filter=False).tables["d"]


@pytest.mark.parametrize(
    "terms", [TREND, "I(`day no`) + I(`day no`**2)", "cr(`day no`, df=3)", "C(`day no`)"]
)
@pytest.mark.parametrize("others", ["batch", "0 + batch"])
def test_trends_are_the_fitted_values_averaged_over_batches(course, terms, others):
    fit = vk.lm_fit(vk.voom(course, f"~ {others} + {terms}"))
    expected = fit.fitted.T.groupby(course.samples[DAY]).mean().T
    assert np.allclose(vk.time_trends(fit, DAY), expected)
    assert (vk.peak_times(fit, DAY)[:100] == 2.5).mean() > 0.95


@pytest.mark.parametrize("formula", ["~ batch", "~ batch * I(`day no`)"])
def test_a_design_without_one_trend_is_refused(course, formula):
    with pytest.raises(vk.InputError, match="one trend"):
        vk.time_trends(vk.lm_fit(vk.voom(course, formula)), DAY)


def test_the_barcode_places_genes_by_rank_and_its_curve_averages_one(table):
    order = table.sort_values("t").index
    curve, _, bars = frames(plots.barcode(table, [order[0], order[499], order[-1]]))
    assert bars["x"].tolist() == pytest.approx([0.05, 49.95, 99.95])
    assert curve["y"].iloc[25] == 0
    assert np.allclose(frames(plots.barcode(table, order[::5]))[0]["y"], 1, atol=0.05)


def test_the_ma_plot_marks_each_set(table):
    marked = frames(plots.md_with_sets(table, {"a": ["gene1", "gene2"], "b": ["gene500", "absent"]}))[-1]
    groups = marked.set_index("gene")["group"].to_dict()
    assert groups == {"gene1": "a (2 genes)", "gene2": "a (2 genes)", "gene500": "b (1 gene)"}
    assert np.allclose(marked["y"], table.loc[marked["gene"], "log_fc"], atol=1e-3)


def test_set_charts_refuse_an_f_test(timed):
    with pytest.raises(vk.InputError, match="F-test"):
        plots.barcode(timed.tables["trend"], ["gene1"])


def test_peak_charts(timed):
    trends = vk.time_trends(timed.fit, DAY).loc[timed.tables["trend"].index]
    peaks = trends.idxmax(axis=1)
    assert frames(plots.peak_counts(peaks[:90], trends.columns))[0]["y"].tolist() == [0, 0, 90, 0, 0]
    lines = frames(plots.peak_trends(trends, top=3))[0]
    assert lines.loc[lines["panel"] == "Peak at 2.5", "gene"].unique().tolist() == trends.index[:3].tolist()
    assert (lines.groupby("gene")["y"].max() == 0).all()


def test_the_sample_size_explorer(cohort):
    explorer = explore.sample_size(vk.norm_lib_sizes(cohort), "has disease", ("1", "0"))
    small, large = (re.findall(r"(\d+)(?: moderated| ordinary|% of)", text) for text in sweep(explorer)["n"])
    assert int(small[0]) > int(small[1])
    assert int(small[2]) > int(large[2])
    assert int(large[0]) >= 100


def test_the_time_model_explorer(timed):
    explorer = explore.time_model(timed.data, DAY, "gene0", adjust="batch")
    assert explorer.readout.startswith(f"{(timed.tables['trend']['adj_p_value'] < 0.05).sum()} of 1,000")
    line, fullest = sweep(explorer)["df"]
    assert int(line.split()[0]) < 20
    assert "takes 4 df, and leaves 4" in fullest
    assert "takes 3 df, and leaves 5" in explorer.move(curve="natural spline", df=3)


def test_the_peak_explorer(timed):
    table = timed.tables["trend"]
    explorer = explore.peak_genes(timed.fit, table, DAY)
    sweep(explorer)
    assert f"Rank 2 is {table.index[1]}:" in explorer.move(peak=2.5, rank=2)
