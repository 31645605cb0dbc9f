"""What every explorer must survive."""

import re

import vl_convert
from ipywidgets import Combobox

from voomkit.explore.base import steps
from voomkit.plots.theme import spec_and_frames


def frames(chart):
    """The data frames of a chart, in order of use."""
    return list(spec_and_frames(chart)[1].values())


def ends(control):
    values = control.options if isinstance(control, Combobox) else [value for _, value in steps(control)]
    return values[0], values[-1]


def sweep(explorer):
    """Move each control to both ends and back, then all to each end together.

    Returns {name: (readout at the low end, readout at the high end)}.
    """
    start = {name: control.value for name, control in explorer.controls.items()}
    readouts = {}
    for name, control in explorer.controls.items():
        low, high = (_visit(explorer, **{name: value}) for value in ends(control))
        assert low != high, f"the control {name!r} changes nothing"
        readouts[name] = low["readout"], high["readout"]
        explorer.move(**start)
    if len(start) > 1:
        for side in (0, 1):
            _visit(explorer, **{name: ends(control)[side] for name, control in explorer.controls.items()})
        explorer.move(**start)
    vl_convert.vegalite_to_vega(explorer.chart.to_dict() | {"datasets": {}})
    return readouts


def _visit(explorer, **values):
    words = explorer.move(**values).lower().replace("%", " ").split()
    assert words, f"no readout at {values}"
    assert "nan" not in [word.strip(".,;:()") for word in words], f"{explorer.readout!r} at {values}"
    assert not re.search(r"-0\.0+\b|about 0(?![.\d])", explorer.readout), f"{explorer.readout!r} at {values}"
    return explorer._screen.scene
