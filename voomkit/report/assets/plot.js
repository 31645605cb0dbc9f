// Figures as SVG: axes, legends, names and marks. One drawing serves the screen, the printer and the saved file.

const NEAR = 20; // a click chooses what lies within this many pixels, since a finger is not precise

function svg(tag, attributes = {}, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

// Grows downwards: each legend or frame goes under what is already there.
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
    const d = points
      .filter(([x, y]) => Number.isFinite(x + y))
      .map(([x, y], k) => `${k ? "L" : "M"}${tenth(x)} ${tenth(y)}`);
    return this.add("path", { d: d.join(""), stroke, fill: "none", ...attributes });
  }

  rect(x0, y0, x1, y1, fill, attributes = {}) {
    return this.add("path", {
      d: `M${tenth(x0)} ${tenth(y0)}H${tenth(x1)}V${tenth(y1)}H${tenth(x0)}z`,
      fill,
      ...attributes,
    });
  }

  mark(x, y, fill, shape = 0, size = 1) {
    this.add("path", {
      d: `M0 0${SHAPES[shape]}`,
      transform: `translate(${tenth(x)} ${tenth(y)})scale(${size})`,
      fill,
      opacity: 0.88,
    });
  }

  // Thousands of dots, as strokes of no length. Browsers paint many short paths faster than one long one.
  dots(items, x, y, stroke, size, opacity = 0.75) {
    const group = this.add("g", { stroke, "stroke-width": size, "stroke-linecap": "round", "stroke-opacity": opacity });
    for (let start = 0; start < items.length; start += 40) {
      group.append(
        svg("path", {
          d: items
            .slice(start, start + 40)
            .map((item) => `M${tenth(x(item))} ${tenth(y(item))}h0`)
            .join(""),
        }),
      );
    }
  }

  paragraph(text, size, attributes = {}) {
    const lines = [""];
    for (const word of text.split(/(?<=[\s_])/)) {
      if (lines.at(-1) && textWidth(lines.at(-1) + word, size * 1.08) > this.width) lines.push("");
      lines[lines.length - 1] += word;
    }
    for (const line of lines)
      this.text(0, (this.height += size + 4) - size / 2, line, "start", { "font-size": size, ...attributes });
  }

  legend(title, items) {
    const texts = shortened(
      items.map(({ text }) => text),
      this.width - 20,
    );
    let x = title ? textWidth(title) * 1.1 + 10 : 0;
    if (title) this.text(0, this.height + 8, title, "start", { "font-weight": "bold" });
    items.forEach(({ fill, shape }, k) => {
      const width = textWidth(texts[k]) + 26;
      if (x && x + width - 10 > this.width) [x, this.height] = [0, this.height + 16];
      this.mark(x + 6, this.height + 8, fill, shape, 0.9);
      this.text(x + 15, this.height + 8, texts[k]);
      x += width;
    });
    this.height += 18;
  }

  ramp(title, colours, low, high) {
    const [y, start] = [this.height + 8, textWidth(title) * 1.1 + textWidth(brief(low)) + 16];
    this.text(0, y, title, "start", { "font-weight": "bold" });
    this.text(start - 4, y, brief(low), "end");
    for (const k of upTo(20)) this.rect(start + 4 * k, y - 5, start + 4 * k + 4.5, y + 5, blend(colours, k / 19));
    this.text(start + 85, y, brief(high));
    this.height += 18;
  }

  // Draws the axes, and sets the scales `x` and `y` and the `box` inside them. `indent` is the least room at the left.
  frame(x, y, height, indent = 0) {
    const top = this.height + 6;
    const side = ticksOf(y, height, this.width * 0.42);
    let left = Math.max(indent, widest(side.map(([, text]) => text)) + (y.title ? 26 : 8));
    const below = ticksOf(x, this.width - left, this.isSaved ? 220 : 130);
    const longest = widest(below.map(([, text]) => text));
    const band = (this.width - left) / (x.names?.length ?? 1);
    const slant = longest <= band - 6 ? 0 : band < 18 ? 90 : 50;
    if (slant === 50 && below.length) left = Math.max(left, 0.64 * textWidth(below[0][1]) - band / 2 + 8);
    const [right, bottom] = [this.width - 10, top + height];
    this.box = { left, right, top, bottom };
    this.x = scaleOf(x, left, right);
    this.y = y.names ? scaleOf(y, top, bottom) : scaleOf(y, bottom, top);
    for (const [value, text] of side) {
      if (!y.names) this.rule("y", value, "#ECECEC");
      this.text(left - 5, this.y(value), text, "end");
    }
    for (const [value, text] of below) {
      const [at, under] = [this.x(value), bottom + (slant ? 7 : 11)];
      if (!x.names) this.rule("x", value, "#ECECEC");
      if (!x.names && at + textWidth(text) / 2 > this.width) continue; // it would be cut off
      this.text(
        at,
        under,
        text,
        slant ? "end" : "middle",
        slant ? { transform: `rotate(-${slant} ${tenth(at)} ${under})` } : {},
      );
    }
    if (!(x.names && y.names))
      this.add("path", { d: `M${left} ${top}V${bottom}H${right}`, stroke: "#888", fill: "none" });
    this.height = bottom + (!below.length ? 4 : slant ? (slant < 90 ? 0.77 : 1) * longest + 14 : 20);
    const middle = (top + bottom) / 2;
    if (y.title) this.text(7, middle, y.title, "middle", { "font-size": 12, transform: `rotate(-90 7 ${middle})` });
    if (x.title) this.text((left + right) / 2, (this.height += 18) - 9, x.title, "middle", { "font-size": 12 });
  }

  segment(x0, y0, x1, y1, stroke, attributes = {}) {
    this.add("path", { d: `M${tenth(x0)} ${tenth(y0)}L${tenth(x1)} ${tenth(y1)}`, stroke, ...attributes });
  }

  // A line across the frame at a value of one axis. With no colour given, it is dark and dashed.
  rule(axis, value, stroke) {
    const [{ left, right, top, bottom }, at] = [this.box, this[axis](value)];
    const ends = axis === "x" ? [at, top, at, bottom] : [left, at, right, at];
    this.segment(...ends, stroke ?? INK, stroke ? {} : { "stroke-dasharray": "5 4" });
  }

  note(text) {
    this.paragraph(text, 11, { fill: MUTED });
  }

  // Names for points ({x, y, text}), clear of one another and of the frame, and over as few dots as possible.
  // `crowd(left, top, right, bottom)` counts the dots in a box. A name with no room is left out.
  labels(points, crowd = () => 0, others = points) {
    const taken = others.map(({ x, y }) => [x - 4, y - 4, x + 4, y + 4]);
    const meets = ([a, b, c, d], boxes) => boxes.some((box) => a < box[2] && c > box[0] && b < box[3] && d > box[1]);
    const { left, right, top, bottom } = this.box;
    const texts = [];
    for (const point of points) {
      const { x, y, text, style } = point;
      const half = textWidth(text) / 2 + 2;
      let best = { cost: Infinity };
      for (const gap of [6, 14, 24, 38, 56, 80, 110, 150]) {
        for (let turn = 0; turn < 12 && gap < best.cost; turn++) {
          const [dx, dy] = [Math.sin((turn * Math.PI) / 6), -Math.cos((turn * Math.PI) / 6)];
          const [cx, cy] = [Math.min(right - half, Math.max(left + half, x + dx * (gap + half))), y + dy * (gap + 6)];
          const box = [cx - half, cy - 6.5, cx + half, cy + 6.5];
          if (box[1] < top || box[3] > bottom || meets(box, taken)) continue;
          const end = [Math.min(box[2], Math.max(box[0], x)), Math.min(box[3], Math.max(box[1], y))];
          const way = upTo(gap > 6 ? 10 : 0)
            .map((k) => [x + ((end[0] - x) * k) / 10, y + ((end[1] - y) * k) / 10])
            .map(([a, b]) => [a - 1, b - 1, a + 1, b + 1]);
          const cost = gap + 14 * Math.sqrt(crowd(...box)) + (way.some((step) => meets(step, texts)) ? 200 : 0);
          if (cost < best.cost) best = { cost, box, cx, cy, end, way };
        }
      }
      if (!best.box) continue;
      taken.push(best.box, ...best.way);
      texts.push(best.box);
      this.names.push({ box: best.box, point });
      this.segment(x, y, ...best.end, "#555", { "stroke-width": 0.6 });
      this.text(best.cx, best.cy, text, "middle", { class: "name", ...style });
    }
  }

  // The point whose name is at a place.
  nameAt(x, y) {
    return this.names.find(({ box: [left, top, right, bottom] }) => x > left && x < right && y > top && y < bottom)
      ?.point;
  }

  // What lies at a place: its `text`, and perhaps a way to `choose` it. Figures that are not made of spots replace this.
  at(x, y) {
    const distance = (spot) => Math.hypot((spot.x ?? x) - x, spot.y - y);
    return this.spots.filter((spot) => distance(spot) < NEAR).sort((a, b) => distance(a) - distance(b))[0];
  }

  picture(margin = 0) {
    const [width, height] = [this.width + 2 * margin, Math.ceil(this.height) + 2 * margin];
    const paper = margin ? [svg("rect", { x: -margin, y: -margin, width, height, fill: "white" })] : [];
    return svg(
      "svg",
      {
        width,
        height,
        viewBox: `${-margin} ${-margin} ${width} ${height}`,
        "font-family": FONT,
        "font-size": 11,
        fill: INK,
      },
      ...paper,
      this.root,
    );
  }
}
