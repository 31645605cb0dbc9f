// The chosen gene: in words, sample by sample, and across the comparisons.

const MOST_JOINED = 60; // subjects whose samples are joined by lines

// "9.7-fold higher in treated, FDR 2.0e-6". Only a difference between groups is worded as a fold change.
function verdict(gene, { contrast: { effect, fdr, up, down }, changes, isShrunk, calls, callNames }) {
  if (Number.isNaN(fdr[gene])) return "too few values to be tested";
  const way = effect[gene] > 0 ? up : down;
  const fold = brief(2 ** Math.abs(changes[gene]));
  const size = `${fold === "1" ? "no change" : `${fold}-fold ${way}`}${isShrunk ? " (shrunken)" : ""}, `;
  const call = calls[gene] < UP ? ` (${callNames[calls[gene]]})` : "";
  return `${/^(higher|lower)/.test(way) ? size : ""}FDR ${probability(fdr[gene])}${call}`;
}

const restsOn = (gene, { restsOn: column }) => (column ? levelOf(column, gene) : "");

// Says which test gave the gene's p-value, and what limma's own is.
function testOf(gene, { p, limmaP, isF, isStricter, tested }) {
  const name = tested ? `test for more than ${brief(tested)}-fold (TREAT)` : `moderated ${isF ? "F" : "t"}-test`;
  const start = `p-value ${probability(p[gene])}, from`;
  if (!isStricter || limmaP[gene] === p[gene]) return `${start} limma's ${name}`;
  return `${start} the stricter test; limma's ${name} gives ${probability(limmaP[gene])}`;
}

function facts(view) {
  const { gene, contrast } = view;
  if (gene === undefined) return [];
  const { shrunk, lfsr, isF } = contrast;
  const about = DATA.annotation.filter(({ texts }) => texts[gene]).map(({ name, texts }) => `${name}: ${texts[gene]}`);
  const means = contrast.means.map(({ name, values }) => `${name} ${fixed(values[gene])}`);
  const results = [
    testOf(gene, contrast),
    isF ? means.length && `Group means: ${firstFew(means, 12)}` : interval(gene, contrast),
    shrunk && `Shrunken log2 fold change ${logChange(shrunk[gene], contrast)}, lfsr ${probability(lfsr[gene])}`,
    restsOn(gene, contrast) && `Rests on ${restsOn(gene, contrast)}: leaving it out would at least halve the change.`,
  ];
  return [
    [GENES.symbols[gene] && GENES.ids[gene], ...about].filter(Boolean).join(" · "),
    verdict(gene, view),
    ...(Number.isNaN(contrast.p[gene]) ? [] : results),
  ].filter(Boolean);
}

// The gene's fitted value in each sample, as the product of the two matrices that payload.py gives.
function fittedValues(gene, { basis, coefficients }) {
  return upTo(SAMPLES.length).map((j) => basis.reduce((sum, column, k) => sum + column[j] * coefficients[k][gene], 0));
}

// Each sample gets a `place` on the x axis, and perhaps a sideways `shift` from -0.5 to 0.5. `lines` lists the samples
// to join. If no subject has two samples at one place, lines need no shift; otherwise each subject gets a column.
function layOut(samples, { groups, covariate, partners, hasSubjects }) {
  const place = (j) => (covariate ? covariate.values[j] : groups.codes[j]);
  const byPartner = [...Map.groupBy(samples, (j) => partners?.codes[j]).values()];
  const isOneEach = partners && byPartner.every((own) => new Set(own.map(place)).size === own.length);
  const lines = byPartner.length <= MOST_JOINED && (isOneEach || hasSubjects) ? byPartner : [];
  if (covariate || (lines.length && isOneEach)) return { place, lines };
  if (!lines.length) return { place, lines, shift: (j) => ((j * 0.618) % 1) - 0.5 }; // an even jitter
  const shift = (j) => {
    const here = lines.filter((own) => own.some((other) => place(other) === place(j)));
    return (here.findIndex((own) => own.includes(j)) + 0.5) / here.length - 0.5;
  };
  return { place, lines, shift };
}

