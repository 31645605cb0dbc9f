// The volcano and MD plots, with a dot for every gene, and the histogram of p-values.

const MOST_MARKED = 300; // larger selections keep small dots
const FADED = 0.16; // the opacity of the genes outside a selection

const cloudAxes = remembered((contrast, estimate) => {
  const { p, effect, isF } = contrast;
  const domainOf = (values, fromZero) => [fromZero ? 0 : padded(values)[0], padded(values, 0.1)[1]];
  const change = `${isShrunk(contrast, estimate) ? "Shrunken " : ""}log2 fold change`;
  const title = isF ? "Spread of fitted values (log2)" : change;
  // Shrunken changes keep the range of the raw ones, or else changes of 1e-7 could be stretched across the plot.
  const size = { title, values: changesOf(contrast, estimate), domain: domainOf(effect, isF) };
  const logP = p.map((value) => -Math.log10(Math.max(value, 1e-300)));
  return new Map([
    ["volcano", [size, { title: "−log10 p-value", values: logP, domain: domainOf(logP, true) }]],
    ["md", [{ title: `Average expression (${UNIT})`, values: GENES.average, domain: domainOf(GENES.average) }, size]],
  ]);
});

function genesInBox(key) {
  const [file, kind, ...rest] = key.split(",");
  const contrast = CONTRASTS.find((each) => each.file === file);
  const [x, y] = (contrast && cloudAxes(contrast, rest[4]).get(kind)) ?? [];
  if (!x || rest.length < 4) return undefined;
  const [x0, x1, y0, y1] = rest.map(Number);
  const isInside = (gene) =>
    x.values[gene] >= x0 && x.values[gene] <= x1 && y.values[gene] >= y0 && y.values[gene] <= y1;
  const ranges = `${x.title} ${brief(x0)} to ${brief(x1)}, ${y.title} ${brief(y0)} to ${brief(y1)}`;
  const where = CONTRASTS.length > 1 ? ` in ${contrast.title}` : "";
  return { genes: upTo(GENES.tested).filter(isInside), label: `genes with ${ranges}${where}` };
}

function drawCloud(kind, plot, view) {
  const { contrast, calls, selection, listed } = view;
  const [across, up] = cloudAxes(contrast, view.estimate).get(kind);
  // Pale grey would not stand out from the faded genes, so a selection has a dark grey, in the legend too.
  const colours = selection ? CALL_COLOURS.with(NOT, INK) : CALL_COLOURS;
  const possible = [UP, ...(contrast.isF ? [] : [DOWN]), ...(view.fold > 1 ? [SMALL] : []), NOT];
  const items = possible.map((call) => ({ text: view.callNames[call], fill: colours[call] }));
  plot.legend(selection ? "Selected" : "", items);
  if (selection) plot.note("The other genes are faded.");
  plot.frame(across, up, plot.isSaved ? 380 : 290);
  const cloud = new Scatter(plot, across.values, up.values, calls);
  const size = calls.length > 2000 ? 3.6 : 6;
  const marked = selection && listed.length <= MOST_MARKED ? listed : [];
  cloud.draw(view.ranked, CALL_COLOURS, size, selection ? FADED : 0.75);
  if (selection) cloud.draw(listed, colours, marked.length ? (marked.length > 60 ? 5.5 : 7) : size, 0.95);
  if (kind === "md" && !contrast.isF) plot.rule("y", 0);

  const named = selection
    ? listed.slice(0, listed.length > 40 ? 15 : 40)
    : [UP, DOWN].flatMap((call) => listed.filter((gene) => calls[gene] === call).slice(0, contrast.isF ? 8 : 4));
  cloud.label(named);
  cloud.respond(view.ranked, marked, (gene) => verdict(gene, view));
  plot.brush = ([x0, y0], [x1, y1]) => {
    const range = (scale, pixels) => extent(pixels.map((pixel) => Number(scale.invert(pixel).toPrecision(4))));
    const edges = [...range(plot.x, [x0, x1]), ...range(plot.y, [y0, y1])];
    select(`box:${[contrast.file, kind, ...edges, view.estimate]}`);
  };
}

function drawPValues(plot, { contrast }) {
  const heights = upTo(20).fill(0);
  for (const p of contrast.p) if (p >= 0) heights[Math.min(19, Math.floor(20 * p))]++;
  plot.note("The dashed line is the level expected if no gene changed.");
  plot.frame({ title: "p-value", domain: [0, 1] }, { title: "Genes", domain: [0, padded([0, ...heights])[1]] }, 260);
  heights.forEach((height, k) => {
    plot.rect(plot.x(k / 20) + 0.5, plot.y(0), plot.x((k + 1) / 20) - 0.5, plot.y(height), PALETTE[5]);
    plot.spots.push({ x: plot.x((k + 0.5) / 20), y: plot.y(height), text: counted(height, "gene") });
  });
  plot.rule("y", mean(heights));
}

function showClouds() {
  for (const [kind, title] of Object.entries({ volcano: "Volcano plot", md: "MD plot" })) {
    const heading = (view) => view.heading(title, view.selection ? view.listing : "");
    figure(kind, CHOSEN, heading, (plot, view) => drawCloud(kind, plot, view));
    $(`[data-figure="${kind}"] .chart`).onkeydown = (event) => {
      const step = { ArrowLeft: -1, ArrowRight: 1 }[event.key];
      const next = step && !event.altKey ? view.rows[view.rows.indexOf(view.gene) + step] : undefined;
      if (next !== undefined) choose(next, "arrows");
    };
  }
  figure("p-values", ["contrast"], (view) => view.heading("P-values", "", { about: "" }), drawPValues);
}
