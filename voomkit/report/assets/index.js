// The index of several analyses: one gene across them all, and each analysis set against the first.

const STATUS_COLOURS = { neither: GREY, both: INK, opposite: PALETTE[4], lost: BLUE, gained: VERMILION };

// The only choice on this page is the gene. The report of one analysis has the View of view.js instead.
class View {
  constructor({ gene }) {
    this.gene = geneWithId(gene) ?? geneWithId(GENES.first);
  }
}

function showGeneAcross() {
  const search = $("#search");
  const note = $("#search-note");
  let found;
  search.oninput = () => {
    found = findGenes(search.value);
    const others = found?.genes.length > 1 ? `This is the first of ${whole(found.genes.length)} genes that match.` : "";
    note.replaceChildren(...searchNotes(found ?? {}), others);
    if (found?.genes.length) choose(found.genes[0], "search");
  };
  whenChanged(["gene"], ({ gene }) => {
    $("[data-gene]").textContent = geneName(gene);
    if (gene !== found?.genes[0]) search.value = note.textContent = ""; // it was chosen by a click or by Back
  });

  const isSeveral = new Set(pluck(CONTRASTS, "title")).size > 1;
  const about = "In colour where the gene is significant.";
  const heading = ({ gene }) => ({
    lines: [`Fold change of ${geneName(gene)}`, isSeveral ? about : `${CONTRASTS[0].title}. ${about}`],
    file: ["Fold change", geneName(gene)],
  });
  const rows = [...Map.groupBy(CONTRASTS, ({ title }) => title).values()].flat();
  figure("across", ["gene"], heading, (plot, { gene }) => {
    const row = (contrast) => {
      const direction = contrast.effect?.[gene] < 0 ? DOWN : UP;
      const call = contrast.fdr[gene] < contrast.runFdr ? direction : NOT;
      return { contrast, call, title: isSeveral ? `${contrast.run}: ${contrast.title}` : contrast.run };
    };
    drawIntervals(plot, gene, rows.map(row));
  });
}

function showPair({ a: first, b: second, status }, number) {
  const [a, b] = [CONTRASTS[first], CONTRASTS[second]];
  const statuses = Object.keys(STATUS_COLOURS);
  const words = {
    neither: "in neither",
    both: "in both",
    opposite: "in both, in opposite directions",
    lost: `only in “${a.run}”`,
    gained: `only in “${b.run}”`,
  };
  const statusOf = (gene) => levelOf(status, gene);
  const bestFdr = (gene) => Math.min(...[a, b].map(({ fdr }) => (Number.isNaN(fdr[gene]) ? 1 : fdr[gene])));
  const genes = upTo(GENES.tested).sort((one, other) => bestFdr(one) - bestFdr(other));
  const hits = genes.filter((gene) => statusOf(gene) !== "neither");
  const heading = () => ({
    lines: [`“${b.run}” against “${a.run}”`, `${a.title}; significant means FDR < ${DATA.fdr}`],
    file: [a.title, b.run, "against", a.run],
  });

  const columns = [
    ["gene_id", lookUp(GENES.ids)],
    ["symbol", (gene) => GENES.symbols[gene] ?? ""],
    ...[a, b].flatMap(({ run, effect, fdr }) => [
      [`${run}.log_fc`, effect && lookUp(effect)],
      [`${run}.adj_p_value`, lookUp(fdr)],
    ]),
    ["status", statusOf],
  ];
  const save = () => saveTable(heading(), columns, hits);
  offer($(`#pair-${number} [data-download]`), hits.length, `the ${whole(hits.length)} significant in either`, save);

  figure(`pair-${number}`, ["gene"], heading, (plot) => {
    const present = statuses.filter((name) => status.levels.includes(name));
    const items = present.map((name) => ({ text: words[name], fill: STATUS_COLOURS[name] }));
    plot.legend("Significant", items);
    const domain = padded([...extent(a.effect), ...extent(b.effect)]);
    const [x, y] = [a, b].map(({ run }) => ({ title: `log2 fold change in “${run}”`, domain }));
    plot.frame(x, y, plot.isSaved ? 520 : 340);
    const kinds = status.codes.map((code) => statuses.indexOf(status.levels[code]));
    const scatter = new Scatter(plot, a.effect, b.effect, kinds);
    scatter.draw(genes, Object.values(STATUS_COLOURS), 3.6, 0.7);
    plot.segment(...domain.flatMap((end) => plot.pixels(end, end)), MUTED, DASHED);
    scatter.label([]);
    scatter.respond(genes, [], (gene) => `significant ${words[statusOf(gene)]}`);
  });
}

start(() => {
  showGeneAcross();
  DATA.pairs.forEach(showPair);
  preparePrinting();
});
