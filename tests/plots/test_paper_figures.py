import itertools

import numpy as np
import pandas as pd
import pytest
import vl_convert
from explorer_checks import frames
from PIL import Image, ImageFont
from scipy import stats

import voomkit as vk
from voomkit import plots
from voomkit.method.steps.mds import pca


def text_boxes(item, names):
    """The box of each of these names as Vega lays it out, measured in a real font."""
    if item.get("text") in names and "baseline" in item:
        width = ImageFont.load_default(item["fontSize"]).getlength(item["text"])
        left = item["x"] - width * {"left": 0, "center": 0.5, "right": 1}[item["align"]]
        yield left, left + width, item["y"] - 6.5, item["y"] + 6.5
    for part in item.get("items", []):
        yield from text_boxes(part, names)


@pytest.mark.parametrize(("n", "width"), [(15, 300), (15, 560), (40, 560)])
def test_chosen_genes_are_all_named_and_no_names_collide(table, n, width):
    top = table.dropna(subset="symbol").head(n)
    chart = plots.volcano(table.head(2000), labels=[*top["symbol"][:5], *top.index[5:]]).properties(
        width=width
    )
    scene = vl_convert.vegalite_to_scenegraph(chart.to_dict())["scenegraph"]
    boxes = list(text_boxes(scene, {*top["symbol"]}))
    assert len(boxes) == n
    assert all(left >= 0 and right <= width and top >= 0 and low <= 320 for left, right, top, low in boxes)
    for a, b in itertools.combinations(boxes, 2):
        assert a[1] <= b[0] or b[1] <= a[0] or a[3] <= b[2] or b[3] <= a[2]


def test_the_heatmap_has_z_scores_with_like_genes_and_samples_together(fit, table):
    top = table.head(30)
    chart = plots.gene_heatmap(fit, [*top.index, "nosuchgene"], by=["dex", "cell"])
    cells = frames(chart)[0]
    z = cells.pivot(index="row", columns="column", values="value").loc[top["symbol"], fit.values.columns]
    np.testing.assert_allclose(z, stats.zscore(fit.values.loc[top.index], axis=1, ddof=1), atol=0.0051)
    treatments = fit.design.samples["dex"][cells["column"].unique()]
    signs = top.set_index("symbol")["log_fc"][cells["row"].unique()] > 0
    assert len(list(itertools.groupby(treatments))) == len(list(itertools.groupby(signs))) == 2
    svg = vl_convert.vegalite_to_svg(chart.to_dict())
    assert all(text in svg for text in ("nosuchgene", ">untrt<", ">N61311<"))


def test_a_heatmap_of_everything_takes_the_most_variable_genes(filtered):
    spread = vk.cpm(filtered, log=True).var(axis=1).nlargest(50)
    expected = filtered.genes["symbol"][spread.index].fillna(spread.index.to_series())
    assert set(frames(plots.gene_heatmap(filtered, by=filtered.samples[["dex", "cell"]]))[0]["row"]) == set(
        expected
    )


def test_several_genes_by_two_factors(fit):
    chart = plots.gene_counts(fit, ["FKBP5", "ENSG00000179094"], ["dex", "cell"])
    (points,) = frames(chart)
    per1 = points[points["gene"] == "PER1"]
    assert per1["log_cpm"].tolist() == fit.values.loc["ENSG00000179094"].tolist()
    assert (
        per1[["place", "group"]].to_numpy().tolist()
        == fit.design.samples[["dex", "cell"]].to_numpy().tolist()
    )
    assert ">FKBP5<" in vl_convert.vegalite_to_svg(chart.to_dict())


def test_a_barcode_under_treat_ranks_by_the_moderated_t(fit, table):
    members = table.index[3000::400]
    plain, strict = (
        frames(plots.barcode(ranked, members))[-1]["x"]
        for ranked in (table, vk.treat(fit, "dex[trt] - dex[untrt]", 1))
    )
    pd.testing.assert_series_equal(plain, strict)
    bars = frames(plots.barcode(table, table[table["t"] > 0].index[:12]))[-1]
    assert (bars["top"].to_numpy()[1:] < bars["bottom"].to_numpy()[:-1]).all()  # twelve pieces on one spot
    assert vl_convert.vegalite_to_svg(plots.beside(*[plots.barcode(table, members)] * 2).to_dict())


def test_sample_maps_take_a_colour_and_a_shape(fit):
    points = frames(plots.mds(fit, "dex", shape="cell"))[0]
    assert (
        points[["group", "kind"]].to_numpy().tolist()
        == fit.design.samples[["dex", "cell"]].to_numpy().tolist()
    )
    np.testing.assert_allclose(points["x"], vk.mds(fit.voom).coordinates["dim1"], atol=5e-4)
    np.testing.assert_allclose(frames(plots.pca(fit, "dex"))[0]["y"], pca(fit).coordinates["PC2"], atol=5e-4)


def test_saving(table, tmp_path):
    chart = plots.volcano(table.head(50), labels=["DUSP1"])
    for name in ("a.pdf", "new/a.SVG", "a.png"):
        plots.save(chart, tmp_path / name)
    assert (tmp_path / "a.pdf").read_bytes().startswith(b"%PDF")
    assert ">DUSP1<" in (tmp_path / "new/a.SVG").read_text(encoding="utf-8")
    picture = Image.open(tmp_path / "a.png")
    assert round(picture.info["dpi"][0]) == 300 and picture.width > 560 * 300 / 72
    with pytest.raises(vk.InputError, match="Cannot write"):
        plots.save(chart, tmp_path / "a.pdf" / "b.svg")


@pytest.mark.parametrize(
    ("draw", "message"),
    [
        (lambda fit, table: plots.volcano(table, labels=["FKBP55"]), "did you mean 'FKBP5'"),
        (lambda fit, table: plots.volcano(fit), "one table of results"),
        (lambda fit, table: plots.gene_heatmap(table), "expression by sample"),
        (lambda fit, table: plots.gene_heatmap(fit, ["nosuchgene"]), "No gene here"),
        (lambda fit, table: plots.gene_heatmap(fit, by=["dex", "cel"]), "Unknown sample column"),
        (lambda fit, table: plots.mds(fit, pd.Series(list("aabbaabb"))), "labelled by sample"),
        (lambda fit, table: plots.gene_counts(fit, table.index, "dex"), "gene_heatmap takes more"),
        (lambda fit, table: plots.save(plots.md(table.head()), "a.jpg"), "'.pdf', '.svg', '.png'"),
    ],
)
def test_mistakes_are_named(fit, table, draw, message):
    with pytest.raises(vk.InputError, match=message):
        draw(fit, table)


def test_values_that_were_never_counts_are_not_called_cpm(airway):
    fpkm = vk.read_log_expression(airway.counts.head(300) / 7, airway.samples)
    result = vk.analyze(fpkm, "~ dex", {"dex": "dex[trt] - dex[untrt]"}, values="tpm")
    for chart in plots.gene_counts(result, "ENSG00000000003", "dex"), plots.distributions(result):
        assert "(log2 values)" in (spec := chart.to_json(validate=False)) and "CPM" not in spec


def test_panels_with_no_column_list_the_sheet(airway):
    with pytest.raises(vk.InputError, match="The sheet has .*'dex'"):
        plots.gene_counts(airway, ["FKBP5", "PER1"])
