// Figures as SVG: axes, legends, names and marks. One drawing serves the screen, the printer and the saved file.

const NEAR = 20; // a click chooses what lies within this many pixels, since a finger is not precise
const DASHED = { "stroke-dasharray": "5 4" };

function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

const pair = (x, y) => `${tenth(x)} ${tenth(y)}`;

// A plot grows downwards: each legend or frame goes under what is already there. Its methods take pixels.
// `spots` are the places that respond to the pointer, and `names` the labels that have been placed.
class Plot {
  constructor(width, isSaved = false) {
    Object.assign(this, { width, isSaved, height: 2, root: svg("g"), spots: [], names: [] });
  }

  add(tag, attributes, ...children) {
    return this.root.appendChild(svg(tag, attributes, ...children));
  }

  text(x, y, text, anchor = "start", attributes = {}) {
    return this.add("text", { x: tenth(x), y: tenth(y), dy: "0.35em", "text-anchor": anchor, ...attributes }, text);
  }

  line(points, stroke, attributes = {}) {
    const corners = points.filter(([x, y]) => Number.isFinite(x + y)).map(([x, y]) => pair(x, y));
    if (corners.length) this.add("path", { d: `M${corners.join("L")}`, stroke, fill: "none", ...attributes });
  }

  segment(x0, y0, x1, y1, stroke, attributes = {}) {
    this.add("path", { d: `M${pair(x0, y0)}L${pair(x1, y1)}`, stroke, ...attributes });
  }

  rect(x0, y0, x1, y1, fill, attributes = {}) {
    this.add("path", { d: `M${pair(x0, y0)}H${tenth(x1)}V${tenth(y1)}H${tenth(x0)}z`, fill, ...attributes });
  }

  mark(x, y, fill, shape = 0, size = 1) {
    const transform = `translate(${pair(x, y)})scale(${size})`;
    this.add("path", { d: `M0 0${SHAPES[shape]}`, transform, fill, opacity: 0.88 });
  }

  paragraph(text, size, attributes = {}) {
    const lines = [""];
    for (const word of text.split(/(?<=[\s_])/)) {
      if (lines.at(-1) && textWidth(lines.at(-1) + word, size * 1.08) > this.width) lines.push("");
      lines[lines.length - 1] += word;
    }
    for (const line of lines) {
      this.height += size + 4;
      this.text(0, this.height - size / 2, line, "start", { "font-size": size, ...attributes });
    }
  }

  note(text) {
    this.paragraph(text, 11, { fill: MUTED });
  }

  legend(title, items) {
    const texts = shortened(pluck(items, "text"), this.width - 20);
    let x = title ? textWidth(title) * 1.1 + 10 : 0;
    if (title) this.text(0, this.height + 8, title, "start", { "font-weight": "bold" });
    items.forEach(({ fill, shape }, k) => {
      const width = textWidth(texts[k]) + 26;
      if (x && x + width - 10 > this.width) {
        x = 0;
        this.height += 16;
      }
      this.mark(x + 6, this.height + 8, fill, shape, 0.9);
      this.text(x + 15, this.height + 8, texts[k]);
      x += width;
    });
    this.height += 18;
  }

  // The legend of a continuous colour scale.
  ramp(title, colours, low, high) {
    const y = this.height + 8;
    const start = textWidth(title) * 1.1 + textWidth(brief(low)) + 16;
    this.text(0, y, title, "start", { "font-weight": "bold" });
    this.text(start - 4, y, brief(low), "end");
    for (const k of upTo(20)) this.rect(start + 4 * k, y - 5, start + 4 * k + 4.5, y + 5, blend(colours, k / 19));
    this.text(start + 85, y, brief(high));
    this.height += 18;
  }

  // Draws the axes, and sets the scales `x` and `y` and the `box` inside them. `indent` is the smallest left margin.
  frame(x, y, height, indent = 0) {
    const side = ticksOf(y, height, this.width * 0.42);
    let left = Math.max(indent, widest(pluck(side, "text")) + (y.title ? 26 : 8));
    const below = ticksOf(x, this.width - left, this.isSaved ? 220 : 130);
    const longest = widest(pluck(below, "text"));
    const band = (this.width - left) / (x.names?.length ?? 1);
    // Names that do not fit side by side are turned by this many degrees.
    const slant = longest <= band - 6 ? 0 : band < 18 ? 90 : 50;
    if (slant === 50 && below.length) left = Math.max(left, 0.64 * textWidth(below[0].text) - band / 2 + 8);
    this.box = { left, right: this.width - 10, top: this.height + 6, bottom: this.height + 6 + height };
    const { right, top, bottom } = this.box;
    this.x = scaleOf(x, left, right);
    this.y = y.names ? scaleOf(y, top, bottom) : scaleOf(y, bottom, top);
    for (const { value, text } of side) {
      if (!y.names) this.rule("y", value, "#ECECEC");
      this.text(left - 5, this.y(value), text, "end");
    }
    for (const { value, text } of below) {
      const at = this.x(value);
      if (!x.names) this.rule("x", value, "#ECECEC");
      if (!x.names && at + textWidth(text) / 2 > this.width) continue; // it would be cut off
      if (slant) this.text(at, bottom + 7, text, "end", { transform: `rotate(-${slant} ${pair(at, bottom + 7)})` });
      else this.text(at, bottom + 11, text, "middle");
    }
    const isGrid = x.names && y.names;
    if (!isGrid) this.add("path", { d: `M${left} ${top}V${bottom}H${right}`, stroke: "#888", fill: "none" });
    const textHeight = { 0: 20, 50: 0.77 * longest + 14, 90: longest + 14 }[slant];
    this.height = bottom + (below.length ? textHeight : 4);
    const middle = (top + bottom) / 2;
    if (y.title) this.text(7, middle, y.title, "middle", { "font-size": 12, transform: `rotate(-90 7 ${middle})` });
    if (x.title) this.text((left + right) / 2, this.height + 9, x.title, "middle", { "font-size": 12 });
    if (x.title) this.height += 18;
  }

