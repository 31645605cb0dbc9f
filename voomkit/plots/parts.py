"""Copy and inspect Altair's charts. Altair's own copies rebuild every part, which is too slow for a slider."""

import json
from collections.abc import Callable
from copy import copy
from typing import Any

import altair as alt
import pandas as pd
from altair.utils.schemapi import debug_mode

COMPOUND = ("layer", "hconcat", "vconcat", "concat")


def changed(chart: Any, **properties: Any) -> Any:
    """A shallow copy of a chart, with other properties."""
    twin = object.__new__(type(chart))
    vars(twin).update({name: copy(part) for name, part in vars(chart).items()})
    for name, value in properties.items():
        twin[name] = value
    return twin


def given(chart: Any, name: str) -> Any:
    """A property of a chart or of a part of one, or None if it is not set."""
    try:
        return None if chart[name] is alt.Undefined else chart[name]
    except (KeyError, TypeError):
        return None


def mapped(chart: Any, change: Callable[[Any], Any]) -> Any:
    """A copy in which `change` has been applied to every layer and panel, the innermost first, and to the whole."""
    parts = {name: [mapped(view, change) for view in views] for name, views in _views(chart).items()}
    if isinstance(given(chart, "spec"), alt.SchemaBase):
        parts["spec"] = mapped(chart.spec, change)
    return change(changed(chart, **parts))


def with_tables(chart: Any) -> Any:
    """A copy whose data frames are wrapped, so that Altair's global limit on rows does not apply to them."""

    def wrap(view: Any) -> Any:
        if isinstance(given(view, "data"), pd.DataFrame):
            view["data"] = _Table(view.data)
        return view

    return mapped(chart, wrap)


def frame_of(view: Any) -> pd.DataFrame:
    """A view's own data; an empty frame if it has none."""
    data = given(view, "data")
    frame = data["frame"] if isinstance(data, _Table) else data
    return frame if isinstance(frame, pd.DataFrame) else pd.DataFrame()


def specification(chart: Any, context: dict) -> dict:
    """A fast `to_dict`, which skips validation and collects the data frames by name in `context["frames"]`."""
    views = _views(chart)
    shell = changed(chart, **{name: [] for name in views})
    spec = shell.to_dict(validate=False, context=context | {"top_level": False})
    inner = context if given(chart, "data") is None else context | {"data": chart.data}
    return spec | {name: [specification(view, inner) for view in views[name]] for name in views}


def _views(chart: Any) -> dict[str, list]:
    return {name: chart[name] for name in COMPOUND if isinstance(given(chart, name), list)}


class _Table(alt.Data):
    def __init__(self, frame: pd.DataFrame) -> None:
        with debug_mode(False):
            super().__init__(frame=frame)

    def __repr__(self) -> str:
        return f"Table {id(self['frame'])}"  # Altair names views by this, and printing a frame is slow

    def to_dict(self, *_: Any, context: dict | None = None, **__: Any) -> dict:
        context = {} if context is None else context
        if "frames" in context:
            known, content = context["frames"], self["frame"]
            same = [name for name in known if known[name] is content]
        else:  # Altair shares `datasets` among the views, and appends it after validating the rest
            known = context.setdefault("datasets", {})
            content = json.loads(self["frame"].to_json(orient="records", double_precision=15))
            same = [name for name in known if known[name] == content]
        name = same[0] if same else f"table_{len(known)}"
        known[name] = content
        return {"name": name}
