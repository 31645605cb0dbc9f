// Heatmaps: the grid itself, and the heatmap of the genes listed.

const MOST_CELLS = 6000;
const BLUE_TO_RED = ["#2166AC", "#92C5DE", "#F7F7F7", "#F4A582", "#B2182B"];

// Draws `cells[row][column]`, under a coloured bar for each of the sample columns in `bars`.
// `runs` lists the samples in each column of the grid, of which a large study has several.
function drawGrid(plot, { cells, names, runs, bars, colours, limits: [low, high], unit, height, chooseRow }) {
  plot.ramp(unit, colours, low, high);
  for (const bar of bars) colouring(bar).key(plot);
  plot.height += 13 * bars.length;
  const columns = runs.map((run) => SAMPLES[run[0]] + (run.length > 1 ? ` and ${run.length - 1} more` : ""));
  const indent = widest(pluck(bars, "name")) + 10;
  plot.frame({ names: columns, hidden: runs.length > 40 }, { names: names ?? columns }, height, indent);

  // The cells of each of 41 shades make one path. A missing value has no shade, and stays blank.
  const paths = upTo(41).map(() => []);
  const square = `h${tenth(plot.x.step + 0.3)}v${tenth(plot.y.step + 0.3)}h-${tenth(plot.x.step + 0.3)}z`;
  const shadeOf = (value) => Math.round(40 * clamp((value - low) / (high - low || 1), 0, 1));
  cells.forEach((row, i) => {
    row.forEach((value, k) => paths[shadeOf(value)]?.push(`M${pair(...plot.pixels(k - 0.5, i - 0.5))}${square}`));
  });
  paths.forEach((path, shade) => {
    const fill = blend(colours, shade / 40);
    if (path.length) plot.add("path", { d: path.join(""), fill, "shape-rendering": "crispEdges" });
  });

  // Neighbouring samples of one colour make one rectangle of a bar.
  const samples = runs.flatMap((run, k) => run.map((j, place) => ({ j, x: plot.x(k - 0.5 + place / run.length) })));
  bars.forEach((bar, number) => {
    const colour = colouring(bar);
    const y = plot.box.top - 13 * (bars.length - number) - 1;
    const starts = samples.filter(({ j }, k) => !k || colour.of(j) !== colour.of(samples[k - 1].j));
    starts.forEach(({ j, x }, k) => plot.rect(x, y, starts[k + 1]?.x ?? plot.box.right, y + 11, colour.of(j)));
    plot.text(plot.box.left - 5, y + 5, bar.name, "end", { "font-style": "italic" });
  });
  // A row's name counts as part of the row.
  plot.at = (x, y) => {
    const [row, k] = [Math.round(plot.y.invert(y)), Math.round(plot.x.invert(x))];
    if (!cells[row] || k >= runs.length) return undefined;
    const name = (names ?? columns)[row];
    const text = k < 0 ? name : `${name}, ${columns[k]}: ${fixed(cells[row][k])}`;
    return { text, choose: chooseRow && (() => chooseRow(row)) };
  };
}

// The samples in the order of the first column, with ties broken by the others.
function samplesSortedBy(columns) {
  const keys = columns.map(({ codes, values }) => codes ?? values);
  return upTo(SAMPLES.length).sort((a, b) => keys.reduce((order, key) => order || key[a] - key[b], 0));
}

// The listed genes with the smallest p-values: twenty if nothing is selected, or else as many as can be drawn.
function heatmapGenes({ listed, selection }) {
  const most = selection ? Math.min(500, Math.floor(MOST_CELLS / DATA.runs.length)) : 20;
  return listed.filter((gene) => DATA.expression.rows[gene]).slice(0, most);
}

function drawHeatmap(plot, view) {
  const genes = heatmapGenes(view);
  if (!genes.length) return plot.paragraph("No gene to draw.", 13);
  const { groups, covariate, partners, effect, isF } = view.contrast;
  const bars = [groups, covariate, partners].filter(Boolean);
  const order = samplesSortedBy(bars);
  const runs = DATA.runs.map((run) => run.map(lookUp(order)));
  const isScaled = state.scale === "z";
  const rows = genes.map((gene) => {
    const values = valuesOf(gene);
    const centre = mean(values);
    const n = values.filter(Number.isFinite).length;
    const unit = isScaled ? Math.sqrt((mean(values.map((value) => (value - centre) ** 2)) * n) / (n - 1)) || 1 : 1;
    const cells = runs.map((run) => (mean(run.map((j) => values[j])) - centre) / unit);
    // Genes are sorted by fold change. An F-test has none, so its genes are sorted by where in the row they are high.
    const high = cells.map((cell) => Math.max(0, cell) ** 2);
    return { gene, cells, place: isF ? mean(high.map((weight, k) => weight * k)) / mean(high) : -effect[gene] };
  });
  rows.sort((a, b) => a.place - b.place);
  const cells = pluck(rows, "cells");
  const sizes = Float32Array.from(cells.flat().filter(Number.isFinite), Math.abs).sort();
  const limit = Math.max(0.5, tenth(sizes[Math.floor(0.97 * sizes.length)] ?? 0)); // outliers must not set the scale
  const symbols = genes.map(geneName);
  const isRepeated = (name) => symbols.indexOf(name) !== symbols.lastIndexOf(name);
  drawGrid(plot, {
    cells,
    names: rows.map(({ gene }) => geneName(gene) + (isRepeated(geneName(gene)) ? ` ${GENES.ids[gene]}` : "")),
    runs,
    bars,
    colours: BLUE_TO_RED,
    limits: [-limit, limit],
    unit: isScaled ? "z-score" : "log2 from mean",
    height: rows.length > 60 ? 480 : clamp(280, 12 * rows.length, 26 * rows.length),
    chooseRow: (row) => choose(rows[row].gene),
  });
}

// Which genes are drawn, and how many of them are significant.
function describeHeatmap(view) {
  const { listed, listing, selection, show } = view;
  const genes = heatmapGenes(view);
  const among = selection || show !== "all" ? ` among ${listing}` : "";
  const stored = genes.at(-1) === listed[genes.length - 1] ? "" : ", of those whose values are in this page";
  const best = `the ${counted(genes.length, "gene")} with the smallest p-values${among}${stored}`;
  return [genes.length < listed.length ? best : listing, genes.length ? view.tally(genes) : "there is no gene to draw"];
}

function heatmapHeading(view) {
  const [subject, about] = describeHeatmap(view);
  const byThresholds = view.show !== "all" || view.selection?.kind === "overlap";
  return view.heading("Heatmap", subject, { about, byThresholds });
}

function showHeatmap() {
  figure("heatmap", [...LISTED, "scale"], heatmapHeading, drawHeatmap);
  whenChanged(LISTED, (view) => ($("[data-drawn]").textContent = `Shown: ${describeHeatmap(view).join("; ")}.`));
}
