import re

import numpy as np
import pandas as pd
import pytest
import vl_convert

import voomkit as vk
from voomkit import plots
from voomkit.plots.theme import spec_and_frames


def first_frame(chart):
    return next(iter(spec_and_frames(chart)[1].values()))


def test_colours_are_matched_by_name(airway):
    frame = first_frame(plots.library_sizes(airway, airway.samples["dex"][::-1])).set_index("sample")
    assert frame["group"].to_dict() == airway.samples["dex"].to_dict()
    np.testing.assert_allclose(frame["value"], airway.counts.sum() / 1e6, atol=5e-4)


def test_distances_are_clustered_and_many_samples_are_averaged():
    rng = np.random.default_rng(0)
    values = pd.DataFrame(rng.normal(0, 0.1, (50, 160)) + np.arange(160) % 2 * 3).rename(columns=str)
    cells = first_frame(plots.sample_distances(vk.mds(values)))["value"].to_numpy().reshape(80, 80)
    assert cells[:40, :40].max() < 0.3 and np.abs(cells[:40, 40:] - 3).max() < 0.1


def test_curves_are_densities_and_boxes_are_quartiles():
    values = pd.DataFrame({"a": np.zeros(101), "b": np.zeros(101), "c": np.linspace(0, 4, 101)})
    curve = first_frame(plots.distributions(values)).query("sample == 'c'")
    assert np.trapezoid(curve["y"], curve["x"]) == pytest.approx(1, abs=0.02)
    assert first_frame(plots.relative_expression(values)).loc[2, ["q1", "median", "q3"]].tolist() == [1, 2, 3]


def test_mistakes_are_named(airway):
    with pytest.raises(vk.InputError, match="did you mean 'dex'"):
        plots.library_sizes(airway, "Dex")
    with pytest.raises(vk.InputError, match="no sample sheet"):
        plots.mds(vk.mds(airway), "dex")


def test_times_are_in_order_under_a_title_that_vega_reserves():
    values = pd.DataFrame(np.random.default_rng(0).normal(size=(50, 4)), columns=list("abcd"))
    times = pd.Series(["12h", "0h", "24h", "6h"], values.columns, name="constructor")
    svg = vl_convert.vegalite_to_svg(vk.plots.distributions(values, times).to_dict())
    assert re.findall(r">(\d+h|constructor) ?<", svg) == ["0h", "6h", "12h", "24h", "constructor"]
