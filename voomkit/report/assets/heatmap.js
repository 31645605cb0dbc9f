// Heatmaps: the grid itself, and the heatmap of the genes listed.

const MOST_CELLS = 6000;
const BLUE_TO_RED = ["#2166AC", "#92C5DE", "#F7F7F7", "#F4A582", "#B2182B"];

// A grid of `cells[row][column]`, under a bar for each of the columns in `bars`. `runs` are each column's samples.
function drawGrid(plot, { cells, names, runs, bars, colours, limits: [low, high], unit, height }) {
  plot.ramp(unit, colours, low, high);
  for (const bar of bars) colouring(bar).key(plot);
  plot.height += 13 * bars.length;
  const columns = runs.map((run) => SAMPLES[run[0]] + (run.length > 1 ? ` and ${run.length - 1} more` : ""));
  plot.frame(
    { names: columns, hidden: runs.length > 40 },
    { names: names ?? columns },
    height,
    widest(bars.map(({ name }) => name)) + 10,
  );
  const paths = upTo(41).map(() => []);
  const cell = `h${tenth(plot.x.step + 0.3)}v${tenth(plot.y.step + 0.3)}h-${tenth(plot.x.step + 0.3)}z`;
  cells.forEach((row, i) =>
    row.forEach((value, k) =>
      paths[Math.round(40 * Math.min(1, Math.max(0, (value - low) / (high - low || 1))))]?.push(
        `M${tenth(plot.x(k - 0.5))} ${tenth(plot.y(i - 0.5))}${cell}`,
      ),
    ),
  );
  paths.forEach(
    (path, shade) =>
      path.length &&
      plot.add("path", { d: path.join(""), fill: blend(colours, shade / 40), "shape-rendering": "crispEdges" }),
  );
  const order = runs.flatMap((run, k) => run.map((j, place) => [j, k - 0.5 + place / run.length]));
  bars.forEach((bar, number) => {
    const [{ of }, y] = [colouring(bar), plot.box.top - 13 * (bars.length - number) - 1];
    const starts = order.filter(([j], k) => !k || of(j) !== of(order[k - 1][0]));
    starts.forEach(([j, at], k) =>
      plot.rect(plot.x(at), y, plot.x(starts[k + 1]?.[1] ?? runs.length - 0.5), y + 11, of(j)),
    );
    plot.text(plot.box.left - 5, y + 5, bar.name, "end", { "font-style": "italic" });
  });
  // A row's name counts as part of the row.
  plot.at = (x, y) => {
    const [row, k] = [Math.round(plot.y.invert(y)), Math.round(plot.x.invert(x))];
    if (!cells[row] || k >= runs.length) return undefined;
    const name = (names ?? columns)[row];
    return { row, text: k < 0 ? name : `${name}, ${columns[k]}: ${fixed(cells[row][k])}` };
  };
}

// The listed genes with the smallest p-values: twenty if nothing is selected, or else as many as can be drawn.
function heatmapGenes({ listed, selection }) {
  const most = selection ? Math.min(500, Math.floor(MOST_CELLS / Math.min(SAMPLES.length, DATA.runs.length))) : 20;
  return listed.filter((gene) => DATA.expression.rows[gene]).slice(0, most);
}

const inRuns = (samples) => DATA.runs.map((run) => run.map((place) => samples[place]));

function drawHeatmap(plot, view) {
  const genes = heatmapGenes(view);
  if (!genes.length) return plot.paragraph("No gene to draw.", 13);
  const { groups, covariate, partners, effect, isF } = view.contrast;
  const bars = [groups, covariate, partners].filter(Boolean);
  const keys = bars.map(({ codes, values }) => codes ?? values);
  const runs = inRuns(upTo(SAMPLES.length).sort((a, b) => keys.reduce((order, key) => order || key[a] - key[b], 0)));
  const isScaled = state.scale === "z";
  const rows = genes.map((gene) => {
    const values = valuesOf(gene);
    const [centre, n] = [mean(values), values.filter(Number.isFinite).length];
    const unit = isScaled ? Math.sqrt((mean(values.map((value) => (value - centre) ** 2)) * n) / (n - 1)) || 1 : 1;
    const cells = runs.map((run) => (mean(run.map((j) => values[j])) - centre) / unit);
    // With no direction, genes go by where along the samples they are high.
    const high = cells.map((cell) => Math.max(0, cell) ** 2);
    return { gene, cells, place: isF ? mean(high.map((weight, k) => weight * k)) / mean(high) : -effect[gene] };
  });
  rows.sort((a, b) => a.place - b.place);
  const sizes = Float32Array.from(
    rows.flatMap(({ cells }) => cells.filter(Number.isFinite)),
    Math.abs,
  ).sort();
  const limit = Math.max(0.5, tenth(sizes[Math.floor(0.97 * sizes.length)] ?? 0));
  const symbols = rows.map(({ gene }) => geneName(gene));
  const names = symbols.map((name, row) =>
    symbols.indexOf(name) === symbols.lastIndexOf(name) ? name : `${name} ${GENES.ids[rows[row].gene]}`,
  );
  const height = rows.length > 60 ? 480 : Math.max(12 * rows.length, Math.min(26 * rows.length, 280));
  drawGrid(plot, {
    cells: rows.map(({ cells }) => cells),
    names,
    runs,
    bars,
    colours: BLUE_TO_RED,
    limits: [-limit, limit],
    unit: isScaled ? "z-score" : "log2 from mean",
    height,
  });
  const cellAt = plot.at;
  plot.at = (x, y) => {
    const cell = cellAt(x, y);
    return cell && { ...cell, choose: () => choose(rows[cell.row].gene) };
  };
}

// Which genes are drawn, and how many of them are significant.
function describeHeatmap(view) {
  const [genes, { listed, listing, selection, show }] = [heatmapGenes(view), view];
  const among = selection || show !== "all" ? ` among ${listing}` : "";
  const stored = genes.at(-1) === listed[genes.length - 1] ? "" : ", of those whose values are in this page";
  const best = `the ${counted(genes.length, "gene")} with the smallest p-values${among}${stored}`;
  return [genes.length < listed.length ? best : listing, genes.length ? view.tally(genes) : "there is no gene to draw"];
}

function heatmapHeading(view) {
  const [subject, about] = describeHeatmap(view);
  return view.heading("Heatmap", subject, {
    about,
    byThresholds: view.show !== "all" || view.selection?.kind === "overlap",
  });
}

function showHeatmap() {
  figure("heatmap", [...LISTED, "scale"], heatmapHeading, drawHeatmap);
  part(LISTED, (view) => ($("[data-drawn]").textContent = `Shown: ${describeHeatmap(view).join("; ")}.`));
}