function drawGene(plot, { gene, contrast }) {
  if (gene === undefined) return;
  const values = valuesOf(gene);
  if (!values) return plot.paragraph("This gene's values are not in this page, but are in log_cpm.tsv.", 13);
  const { groups, covariate, partners } = contrast;
  const samples = upTo(SAMPLES.length).filter((j) => !Number.isNaN(values[j]));
  const { place, shift, lines } = layOut(samples, contrast);
  const fitted = covariate ? fittedValues(gene, DATA.curves[contrast.curve]) : [];
  // Shapes are enough for a few subjects. More need colours too, unless colour already marks the groups' curves.
  const bySubject = lines.length > SHAPES.length && lines.length <= MOST_IN_KEY && !(covariate && groups);
  const colour = colouring(bySubject ? partners : groups);
  const shape = shaping(partners, bySubject ? colour.colours : undefined);
  const expression = { title: `Expression (${UNIT})`, domain: padded([...values, ...fitted], 0.1) };
  plot.frame(axisOf(covariate ?? groups), expression, plot.isSaved ? 300 : 220);
  const room = lines.length ? 0.8 * plot.x.step : Math.min(0.55 * plot.x.step, 14 + samples.length);
  const at = (j, heights = values) => [plot.x(place(j)) + (shift ? room * shift(j) : 0), plot.y(heights[j])];
  const inOrder = (chosen, heights) => chosen.map((j) => at(j, heights)).sort(([a, b], [c, d]) => a - c || d - b);

  const thin = { "stroke-width": lines.length > 8 ? 0.8 : 1.5 };
  for (const own of lines) plot.line(inOrder(own), bySubject ? colour.of(own[0]) : GREY, thin);
  const { counts, rows } = DATA.expression;
  for (const j of samples) {
    const [x, y] = at(j);
    const who = partners ? ` (${partners.name} ${levelOf(partners, j)})` : "";
    const reads = counts ? `, ${whole(counts[(rows[gene] - 1) * SAMPLES.length + j])} reads` : "";
    plot.mark(x, y, colour.of(j), shape.of(j), samples.length > 60 ? 0.55 : 1);
    plot.spots.push({ x, y, text: `${SAMPLES[j]}${who}: ${fixed(values[j])}${reads}` });
  }
  for (const members of Map.groupBy(samples, (j) => groups?.codes[j]).values()) {
    if (covariate) plot.line(inOrder(members, fitted), groups ? colour.of(members[0]) : INK, { "stroke-width": 2.5 });
    else if (shift) {
      const [x, y] = plot.pixels(place(members[0]), mean(members.map(lookUp(values))));
      plot.segment(x - room / 2 - 8, y, x + room / 2 + 8, y, "black", { "stroke-width": 2 });
    }
  }

  const isDoubtful = (j) => restsOn(gene, contrast) === (DATA.hasBlock ? levelOf(partners, j) : SAMPLES[j]);
  const doubtful = samples.filter(isDoubtful).map((j) => ({ x: at(j)[0], y: at(j)[1], text: SAMPLES[j] }));
  plot.labels(doubtful, plot.spots);
  if (covariate && !bySubject) colour.key(plot);
  shape.key(plot);
  const notes = [
    "Each point is a sample.",
    lines.length && `Thin lines join samples with the same ${partners.name}.`,
    covariate ? "The thick line is the model's fit." : shift && "Black bars are group averages.",
    samples.length < SAMPLES.length && `No value in ${counted(SAMPLES.length - samples.length, "sample")}.`,
  ];
  plot.note(notes.filter(Boolean).join(" "));
}

function drawAcross(plot, { gene, limits, contrast: current }) {
  if (gene === undefined) return;
  const rows = CONTRASTS.map((contrast) => ({
    contrast,
    title: fullTitle(contrast),
    call: callsOf(contrast, limits)[gene],
    bold: contrast === current,
    choose: () => change({ contrast: contrast.file, gene: GENES.ids[gene] }),
  }));
  drawIntervals(plot, gene, rows);
}

function showGene() {
  const nameOf = ({ gene }) => (gene === undefined ? "No gene chosen" : geneName(gene));
  const withFacts = (view) => {
    const { lines, file } = view.heading("Expression", nameOf(view), { byThresholds: false });
    return { lines: [...lines, ...facts(view)], file };
  };
  figure("gene", CHOSEN, withFacts, drawGene);
  const across = (view) => view.heading("Across comparisons", nameOf(view), { contrast: EVERY, byThresholds: false });
  figure("across", CHOSEN, across, drawAcross);
  whenChanged(CHOSEN, (view) => {
    for (const name of $$("[data-gene]")) name.textContent = nameOf(view);
    const paragraph = (fact) =>
      element("p", { className: fact.startsWith("Rests on") ? "doubt" : "" }, ...unbroken(fact));
    $(".facts").replaceChildren(...facts(view).map(paragraph));
    for (const line of $$("[data-verdict]")) line.textContent = view.gene === undefined ? "" : verdict(view.gene, view);
  });
}
