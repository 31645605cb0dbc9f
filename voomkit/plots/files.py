"""Charts as files and as pictures."""

import io
import re
import struct
import warnings
from base64 import b64encode
from collections.abc import Mapping, Sequence
from numbers import Real
from pathlib import Path
from typing import Any

import altair as alt
import numpy as np

from voomkit.errors import InputError, listing, require_choice, require_number, suggestion
from voomkit.plots.general import Limits
from voomkit.plots.labels import placed
from voomkit.plots.parts import changed, frame_of, given, mapped, with_tables
from voomkit.plots.theme import HEIGHT, WIDTH, description_of, recoloured, rgb, slant
from voomkit.resources import can_draw

_ENDINGS = (".pdf", ".svg", ".png", ".tiff", ".tif")
_POINTS_PER_MM = 72 / 25.4
_LABEL_PIXELS = 14  # the theme's axis labels, whose printed size is `font_size`
_PRINT_FONT = 8  # points, for a figure of a given size
_SMALLEST_PANEL = 60  # pixels
_MOST_PIXELS = 200_000_000
_SIDES = {"width": WIDTH, "height": HEIGHT}
_FIXED_ORDER = ("row:N", "column:N")  # a heatmap's axes, which must match its dendrograms
_SVG_SIZE = re.compile(r'width="([\d.]+)" height="([\d.]+)" viewBox="[^"]*">')
_SCALE = 1.5  # sharp on a projector
_TOP_LEVEL = ("$schema", "config", "datasets")
_CAPTION = {"fontSize": 15, "fontWeight": "normal", "offset": 16, "frame": "bounds"}


class UnknownGroup(UserWarning):
    """`colors` or `order` names a group that the chart does not have."""

    names: list[str]


def styled(
    chart: Any,
    *,
    colors: Mapping[Any, str] | None = None,
    order: Sequence[Any] | None = None,
    x_limits: Limits = None,
    y_limits: Limits = None,
) -> Any:
    """A copy of any chart with other colours, another order of its groups, or other axis limits.

    colors: a colour for each of some groups, as in {"treated": "#D55E00", "up": "firebrick"}.
    order: groups in the order in which axes and legends show them; any others follow.
    x_limits, y_limits: the ends of a numeric axis. What lies beyond them is not drawn.

    A group that the chart lacks gives a warning and no error, so one set of colours can serve a whole paper.
    """
    if not isinstance(chart, alt.TopLevelMixin):
        raise InputError("Give the chart first, as in save(volcano(table), 'volcano.pdf').")
    if not isinstance(colors or {}, Mapping) or isinstance(order, str):
        raise InputError("Give colors by group and order as a list: colors={'a': 'red'}, order=['b', 'a'].")
    colors = {str(name): colour for name, colour in (colors or {}).items()}
    order = list(map(str, order or ()))
    for colour in colors.values():
        rgb(colour)  # refuses an unknown colour
    limits = {axis: ends for axis, ends in zip("xy", (x_limits, y_limits)) if ends is not None}
    for axis, ends in limits.items():
        if not (np.shape(ends) == (2,) and np.asarray(ends).dtype.kind in "if" and ends[0] < ends[1]):
            raise InputError(f"{axis}_limits must be two numbers, the lower first, not {ends!r}.")
    seen: dict[str, list[str]] = {"colors": [], "order": []}
    chart = mapped(chart, lambda view: _restyled(view, colors, order, limits, seen))
    for keyword, names in ("colors", colors), ("order", order):
        groups = list(dict.fromkeys(seen[keyword]))
        if unknown := [name for name in names if name not in groups]:
            message = f"{keyword} has no effect for {listing(unknown)}{suggestion(unknown[0], groups)}"
            warning = UnknownGroup(f"{message}; it can set {listing(groups) or 'no group'} in this chart.")
            warning.names = unknown
            warnings.warn(warning, stacklevel=2)
    return with_tables(mapped(chart, _relabelled) if limits else chart)


