// One contrast's controls, plots, tables and chosen gene, kept in step.

const SLIDER_STOPS = { fdr: [1e-6, 1e-5, 1e-4, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25], fold: [1, 1.1, 1.2, 1.5, 2, 3, 4, 8, 16] };

class Explorer {
  constructor(section, contrast) {
    Object.assign(this, { section, contrast, chosen: contrast.order[0] });
    const box = section.querySelector('[data-role="genes"]');
    [this.search, this.kind] = [box.querySelector("input"), box.querySelector("select")];
    this.table = new Table(box, { ...geneColumns(this), file: contrast.file, noun: "gene", choose: (gene) => this.choose(gene) });
    this.clouds = showClouds(section, this);
    this.panel = new GenePanel(section.querySelector('[data-role="gene"]'), this);
    this.inputs = ["fdr", "fold"].map((name) => linkedInput(section, name, () => this.applyThresholds()));
    this.kind.onchange = () => this.list();
    this.search.oninput = () => {
      this.list();
      if (this.search.value.trim() && this.table.rows.length) this.choose(this.table.rows[0]);
    };
    this.applyThresholds();
  }

  passes(gene) {
    return this.contrast.fdr[gene] < this.fdr && Math.abs(this.contrast.effect[gene]) >= this.leastEffect;
  }

  call(gene) {
    if (!this.passes(gene)) return "not significant";
    return this.contrast.isF ? "significant" : this.contrast.effect[gene] > 0 ? "up" : "down";
  }

  applyThresholds() {
    if (!this.inputs.every((input) => input.value && input.validity.valid)) return;
    [this.fdr, this.leastEffect] = [this.inputs[0].valueAsNumber, Math.log2(this.inputs[1].valueAsNumber)];
    this.hits = this.contrast.order.filter((gene) => this.passes(gene));
    const up = this.hits.filter((gene) => this.contrast.effect[gene] > 0).length;
    const split = [": ", element("span", { className: "up" }, `${whole(up)} up`), ", ", element("span", { className: "down" }, `${whole(this.hits.length - up)} down`)];
    const total = `${whole(this.hits.length)} ${this.hits.length === 1 ? "gene" : "genes"}`;
    this.section.querySelector("output").replaceChildren(total, ...(this.contrast.isF ? [] : split));
    this.section.querySelector('[data-role="fold-note"]').hidden = !this.leastEffect;
    for (const cloud of this.clouds) cloud.recolour();
    this.list();
    this.panel.show(this.chosen);
  }

  list() {
    const { found, message } = findGenes(this.search.value, this.contrast.order);
    const kind = this.kind.value;
    this.table.marked = this.chosen;
    this.table.show(found.filter((gene) => kind === "all" || (kind === "significant" ? this.passes(gene) : this.call(gene) === kind)));
    Object.assign(this.section.querySelector('[data-role="missing"]'), { textContent: message, hidden: !message });
  }

  choose(gene) {
    this.chosen = gene;
    this.table.mark(gene);
    this.panel.show(gene);
    for (const cloud of this.clouds) cloud.ring();
  }
}

function linkedInput(section, name, changed) {
  const [slider, input] = [`[data-slides="${name}"]`, `[name="${name}"]`].map((selector) => section.querySelector(selector));
  const stops = SLIDER_STOPS[name];
  const follow = () => (slider.value = stops.filter((stop) => stop < input.valueAsNumber).length);
  slider.max = stops.length - 1;
  follow();
  slider.oninput = () => ((input.value = stops[slider.value]), changed());
  input.oninput = () => (follow(), changed());
  return input;
}

function geneColumns(explorer) {
  const { isF, effect, margin, p, fdr } = explorer.contrast;
  const { ids, symbols } = DATA.genes;
  const named = (gene) => element("span", {}, element("b", {}, geneName(gene)), " ", element("small", {}, symbols[gene] ? ids[gene] : ""));
  const change = (gene) => element("span", { className: isF || !explorer.passes(gene) ? "" : explorer.call(gene) }, logChange(effect[gene], explorer.contrast));
  const of = (values) => (gene) => values[gene];
  const interval = [["ci_low", (gene) => effect[gene] - margin[gene]], ["ci_high", (gene) => effect[gene] + margin[gene]]];
  return {
    columns: [
      { title: "Gene", value: (gene) => geneName(gene), show: named, isText: true },
      { title: isF ? "Spread (log2)" : "log2 fold\u00a0change", value: of(effect), show: change, largestFirst: true },
      { title: "Mean log2\u00a0CPM", value: of(AVERAGE), show: (gene) => fixed(AVERAGE[gene]), largestFirst: true },
      { title: "p\u2011value", value: of(p), show: (gene) => probability(p[gene]) },
      { title: "FDR", value: of(fdr), show: (gene) => probability(fdr[gene]) },
    ],
    exported: [
      ["gene_id", of(ids)],
      ...(symbols.length ? [["symbol", of(symbols)]] : []),
      ...(isF ? [["spread", of(effect)]] : [["log_fc", of(effect)], ...interval]),
      ["ave_expr", of(AVERAGE)],
      ["p_value", of(p)],
      ["adj_p_value", of(fdr)],
    ],
  };
}

function showSets(box, { sets, file }) {
  const of = (name) => (set) => set[name];
  const table = new Table(box, {
    columns: [
      { title: "Rank", value: (set) => sets.indexOf(set) + 1 },
      { title: "Gene set", value: of("set"), isText: true },
      { title: "Direction", value: of("direction"), show: (set) => element("span", { className: set.direction }, set.direction), isText: true },
      { title: "Genes", value: of("n_genes"), largestFirst: true },
      { title: "Ranking p", value: of("ranking_p_value"), show: (set) => probability(set.ranking_p_value) },
      { title: "p\u2011value", value: of("p_value"), show: (set) => probability(set.p_value) },
      { title: "FDR", value: of("adj_p_value"), show: (set) => probability(set.adj_p_value) },
    ],
    exported: Object.keys(sets[0]).map((name) => [name, of(name)]),
    file: `${file}_sets`,
    noun: "listed set",
  });
  const search = box.querySelector("input");
  search.oninput = () => table.show(sets.filter(({ set }) => set.toLowerCase().includes(search.value.trim().toLowerCase())));
  table.show(sets);
}
