"""What a journal asks of a figure, measured in the saved file."""

import re

import numpy as np
import pandas as pd
import pytest
import vl_convert
from explorer_checks import frames
from PIL import Image

import voomkit as vk
from voomkit import plots


def marks(chart, kind):
    """The drawn items of one kind of mark, without those of axes and legends."""

    def within(item):
        if item.get("marktype") == kind and item.get("role") == "mark":
            yield from item["items"]
        for part in item.get("items", []):
            yield from within(part)

    return list(within(vl_convert.vegalite_to_scenegraph(chart.to_dict())["scenegraph"]))


def test_every_format_has_the_size_and_font_asked_for(table, fit, tmp_path):
    chart = plots.beside(plots.volcano(table.head(200)), plots.mds(fit, "dex"))
    for ending in ("pdf", "svg", "tiff"):
        plots.save(chart, tmp_path / f"a.{ending}", 254, width_mm=170, height_mm=60, font_size=7)
    box = re.search(rb"MediaBox \[0 0 (\S+) (\S+)\]", (tmp_path / "a.pdf").read_bytes()).groups()
    np.testing.assert_allclose(np.array(box, float) * 25.4 / 72, [170, 60], atol=0.01)
    picture = Image.open(tmp_path / "a.tiff")
    assert (picture.format, picture.mode, picture.size, picture.info["dpi"][0]) == (
        "TIFF",
        "RGB",
        (1700, 600),
        254,
    )
    rows, columns = np.nonzero(np.asarray(picture).min(axis=2) < 128)
    assert np.ptp(columns) > 1640 and np.ptp(rows) > 550  # it fills the page
    svg = (tmp_path / "a.svg").read_text(encoding="utf-8")
    width = float(re.search(r'width="170.00mm" height="60.00mm" viewBox="0 0 (\S+)', svg)[1])
    label = float(re.search(r'role-axis-label.*?font-size="(\d+)px"', svg)[1])
    assert label * 170 / width * 72 / 25.4 == pytest.approx(7, abs=0.05)


def test_text_that_cannot_fit_is_made_smaller_with_a_warning(table, tmp_path):
    with pytest.warns(UserWarning, match="does not fit at 12 points"):
        plots.save(plots.md(table.head(20)), tmp_path / "a.png", 254, width_mm=30, font_size=12)
    assert Image.open(tmp_path / "a.png").width == 300


def test_colours_and_order_move_the_points_and_leave_the_chart_as_it_was(fit):
    chart = plots.gene_counts(fit, "FKBP5", ["cell", "dex"])
    before = chart.to_json()
    restyled = plots.styled(chart, colors={"trt": "pink"}, order=["N061011", "untrt"])
    points = pd.DataFrame(marks(restyled, "symbol")[:8], fit.design.samples.index).join(fit.design.samples)
    assert points.sort_values("x")[["cell", "dex"]].head(2).to_numpy().tolist() == [
        ["N061011", "untrt"],
        ["N061011", "trt"],
    ]
    assert set(zip(points["dex"], points["fill"])) == {("trt", "pink"), ("untrt", plots.theme.CONTROL)}
    assert chart.to_json() == before


@pytest.mark.parametrize("colour", ["#0072b2", "#1070B0"])
def test_a_chosen_colour_is_taken_from_the_group_that_had_it(fit, colour):
    points = marks(plots.styled(plots.mds(fit, "dex"), colors={"trt": colour}), "symbol")
    fills = set(zip(fit.design.samples["dex"], (point["fill"] for point in points)))
    assert fills == {("trt", colour), ("untrt", plots.theme.VERMILION)}


def test_numbers_that_the_model_takes_for_groups_are_drawn_as_groups(airway):
    data = airway.subset(genes=airway.counts.index[:500])
    data = data.replace(samples=data.samples.assign(dose=[0, 0, 0.5, 0.5, 0.5, 10, 10, 10]))
    result = vk.analyze(data, "~ C(dose)", "dose[10] - dose[0.5]")
    chart = plots.gene_counts(result, "TSPAN6", "dose")
    assert not marks(chart, "line")
    points = marks(plots.styled(chart, colors={"10": "pink"}, order=["10"]), "symbol")[:8]
    assert [point["fill"] == "pink" for point in sorted(points, key=lambda p: p["x"])] == [1] * 3 + [0] * 5
    plots.styled(plots.gene_heatmap(result, by="dose"), colors={"0.5": "pink"})  # with no warning


def test_order_moves_the_points_and_the_means_of_a_strip_chart():
    frame = pd.DataFrame({"place": "all", "y": [1.0, 3, 4, 8], "kind": list("abab")})
    dots, means = frames(plots.styled(plots.strip(frame, "place", "y", "kind"), order=["b", "a"]))
    assert np.sign(dots["offset"]).tolist() == [1, -1, 1, -1]
    assert means.sort_values("lane")["y"].tolist() == [5.5, 2.5]


@pytest.mark.parametrize(
    ("controls", "message"),
    [
        (
            {"colors": {"trt": "pink", "untr": "red"}},
            r"colors has no effect for 'untr' \(did you mean 'untrt'",
        ),
        ({"colors": {"N61311": "red"}}, "it can set 'trt', 'untrt'"),  # a group on the axis has no colour
        ({"order": ["N61311", "treated"]}, "order has no effect for 'treated'"),
    ],
)
def test_a_group_that_the_chart_lacks_is_named(fit, controls, message):
    with pytest.warns(UserWarning, match=message):
        plots.styled(plots.gene_counts(fit, "FKBP5", ["cell", "dex"]), **controls)