def save(
    chart: Any,
    path: str | Path,
    dpi: float = 300,
    *,
    width_mm: float | None = None,
    height_mm: float | None = None,
    font_size: float | None = None,
    **style: Any,
) -> None:
    """Write a chart as PDF, SVG, PNG or TIFF, by the file's ending. Text stays text in PDF and SVG.

    width_mm, height_mm: the size of the whole figure. Its panels stretch to fill it, and its text does not.
    font_size: that of the axis labels, in points; 8 if a size is given. Other text, points and lines follow it.
    style: the keywords of `styled`.
    """
    import vl_convert
    from PIL import Image

    controls = ["width_mm", "height_mm", "font_size", *(styled.__kwdefaults__ or ())]
    for name in style:
        require_choice("figure control", name, controls)
    chart = styled(chart, **style)
    file = Path(path).expanduser()
    kind = file.suffix.lower()
    require_choice("figure format", kind, _ENDINGS)
    require_number("dpi", dpi, 36, 1200)
    asked = {side: mm for side, mm in zip(_SIDES, (width_mm, height_mm)) if mm is not None}
    for side, mm in asked.items():
        require_number(f"{side}_mm", mm, 20, 2000)
    if font_size is None:
        font_size = _PRINT_FONT if asked else _LABEL_PIXELS
    require_number("font_size", font_size, 3, 72)
    svg, box, points = _drawn(chart, {side: mm * _POINTS_PER_MM for side, mm in asked.items()}, font_size)
    if kind == ".svg":
        content = _on_page(svg, box, points / _POINTS_PER_MM, "mm").encode()
    elif kind == ".pdf":
        content = vl_convert.svg_to_pdf(_on_page(svg, box, points))
    elif (pixels := (points * dpi / 72).round()).prod() > _MOST_PIXELS:
        raise InputError(f"The picture would have {pixels.prod():,.0f} pixels; lower the dpi, or save a PDF.")
    else:
        png = vl_convert.svg_to_png(_on_page(svg, box, pixels))
        image = Image.open(io.BytesIO(png)).convert("RGB")
        buffer = io.BytesIO()
        image.save(buffer, "PNG" if kind == ".png" else "TIFF", dpi=(dpi, dpi), compression="tiff_lzw")
        content = buffer.getvalue()
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(content)
    except OSError as error:
        raise InputError(f"Cannot write {str(file)!r}: {error.strerror}. Choose another place.") from None


def _restyled(view: Any, colors: dict[str, str], order: list[str], limits: dict, seen: dict) -> Any:
    """Apply `styled` to one layer or panel. `seen` collects the groups that `colors` and `order` can apply to."""

    def rank(group: Any) -> int:
        return order.index(str(group)) if str(group) in order else len(order)

    if order and {"lane", "group"} <= set(frame := frame_of(view)):  # colours side by side follow the legend
        old = frame.groupby("group", observed=True)["lane"].first().sort_values()
        lane = frame["group"].astype(str).map(dict(zip(sorted(old.index, key=rank), old)))
        view["data"] = frame.assign(lane=lane, offset=frame["offset"] - frame["lane"] + lane)
    if given(view, "encoding") is None:
        return view
    view["encoding"] = changed(view["encoding"])
    for name in ("x", "y", "color", "shape"):
        channel: Any = given(view["encoding"], name)
        if not (given(channel, "shorthand") or given(channel, "field")):
            continue
        scale = {} if given(channel, "scale") is None else channel["scale"]
        scale = dict(scale) if isinstance(scale, dict) else scale.to_dict(validate=False)
        if str(given(channel, "shorthand")).endswith(":Q") or given(channel, "type") == "quantitative":
            if name not in limits or channel["axis"] is None:
                continue
            scale |= {"domain": list(map(float, limits[name])), "nice": False, "zero": False, "padding": 0}
            if mark := given(view, "mark"):
                view["mark"] = changed(mark if given(mark, "type") else alt.MarkDef(mark), clip=True)
        elif (groups := scale.get("domain")) and str(channel["shorthand"]) not in _FIXED_ORDER:
            scale["domain"] = sorted(groups, key=rank)
            seen["order"] += groups
            seen["colors"] += groups if name == "color" else []
            if "range" in scale:
                own = recoloured(dict(zip(groups, scale["range"])), colors if name == "color" else {})
                scale["range"] = [own[group] for group in scale["domain"]]
        if scale:
            view["encoding"][name] = changed(channel, scale=alt.Scale(**scale))
    return view


def _relabelled(view: Any) -> Any:
    """Place the names of points again, for the size and limits that their chart now has."""
    layers = given(view, "layer") or []
    if named := [k for k, layer in enumerate(layers) if "furthest" in frame_of(layer)]:
        limits = [layers[0]["encoding"][axis]["scale"]["domain"] for axis in "xy"]
        size = _size(view)
        names = placed(frame_of(layers[0]), frame_of(layers[named[0]]), limits, size)
        view["layer"] = [changed(part, data=names) if k in named else part for k, part in enumerate(layers)]
    return view


def _size(view: Any) -> list[float]:
    return [view[side] if isinstance(given(view, side), Real) else usual for side, usual in _SIDES.items()]


