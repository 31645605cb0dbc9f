import json
from html import unescape

import altair as alt
import numpy as np
import pandas as pd
import pytest
import vl_convert
from explorer_checks import frames
from scipy import stats

import voomkit as vk
from voomkit import plots
from voomkit.plots.theme import spec_and_frames

AWKWARD = 'a.b[0] "c" \'d\' \\" </script> {e}'


def drawn(chart):
    return unescape(vl_convert.vegalite_to_svg(chart.to_dict()))


def small_table(**columns):
    values = {"log_fc": [2, -1, 0.1, np.nan], "ave_expr": [1.0, 2, 3, 4], "p_value": [0, 0.001, 0.5, np.nan]}
    return pd.DataFrame(values | {"adj_p_value": [0, 0.003, 0.5, np.nan]} | columns, list("abcd"))


def test_all_genes_are_drawn_with_no_global_set(table):
    spec = plots.volcano(table).to_dict()
    calls = pd.DataFrame(max(spec["datasets"].values(), key=len))["call"].value_counts()
    assert calls.to_dict() == {"up": 2582, "down": 2432, "not significant": 15926 - 2582 - 2432}  # from R
    assert (alt.theme.active, alt.data_transformers.active) == ("default", "default")
    with pytest.raises(alt.MaxRowsError):
        alt.Chart(table).mark_point().to_dict()


def test_volcano_and_md_place_each_gene():
    volcano, _, names, _ = frames(plots.volcano(small_table(symbol=["A", None, "", "D"])))
    assert volcano[["gene", "x", "call"]].to_numpy().tolist() == [
        ["c", 0.1, "not significant"],
        ["b", -1, "down"],
        ["A", 2, "up"],
    ]
    assert volcano["y"].tolist() == pytest.approx([0.301, 3, 307.653])
    assert names["name"].tolist() == ["A", "b"]
    assert frames(plots.md(small_table()))[0].loc["b", ["x", "y"]].tolist() == [2, -1]


def test_a_table_with_no_hits_is_drawn():
    assert "log2 fold change" in drawn(plots.volcano(small_table(adj_p_value=1.0)))


def test_an_f_test_has_an_md_plot_but_no_volcano():
    table = small_table().rename(columns={"log_fc": "f"})
    assert frames(plots.md(table))[0]["call"].tolist() == ["not significant", "significant", "significant"]
    with pytest.raises(vk.InputError, match="F-test"):
        plots.volcano(table)


def test_histogram_counts_both_ends_and_leaves_out_missing_values():
    bars, level = frames(plots.p_value_histogram([0, 0.1, 0.6, 1, 1, 1, np.nan], bins=2))
    assert bars["y"].tolist() == [2, 4]
    assert level["at"].tolist() == [3]


def test_gene_counts_shows_each_sample(filtered):
    (points,) = frames(plots.gene_counts(filtered, "TSPAN6", "dex", "cell"))
    assert points["count"].tolist()[:4] == [679, 448, 873, 408]  # as Bioconductor prints them
    assert np.allclose(points["log_cpm"], vk.cpm(filtered, log=True).loc["ENSG00000000003"])
    assert points["pair"].tolist() == filtered.samples["cell"].tolist()


def test_voom_trend_takes_a_fit_a_voom_or_a_trend(fit):
    for source in (fit, fit.voom, fit.voom.trend):
        points, curve = frames(plots.voom_trend(source))
        assert len(points) == 15926 and curve.equals(fit.voom.trend.curve)


def test_the_trend_of_a_fit_without_voom(filtered):
    fit = vk.lm_fit(vk.cpm(filtered, log=True), vk.model_matrix("~ dex", filtered.samples))
    points, curve = frames(plots.voom_trend(fit))
    np.testing.assert_allclose(points["y"], fit.sigma**0.5, atol=5e-4)
    assert curve["y"].iloc[0] > curve["y"].iloc[-1]
    moderated = vk.ebayes(fit, trend=True)
    curve = frames(plots.voom_trend(moderated))[1]
    np.testing.assert_allclose(curve["y"] ** 4, moderated.s2_prior[curve.index])