def test_a_threshold_on_shrunken_fold_changes(airway):
    table = vk.analyze(airway, "~ cell + dex", {"dex": "dex[trt] - dex[untrt]"}).tables["dex"]
    large = (table["shrunk_log_fc"].abs() >= 2) & (table["adj_p_value"] < 0.05)
    for draw, axis in (plots.volcano, "x"), (plots.md, "y"):
        points = frames(draw(table, lfc=2, shrunk=True))[0].loc[table.index]
        np.testing.assert_allclose(points[axis], table["shrunk_log_fc"], atol=5e-4)
        assert points["call"].isin(["up", "down"]).equals(large)


def test_limits_set_the_axis_and_names_follow(table):
    chart = plots.volcano(table.head(300), labels=["DUSP1", "ZBTB16"])
    with pytest.warns(UserWarning, match="beyond the axes, 1 of 2: 'ZBTB16'"):
        chart = plots.styled(chart, x_limits=(0, 4))
    [name] = [item for item in marks(chart, "text") if item["text"] in ("DUSP1", "ZBTB16")]
    assert name["x"] == pytest.approx(560 / 4 * table.set_index("symbol").at["DUSP1", "log_fc"], abs=60)


def test_too_many_names_cost_the_names_and_not_the_figure(table):
    with pytest.warns(UserWarning, match="have no room") as warned:
        chart = plots.volcano(table.head(500), labels=table.index[:150])
    room = 150 - int(re.search(r"(\d+) of 150", str(warned[0].message))[1])
    assert room > 50 and len(marks(chart, "text")) == room + 1  # and the FDR


def test_a_covariate_has_a_numeric_axis_and_the_models_line():
    rng = np.random.default_rng(0)
    samples = pd.DataFrame({"dose": [0, 1, 2, 10] * 3, "batch": list("aaabaabbabbb")}).add_prefix("s", axis=0)
    values = (
        8
        + 0.3 * samples["dose"].to_numpy()
        + 2 * (samples["batch"] == "b").to_numpy()
        + rng.normal(0, 0.1, (30, 12))
    )
    data = vk.read_log_expression(
        pd.DataFrame(values, columns=samples.index).add_prefix("g", axis=0), samples
    )
    result = vk.analyze(data, "~ batch + I(dose)", {"dose": "I(dose)"}, filter=False, recentre=False)
    chart = plots.gene_counts(result, "g0", "dose")
    x = [point["x"] for point in marks(chart, "symbol")]
    assert (x[3] - x[0]) / (x[1] - x[0]) == pytest.approx(10)
    line = frames(chart)[0]
    assert np.polyfit(line["place"], line["fitted"], 1)[0] == pytest.approx(
        result.tables["dose"].at["g0", "log_fc"]
    )
    line = frames(plots.gene_counts(result, ["g0", "g1"], ["dose", "batch"]))[0].query(
        "gene == 'g1' and group == 'b'"
    )
    np.testing.assert_allclose(
        line["fitted"], np.polyval(np.polyfit(line["place"], line["log_cpm"], 1), line["place"])
    )


def test_the_pathway_figures_show_the_tables_numbers(airway, tmp_path):
    sets = dict(list(vk.datasets.human_go().items())[:100])
    result = vk.analyze(airway, "~ cell + dex", {"dex": "dex[trt] - dex[untrt]"}, gene_sets=sets)
    best = result.gene_sets["dex"].query("similar_to == ''").head(5)
    np.testing.assert_allclose(
        frames(plots.set_dots(result.gene_sets, 5))[0]["score"], best["nes"], atol=0.005
    )
    plots.save(
        plots.set_dots(result.gene_sets, fdr=1e-9), tmp_path / "a.svg", width_mm=120
    )  # no set is ringed
    assert best.index[0][:20] in (tmp_path / "a.svg").read_text(encoding="utf-8")
    curve = frames(plots.running_sum(result, best.index[0]))[0]["y"]
    assert curve[curve.abs().idxmax()] == pytest.approx(best["es"].iloc[0], abs=1e-4)


def test_dots_of_patterns_name_their_columns_and_say_where_their_colours_saturate():
    table = vk.enrich(["g0"], {"rare": ["g0"]}, [f"g{k}" for k in range(50)])  # 50-fold, which is 5.6 in log2
    svg = vl_convert.vegalite_to_svg(plots.set_dots({1: table, 2: table}).to_dict())
    assert all(f">{text}<" in svg for text in ("Pattern", "0", "\u2265 4"))


@pytest.mark.parametrize(
    ("controls", "message"),
    [
        ({"colors": {"up": "redd"}}, "did you mean 'red'"),
        ({"x_limits": (2, 1)}, "the lower first"),
        ({"width": 85}, "did you mean 'width_mm'"),
        ({"width_mm": 3.5}, "from 20"),
        ({"width_mm": 2000, "height_mm": 2000}, "lower the dpi"),
    ],
)
def test_mistakes_are_named(table, tmp_path, controls, message):
    with pytest.raises(vk.InputError, match=message):
        plots.save(plots.md(table.head()), tmp_path / "a.png", **controls)
