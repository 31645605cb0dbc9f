"""Draw an explorer at each setting of its controls, and pack these frames for a page. live.js plays them."""

import json
import math
import time
import zlib
from base64 import b64encode
from collections.abc import Iterable
from itertools import product
from typing import Any

import ipywidgets
import numpy as np
import pandas as pd

from voomkit.explore.base import FAILED, Entry, Explorer, scene_of, steps

MOST_FRAMES = 600
_MOST_SECONDS = 90  # of processor time; only an explorer with very slow frames reaches this
_SHORT = 100  # a longer column is compressed by itself, and unpacked only when it is shown
_SLIDERS = (ipywidgets.SelectionSlider, ipywidgets.IntSlider, ipywidgets.FloatSlider)


class Film:
    """The frames of one explorer. A specification or a column that several frames share is kept once."""

    def __init__(self, explorer: Explorer) -> None:
        self.explorer = explorer
        self.steps = {name: steps(control) for name, control in explorer.controls.items()}
        self.start = {
            name: [value for _, value in self.steps[name]].index(control.value)
            for name, control in explorer.controls.items()
        }
        self.moving = [name for name in self.steps if len(self.steps[name]) > 1]
        self.kept = {name: [self.start[name]] for name in self.moving}  # the positions that have frames
        self.parts: list[Any] = []
        self.frames: dict[str, list] = {}  # [specification, readout, description, *columns], by position
        self.names: list[Any] = []
        self.size = 0.0  # an estimate of the packed bytes
        self._numbers: dict[Any, int] = {}
        self._first = self._frame(explorer.chart, explorer.readout)
        self.frames[self._key(self.start)] = self._first

    def record(self, most_bytes: float) -> None:
        """Add a frame for every setting. If there are too many, use as fine a grid of settings as the limits allow."""
        if self.explorer.entries:
            return self._add_entries(self.explorer.entries())
        growing = list(self.moving)
        began = time.process_time()
        bytes_each = 0.0
        while growing:
            name = min(growing, key=lambda name: (self._is_slider(name), len(self.kept[name])))
            more = len(self.frames) // len(self.kept[name])
            growth = 1 + 1 / len(self.kept[name])
            too_much = (
                len(self.frames) + more > MOST_FRAMES
                or self.size + more * bytes_each > most_bytes
                or (time.process_time() - began) * growth > _MOST_SECONDS
            )
            if len(self.kept[name]) == len(self.steps[name]) or (too_much and len(self.kept[name]) > 1):
                growing.remove(name)
                continue
            before = self.size
            self._add_step(name)
            bytes_each = (self.size - before) / more

    def packed(self) -> str:
        controls = [
            {
                "title": self.explorer.controls[name].description,
                "slider": self._is_slider(name),
                "steps": [[step, self.steps[name][step][0]] for step in sorted(kept)],
                "start": self.start[name],
            }
            for name, kept in self.kept.items()
        ]
        boxes = [box.description for name, box in self.explorer.controls.items() if name not in self.kept]
        search = {"title": boxes[0] if boxes else "Find", "names": self.names} if self.names else None
        film = {"controls": controls, "search": search, "frames": self.frames, "parts": self.parts}
        return _deflated(_json(film))

    def _add_step(self, name: str) -> None:
        """Add the control's position that is farthest from those it has, at every setting of the others."""
        kept, last = self.kept[name], len(self.steps[name]) - 1
        gaps = np.abs(np.arange(last + 1)[:, None] - kept).min(axis=1)
        step = max((0, last), key=gaps.item) if gaps[[0, last]].any() else int(gaps.argmax())
        for setting in product(*(self.kept | {name: [step]}).values()):
            position = self.start | dict(zip(self.kept, setting))
            values = {control: self.steps[control][n][1] for control, n in position.items()}
            try:
                frame = self._frame(*self.explorer.at(values))
            except Exception as error:  # as in the notebook, the other settings still work
                spec, _, *rest = self._first
                frame = [spec, f"{FAILED} {error}", *rest]
            self.frames[self._key(position)] = frame
        kept.append(step)

    def _add_entries(self, entries: Iterable[Entry]) -> None:
        (name,) = self.moving
        spec, _, _, *first = self._first
        fields = [field for _, field in self.parts[spec]["columns"]]
        for step, entry in enumerate(entries):
            new = {field: self._column(values) for field, values in entry.columns.items()}
            columns = [new.get(field, old) for field, old in zip(fields, first)]
            self.frames[str(step)] = [spec, entry.readout, entry.description, *columns]
            self.names.append(entry.names)
        self.kept[name] = list(range(len(self.names)))

    def _frame(self, chart: Any, readout: str) -> list:
        scene = scene_of(chart, readout, self._column)
        columns = {(table, name): n for table, named in scene["tables"].items() for name, n in named.items()}
        key = (scene["spec"], *columns)
        if key not in self._numbers:
            self._keep(key, {"spec": scene["spec"], "columns": list(columns)}, len(scene["spec"]) / 20)
        return [self._numbers[key], readout, scene["description"], *columns.values()]

    def _column(self, values: Any) -> int:
        """The number of the part that holds these values, which is added if it is new."""
        array = np.asarray(values)
        if array.dtype.kind in "fiu":
            key: bytes | str = array.astype(float).tobytes()
        else:
            key = _json(values) if isinstance(values, list) else pd.Series(values).to_json(orient="values")
        if key not in self._numbers:
            text = _json(rounded(array.astype(float))) if isinstance(key, bytes) else key
            if len(array) > _SHORT:
                self._keep(key, packed := _deflated(text), len(packed))
            else:
                self._keep(key, json.loads(text), len(text) / 2)
        return self._numbers[key]

    def _keep(self, key: Any, part: Any, size: float) -> None:
        self._numbers[key] = len(self.parts)
        self.parts.append(part)
        self.size += size

    def _key(self, position: dict[str, int]) -> str:
        return ",".join(str(position[name]) for name in self.moving)

    def _is_slider(self, name: str) -> bool:
        return isinstance(self.explorer.controls[name], _SLIDERS)


def rounded(values: np.ndarray) -> list[float | None]:
    """Keep just enough digits to put each point within half a pixel, on a linear or a logarithmic axis.

    Whole numbers stay exact. A short column may be printed on the chart, and so keeps two digits more.
    """
    finite = np.isfinite(values)
    values = np.where(finite, values, 0)
    ordered = np.sort(values[finite]) if finite.any() else np.zeros(1)
    outliers = len(ordered) // 100
    span = ordered[-1 - outliers] - ordered[outliers] or math.inf
    step = np.minimum(span / 600, np.abs(values) / 150) / (1 if len(values) > _SHORT else 100)
    scale = 10 ** np.ceil(-np.log10(np.clip(step, 1e-307, 1)))
    numbers = (np.round(values * scale) / scale).tolist()
    return [None if not ok else int(x) if x.is_integer() else x for x, ok in zip(numbers, finite.tolist())]


def _json(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _deflated(text: str) -> str:
    return b64encode(zlib.compress(text.encode())).decode()
