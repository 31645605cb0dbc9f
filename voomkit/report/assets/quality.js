// The figures of the samples. page.py gives each its `kind` and its numbers.

const MOST_NAMED = 30;
const columnNamed = (name) => DATA.columns.find((column) => column.name === name);

// Samples down the side, group by group. `draw(j, top, bottom, fill)` draws one, and gives its text.
function sampleRows(plot, x, draw) {
  const column = columnNamed(state.colour);
  const [colour, key] = [colouring(column), column.codes ?? column.values];
  const order = upTo(SAMPLES.length).sort((a, b) => key[a] - key[b]);
  const isNamed = order.length <= MOST_NAMED;
  colour.key(plot);
  plot.frame(
    x,
    { names: order.map(of(SAMPLES)), hidden: !isNamed, title: !isNamed && counted(order.length, "sample") },
    isNamed ? Math.max(130, 18 * order.length) : 320,
  );
  const half = order.length > 100 ? 0.5 : 0.38;
  order.forEach((j, row) =>
    plot.spots.push({
      y: plot.y(row),
      text: `${SAMPLES[j]}: ${draw(j, plot.y(row - half), plot.y(row + half), colour.of(j))}`,
    }),
  );
}

const SAMPLE_FIGURES = {
  map(plot, { axis, axes, explained }) {
    const dims = state.dims.split(",").map((k) => Math.min(k, axes.length) - 1);
    const [colour, shape] = [colouring(columnNamed(state.colour)), shaping(columnNamed(state.shape))];
    colour.key(plot);
    shape.key(plot);
    const [x, y] = dims.map((k) => ({
      title: `${axis} ${k + 1} (${Math.round(100 * explained[k])}% of variance)`,
      domain: padded(axes[k], 0.12),
    }));
    plot.frame(x, y, 290);
    const points = SAMPLES.map((name, j) => ({
      x: plot.x(axes[dims[0]][j]),
      y: plot.y(axes[dims[1]][j]),
      text: `${name}: ${colour.label(j)}`,
    }));
    points.forEach(({ x, y }, j) => plot.mark(x, y, colour.of(j), shape.of(j), points.length > 100 ? 0.6 : 1.2));
    // Of many samples, only those that the checks mention are named.
    const named = upTo(SAMPLES.length).filter((j) => SAMPLES.length <= MOST_NAMED || DATA.flagged[j]);
    const names = shortened(SAMPLES, 110);
    const labels = named.slice(0, MOST_NAMED).map((j) => ({ ...points[j], j, text: names[j] }));
    plot.labels(labels, undefined, points);
    plot.at = (x, y) => points[plot.nameAt(x, y)?.j] ?? Plot.prototype.at.call(plot, x, y);
    plot.spots = points;
  },

  distances(plot, { order, cells, runs }) {
    const limits = extent(cells.flatMap((row) => [...row]));
    const colours = ["#084594", "#6BAED6", "#EBF3FB"];
    const samples = runs.map((run) => run.map(of(order)));
    drawGrid(plot, {
      cells: cells.map((row) => [...row]),
      runs: samples,
      bars: [columnNamed(state.colour)],
      colours,
      limits,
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
    sampleRows(
      plot,
      { title: "Difference from gene's median (log2)", domain: padded([...low, ...high]) },
      (j, top, bottom, fill) => {
        plot.line(
          [low[j], high[j]].map((end) => [plot.x(end), (top + bottom) / 2]),
          SAMPLES.length > MOST_NAMED ? "#ddd" : "#777",
        );
        plot.rect(plot.x(q1[j]), top, plot.x(q3[j]), bottom, fill);
        plot.rect(plot.x(median[j]) - 1, top, plot.x(median[j]) + 1, bottom, "black");
        return `median ${fixed(median[j])}`;
      },
    );
    plot.rule("x", 0);
  },

  curves(plot, { samples, grid, heights }) {
    const colour = colouring(columnNamed(state.colour));
    colour.key(plot);
    const highest = padded(heights.flatMap((curve) => [...curve]))[1];
    plot.frame(
      { title: `Expression (${UNIT})`, domain: extent(grid) },
      { title: "Density of genes", domain: [0, highest] },
      240,
    );
    samples.forEach((j, k) => {
      const points = Array.from(heights[k], (height, i) => [plot.x(grid[i]), plot.y(height)]);
      plot.line(points, colour.of(j), { "stroke-width": 1.5, opacity: 0.7 });
      plot.spots.push(...points.map(([x, y]) => ({ x, y, text: SAMPLES[j] })));
    });
  },

  trend(plot, { unit, x, y, curve }) {
    plot.frame(
      { title: unit, domain: padded(x, 0.03) },
      { title: `√(residual SD of ${UNIT})`, domain: [0, padded(y)[1]] },
      270,
    );
    const [across, up] = [(gene) => plot.x(x[gene]), (gene) => plot.y(y[gene])];
    const spots = new Map(upTo(x.length).map((gene) => [(across(gene) >> 1) * 4096 + (up(gene) >> 1), gene]));
    plot.dots(
      [...spots.values()].filter((gene) => !Number.isNaN(x[gene] + y[gene])),
      across,
      up,
      "#8A9199",
      3,
      0.5,
    );
    plot.line(
      Array.from(curve[0], (at, k) => [plot.x(at), plot.y(curve[1][k])]),
      "black",
      { "stroke-width": 2.5 },
    );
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