def _stretched(view: Any, factors: np.ndarray) -> Any:
    """A copy with the width and the height of each panel multiplied by the two `factors`."""
    if given(view, "spec") is not None:
        return _refitted(changed(view, spec=_stretched(view["spec"], factors)), factors[0], None)
    for name in ("hconcat", "vconcat", "concat"):
        if given(view, name):
            return changed(view, **{name: [_stretched(part, factors) for part in view[name]]})
    width, height = (factors * _size(view)).clip(_SMALLEST_PANEL).astype(int).tolist()
    return mapped(changed(view, width=width, height=height), lambda part: _refitted(part, factors[0], width))


def _refitted(view: Any, factor: float, width: int | None) -> Any:
    """Adjust what was laid out for the old width: the spread of points within a group, and the labels' slant."""
    if {"place", "offset"} <= set(frame := frame_of(view)):
        view["data"] = frame.assign(**dict(frame.filter(["offset", "lane", "bar"]) * min(factor, 1)))
    x = given(given(view, "encoding"), "x")
    if width and given(given(x, "axis"), "labelAngle") == 0 and (levels := given(x["scale"], "domain")):
        axis = changed(x["axis"], labelAngle=slant(levels, width))
        view["encoding"] = changed(view["encoding"], x=changed(x, axis=axis))
    return view


def _outlined(view: Any) -> Any:
    """Drop most of a view's data if its axes are fixed. It then takes the same room, and is faster to measure."""
    scales = [given(given(given(view, "encoding"), axis), "scale") for axis in "xy"]
    is_fixed = all(given(scale, "domain") for scale in scales)
    return changed(view, data=frame_of(view).head(100)) if is_fixed and len(frame_of(view)) > 1000 else view


def _drawn(chart: Any, asked: dict[str, float], font_size: float) -> tuple[str, Any, Any]:
    """An SVG, and the size of its page in the SVG's own units and in points.

    The chart is laid out with the theme's text, and then scaled so that the text has the size asked for.
    Only drawing shows how much room titles and legends take, so the panels are fitted by the secant method.
    """
    import vl_convert

    def draw(chart: Any) -> tuple[str, np.ndarray]:
        svg = vl_convert.vegalite_to_svg(with_tables(chart).to_dict(validate=False))
        return svg, np.array(_SVG_SIZE.findall(svg)[0], float)

    scale = font_size / _LABEL_PIXELS
    outline = mapped(chart, _outlined) if asked else chart
    svg, size = draw(outline)
    target = np.array([asked.get(side, np.nan) for side in _SIDES]) / scale
    factors, slopes = np.ones(2), 0.8 * size
    for _ in range(5 if asked else 0):
        gaps = np.nan_to_num(target - 2 - size)
        steps = np.where(np.abs(gaps) > 2, gaps / slopes, 0).clip(-0.7 * factors)
        if not steps.any():
            break
        factors, before = factors + steps, size
        size = draw(_stretched(outline, factors))[1]
        slopes = np.where(steps * (size - before) > 0, (size - before) / np.where(steps, steps, 1), slopes)
    if asked:
        svg, size = draw(mapped(_stretched(chart, factors), _relabelled))
        if (shrink := min(1, np.nanmin(target / size))) < 0.98:
            message = f"The figure's text does not fit at {font_size:g} points"
            warnings.warn(f"{message}, so it has {font_size * shrink:.1f}.", stacklevel=3)
        scale *= shrink
        size = np.where(np.isnan(target), size, target / shrink)
    return svg, size, size * scale


def _on_page(svg: str, box: np.ndarray, page: np.ndarray, unit: str = "") -> str:
    """The SVG on a white page of this size, which shows the `box` at its top left."""
    head = f'width="{page[0]:.2f}{unit}" height="{page[1]:.2f}{unit}" viewBox="0 0 {box[0]} {box[1]}">'
    return _SVG_SIZE.sub(head + '<rect x="-1" y="-1" width="102%" height="102%" fill="white"/>', svg, 1)


def picture(chart: Any, caption: Sequence[str] = ()) -> tuple[dict, dict]:
    """Jupyter's display data and metadata for a chart or its specification, with lines of text above it."""
    import vl_convert

    spec = dict(chart) if isinstance(chart, dict) else chart.to_dict()
    text = description_of(spec)
    if not can_draw():
        return {"text/plain": f"{text} (To see the chart, start Jupyter with no `ulimit -v`.)"}, {}
    if caption:
        outer = {key: spec.pop(key) for key in _TOP_LEVEL if key in spec}
        spec = outer | {"vconcat": [spec], "title": {"text": list(caption), **_CAPTION}}
    png = vl_convert.vegalite_to_png(spec, scale=_SCALE)
    (width,) = struct.unpack(">I", png[16:20])
    data = {"image/png": b64encode(png).decode(), "text/plain": text}
    return data, {"image/png": {"width": round(width / _SCALE)}}
