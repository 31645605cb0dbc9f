// The figures of the samples. page.py gives each its `kind` and its numbers.

const MOST_NAMED = 30;
const columnNamed = (name) => DATA.columns.find((column) => column.name === name);

// Colours the samples as the reader chose, and draws the legend.
function sampleColours(plot) {
  const colour = colouring(columnNamed(state.colour));
  colour.key(plot);
  return colour;
}

// A row for each sample, group by group. `draw(j, top, bottom, fill)` draws sample j, and returns its tooltip.
function sampleRows(plot, x, draw) {
  const colour = sampleColours(plot);
  const order = samplesSortedBy([columnNamed(state.colour)]);
  const isNamed = order.length <= MOST_NAMED;
  const y = { names: order.map(lookUp(SAMPLES)), hidden: !isNamed, title: !isNamed && counted(order.length, "sample") };
  plot.frame(x, y, isNamed ? Math.max(130, 18 * order.length) : 320);
  const half = order.length > 100 ? 0.5 : 0.38;
  order.forEach((j, row) => {
    const text = draw(j, plot.y(row - half), plot.y(row + half), colour.of(j));
    plot.spots.push({ y: plot.y(row), text: `${SAMPLES[j]}: ${text}` });
  });
}

const SAMPLE_FIGURES = {
  map(plot, { axis, axes, explained }) {
    const dims = state.dims.split(",").map((k) => Math.min(k, axes.length) - 1);
    const colour = sampleColours(plot);
    const shape = shaping(columnNamed(state.shape));
    shape.key(plot);
    const title = (k) => `${axis} ${k + 1} (${Math.round(100 * explained[k])}% of variance)`;
    plot.frame(...dims.map((k) => ({ title: title(k), domain: padded(axes[k], 0.12) })), 290);
    SAMPLES.forEach((name, j) => {
      const [x, y] = plot.pixels(...dims.map((k) => axes[k][j]));
      plot.mark(x, y, colour.of(j), shape.of(j), SAMPLES.length > 100 ? 0.6 : 1.2);
      plot.spots.push({ x, y, text: `${name}: ${colour.label(j)}` });
    });
    // Of many samples, only those that the checks mention are named.
    const named = upTo(SAMPLES.length).filter((j) => SAMPLES.length <= MOST_NAMED || DATA.flagged[j]);
    const names = shortened(SAMPLES, 110);
    const labels = named.slice(0, MOST_NAMED).map((j) => ({ ...plot.spots[j], j, text: names[j] }));
    plot.labels(labels, plot.spots);
    plot.at = (x, y) => plot.spots[plot.nameAt(x, y)?.j] ?? plot.nearestSpot(x, y);
  },

  distances(plot, { order, cells, runs }) {
    drawGrid(plot, {
      cells,
      runs: runs.map((run) => run.map(lookUp(order))),
      bars: [columnNamed(state.colour)],
      colours: ["#084594", "#6BAED6", "#EBF3FB"],
      limits: extent(cells.flatMap((row) => [...row])),
      unit: "Distance (log2)",
      height: runs.length > MOST_NAMED ? 290 : Math.max(220, 12 * runs.length),
    });
  },

  bars(plot, { values, unit, typical }) {
    sampleRows(plot, { title: unit, domain: [0, padded([0, ...values])[1]] }, (j, top, bottom, fill) => {
      plot.rect(plot.x(0), top, plot.x(values[j]), bottom, fill);
      return brief(values[j]);
    });
    if (typical) plot.rule("x", typical);
  },

  boxes(plot, { quantiles: [low, q1, median, q3, high] }) {
    const x = { title: "Difference from gene's median (log2)", domain: padded([...low, ...high]) };
    sampleRows(plot, x, (j, top, bottom, fill) => {
      const middle = (top + bottom) / 2;
      plot.segment(plot.x(low[j]), middle, plot.x(high[j]), middle, SAMPLES.length > MOST_NAMED ? "#ddd" : "#777");
      plot.rect(plot.x(q1[j]), top, plot.x(q3[j]), bottom, fill);
      plot.rect(plot.x(median[j]) - 1, top, plot.x(median[j]) + 1, bottom, "black");
      return `median ${fixed(median[j])}`;
    });
    plot.rule("x", 0);
  },

  curves(plot, { samples, grid, heights }) {
    const colour = sampleColours(plot);
    const density = { title: "Density of genes", domain: [0, padded(heights.flatMap((curve) => [...curve]))[1]] };
    plot.frame({ title: `Expression (${UNIT})`, domain: extent(grid) }, density, 240);
    samples.forEach((j, k) => {
      const points = Array.from(heights[k], (height, i) => plot.pixels(grid[i], height));
      plot.line(points, colour.of(j), { "stroke-width": 1.5, opacity: 0.7 });
      plot.spots.push(...points.map(([x, y]) => ({ x, y, text: SAMPLES[j] })));
    });
  },

  trend(plot, { unit, x, y, curve: [curveX, curveY] }) {
    const noise = { title: `√(residual SD of ${UNIT})`, domain: [0, padded(y)[1]] };
    plot.frame({ title: unit, domain: padded(x, 0.03) }, noise, 270);
    new Scatter(plot, x, y, new Uint8Array(x.length)).draw(x.keys(), ["#8A9199"], 3, 0.5);
    const points = Array.from(curveX, (at, k) => plot.pixels(at, curveY[k]));
    plot.line(points, "black", { "stroke-width": 2.5 });
  },
};

function showQuality() {
  for (const [name, numbers] of Object.entries(DATA.figures)) {
    const title = $(`[data-figure="${name}"] h4`).textContent;
    const keys = { map: ["colour", "shape", "dims"], trend: [] }[numbers.kind] ?? ["colour"];
    const heading = () => {
      const chosen = keys.filter((key) => state[key]);
      const choices = chosen.map((key) => `${key === "dims" ? "dimensions" : `${key} by`} ${state[key]}`);
      return { lines: [title, choices.join("; ")].filter(Boolean), file: [title, ...choices] };
    };
    figure(name, keys, heading, (plot) => SAMPLE_FIGURES[numbers.kind](plot, numbers));
  }
}
