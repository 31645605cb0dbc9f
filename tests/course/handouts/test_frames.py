"""What a page plays is what the notebook's `view` draws."""

import json
import zlib
from base64 import b64decode
from itertools import islice

import altair as alt
import ipywidgets
import numpy as np
import pandas as pd
import pytest

from voomkit import explore, plots
from voomkit.course.handouts import frames
from voomkit.explore.base import scene_of

DOTS = alt.Chart().mark_point().encode(x="x:Q")


def unpacked(text):
    return json.loads(zlib.decompress(b64decode(text)))


def record(explorer, most_bytes=1e6):
    film = frames.Film(explorer)
    film.record(most_bytes)
    return unpacked(film.packed())


def columns(film, key):
    spec, _, _, *numbers = film["frames"][key]
    parts = [film["parts"][number] for number in numbers]
    values = [unpacked(part) if isinstance(part, str) else part for part in parts]
    return dict(zip(map(tuple, film["parts"][spec]["columns"]), values))


def toy(rows=1, **controls):
    def view(**values):
        x = np.random.default_rng(list(values.values())).normal(size=rows)
        return DOTS.properties(data=pd.DataFrame({"x": x})), str(list(values.values()))

    return explore.Explorer(view, **controls)


def labels(film):
    return [[label for _, label in control["steps"]] for control in film["controls"]]


def test_a_small_grid_is_kept_whole():
    film = record(
        toy(
            a=explore.slider("A", [1, 5, 7], 5),
            b=explore.choice("B", [("low", 10), ("high", 20)]),
            c=ipywidgets.Checkbox(),
            d=ipywidgets.IntSlider(2, min=2, max=6, step=4),
        )
    )
    assert labels(film) == [["1", "5", "7"], ["low", "high"], ["no", "yes"], ["2", "6"]]
    assert len(film["frames"]) == 24 and film["frames"]["2,1,0,1"][1] == "[7, 20, False, 6]"


def test_a_layers_description_may_change_without_a_new_specification():
    def view(n):
        return plots.overlay(plots.described(DOTS.properties(data=pd.DataFrame({"x": [n]})), f"At {n}.")), ""

    first, second = record(explore.Explorer(view, n=explore.slider("N", [1, 2], 1)))["frames"].values()
    assert first[0] == second[0] and (first[2], second[2]) == ("At 1.", "At 2.")


def test_a_large_grid_keeps_its_menu_its_ends_and_its_start(monkeypatch):
    monkeypatch.setattr(frames, "MOST_FRAMES", 60)
    a, b = explore.slider("A", range(101), 30), explore.slider("B", range(3), 0)
    film = record(toy(a=a, b=b, c=explore.choice("C", range(4))))
    assert labels(film) == [["0", "30", "47", "65", "100"], ["0", "1", "2"], ["0", "1", "2", "3"]]
    assert len(film["frames"]) == 60


def test_large_frames_are_thinned_to_the_bytes_allowed():
    film = frames.Film(toy(rows=3000, a=explore.slider("A", range(50), 0)))
    film.record(100_000)
    assert 70_000 < len(film.packed()) < 105_000


def test_a_setting_that_fails_says_so_and_spares_the_rest():
    film = record(toy(a=explore.slider("A", [-1, 0, 1], 0)))  # no seed may be negative
    assert "failed" in film["frames"]["0"][1] and film["frames"]["2"][1] == "[1]"


@pytest.mark.parametrize("scale", ["linear", "narrow", "logarithmic"])
def test_rounding_moves_no_point_by_half_a_pixel(scale):
    z = np.random.default_rng(0).uniform(size=2000)
    values = {"linear": 9 * z - 2, "narrow": 0.999 + z / 1000, "logarithmic": 10 ** (-300 * z)}[scale]
    kept = np.array(frames.rounded(values))
    if scale == "logarithmic":
        values, kept = np.log(values), np.log(kept)
    assert np.abs(kept - values).max() < 0.5 * np.ptp(values) / 560


def test_rounding_keeps_counts_and_gaps():
    assert frames.rounded(np.array([0, 123456789, np.nan, -np.inf] * 50))[:4] == [0, 123456789, None, None]
    assert frames.rounded(np.array([np.nan])) == [None] and frames.rounded(np.array([])) == []


def test_the_gene_pickers_entries_are_what_its_view_draws(filtered, table):
    explorer = explore.gene(filtered, table, "dex", "cell")
    entries = list(explorer.entries())
    assert len(entries) == len(table)
    explorer.entries = lambda: islice(entries, 0, None, 4000)
    film = record(explorer)
    for step, rank in enumerate(range(1, len(table), 4000)):
        explorer.move(rank=rank)
        scene = scene_of(explorer.chart, explorer.readout, list)
        spec, readout, description, *_ = film["frames"][str(step)]
        assert [film["parts"][spec]["spec"], readout, description] == [
            scene[part] for part in ("spec", "readout", "description")
        ]
        for (name, column), values in columns(film, str(step)).items():
            drawn = scene["tables"][name][column]
            assert values == (drawn if isinstance(drawn[0], str) else pytest.approx(drawn, rel=1e-4))