def test_users_text_stays_text(filtered):
    data = filtered.subset(genes=filtered.counts.index[:50])
    level = data.samples["dex"] + AWKWARD[:12]
    data = data.replace(samples=pd.DataFrame({AWKWARD: level, "x.y": data.samples["cell"]}))
    svg = drawn(plots.gene_counts(data, "TSPAN6", AWKWARD, "x.y"))
    assert f">{AWKWARD}<" in svg and f">{level.iloc[0]}<" in svg and ">N61311<" in svg
    assert AWKWARD[:15] in drawn(plots.volcano(small_table(symbol=AWKWARD), title=AWKWARD))


def test_charts_are_strict_json_and_compose_after_theming():
    frame = pd.DataFrame({"x": [1, np.nan, np.inf], "name": pd.Categorical(["a", None, "c"])})
    chart = plots.themed(alt.Chart(frame, width=100).mark_point().encode(x="x:Q"))
    whole = plots.above(plots.beside(plots.overlay(chart, plots.rule(x=2)), chart), chart)
    spec = json.loads(json.dumps(whole.to_dict(), allow_nan=False))
    assert list(spec["datasets"].values()) == [
        [{"x": 1, "name": "a"}, {"x": None, "name": None}, {"x": None, "name": "c"}],
        [{"at": 2}],
    ]
    assert chart.width == 100 and spec["vconcat"][0]["hconcat"][0]["width"] == 340


def test_the_quick_specification_draws_the_same_picture(table):
    chart = plots.beside(plots.md(table.head(50)), plots.p_value_histogram(table))
    spec, data = spec_and_frames(chart)
    spec["datasets"] = {name: frame.to_dict("records") for name, frame in data.items()}
    assert vl_convert.vegalite_to_png(spec) == vl_convert.vegalite_to_png(chart.to_dict())


def test_the_posterior_curve_is_bayes_rule(fit):
    curves = frames(plots.prior_to_posterior(fit, "CACNB2"))[0].pivot(index="x", columns="group", values="y")
    variance, s2 = curves.index.to_numpy(), fit.sigma["ENSG00000165995"] ** 2
    prior = stats.invgamma.pdf(variance, fit.df_prior / 2, scale=fit.df_prior * fit.s2_prior / 2) * variance
    assert np.allclose(curves["prior: all genes"], prior * np.log(10))
    product = prior * stats.gamma.pdf(s2, 3 / 2, scale=2 * variance / 3)
    assert np.allclose(
        curves["posterior: both"], product / np.trapezoid(product, np.log10(variance)), atol=1e-4
    )


def test_false_genes_are_counted_down_each_ranking():
    is_de = pd.Series([True, False, False, True], list("abcd"))
    t = pd.DataFrame({"good": [9, 2, 1, -8], "bad": [1, -9, 8, 2]}, is_de.index)
    assert frames(plots.false_in_top(t, is_de, 3))[0]["y"].tolist() == [0, 0, 1, 1, 2, 2]
    assert frames(plots.top_ranked(t["bad"], is_de, 3))[0]["y"].tolist() == [9, 8, 2]


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda data: plots.gene_counts(data, "CACNB22", "dex"), "did you mean 'CACNB2'"),
        (lambda data: plots.gene_counts(data, "CACNB2", "Dex"), "did you mean 'dex'"),
        (lambda data: plots.volcano(small_table(), fdr=5), "write 5% as 0.05"),
        (lambda data: plots.md(data.counts), "no column 'p_value'"),
        (lambda data: plots.p_value_histogram([0.1, 3]), "between 0 and 1"),
        (lambda data: plots.voom_trend(data), "no voom trend"),
        (lambda data: plots.find_gene(small_table(symbol="A"), "A"), "give one of these ids"),
    ],
)
def test_bad_input_is_named(filtered, draw, message):
    with pytest.raises(vk.InputError, match=message):
        draw(filtered)