  // The place in pixels of a point that is given in the units of the axes.
  pixels(x, y) {
    return [this.x(x), this.y(y)];
  }

  // A line across the frame at a value of one axis. With no colour given, it is dark and dashed.
  rule(axis, value, stroke) {
    const { left, right, top, bottom } = this.box;
    const at = this[axis](value);
    const ends = axis === "x" ? [at, top, at, bottom] : [left, at, right, at];
    this.segment(...ends, stroke ?? INK, stroke ? {} : DASHED);
  }

  // Labels the `points` ({x, y, text}), clear of one another, of the `others` and of the frame's edge.
  // Each label tries twelve directions at growing distances, and takes the place that costs least. Distance costs,
  // as does covering dots, which `crowd(left, top, right, bottom)` counts. A label with no room is left out.
  labels(points, others = points, crowd = () => 0) {
    const taken = others.map(({ x, y }) => [x - 4, y - 4, x + 4, y + 4]);
    const meets = ([a, b, c, d], boxes) => boxes.some((box) => a < box[2] && c > box[0] && b < box[3] && d > box[1]);
    const { left, right, top, bottom } = this.box;
    for (const point of points) {
      const { x, y, text, style } = point;
      const half = textWidth(text) / 2 + 2;
      const placed = pluck(this.names, "box");
      let best = { cost: Infinity };
      for (const gap of [6, 14, 24, 38, 56, 80, 110, 150]) {
        for (let turn = 0; turn < 12 && gap < best.cost; turn++) {
          const cx = clamp(x + Math.sin((turn * Math.PI) / 6) * (gap + half), left + half, right - half);
          const cy = y - Math.cos((turn * Math.PI) / 6) * (gap + 6);
          const box = [cx - half, cy - 6.5, cx + half, cy + 6.5];
          if (box[1] < top || box[3] > bottom || meets(box, taken)) continue;
          // The line from the point to its label, as ten small boxes, should not cross another label.
          const end = [clamp(x, box[0], box[2]), clamp(y, box[1], box[3])];
          const line = upTo(gap > 6 ? 10 : 0)
            .map((k) => [x + ((end[0] - x) * k) / 10, y + ((end[1] - y) * k) / 10])
            .map(([a, b]) => [a - 1, b - 1, a + 1, b + 1]);
          const cost = gap + 14 * Math.sqrt(crowd(...box)) + (line.some((step) => meets(step, placed)) ? 200 : 0);
          if (cost < best.cost) best = { cost, box, cx, cy, end, line };
        }
      }
      if (!best.box) continue;
      taken.push(best.box, ...best.line);
      this.names.push({ box: best.box, point });
      this.segment(x, y, ...best.end, "#555", { "stroke-width": 0.6 });
      this.text(best.cx, best.cy, text, "middle", { class: "name", ...style });
    }
  }

  // The point whose label is at a place.
  nameAt(x, y) {
    const covers = ({ box: [left, top, right, bottom] }) => x > left && x < right && y > top && y < bottom;
    return this.names.find(covers)?.point;
  }

  // The spot nearest to a place. It has a `text`, and perhaps a way to `choose` it. One with no x spans its row.
  nearestSpot(x, y) {
    const distance = (spot) => Math.hypot((spot.x ?? x) - x, spot.y - y);
    return this.spots.filter((spot) => distance(spot) < NEAR).sort((a, b) => distance(a) - distance(b))[0];
  }

  // What the pointer finds at a place. A figure that is not made of spots replaces this.
  at = this.nearestSpot;

  picture(margin = 0) {
    const size = { width: this.width + 2 * margin, height: Math.ceil(this.height) + 2 * margin };
    const viewBox = `${-margin} ${-margin} ${size.width} ${size.height}`;
    const picture = svg("svg", { ...size, viewBox, "font-family": FONT, "font-size": 11, fill: INK }, this.root);
    if (margin) picture.prepend(svg("rect", { x: -margin, y: -margin, ...size, fill: "white" }));
    return picture;
  }
}
