// The chosen gene: its result in words, and its expression in each sample.

const MOST_JOINED = 30;

// Vega fails on a title that names a member of every object, such as "constructor".
const titleOf = ({ name }) => (name in {} ? `${name} ` : name);

class GenePanel {
  constructor(figure, explorer) {
    Object.assign(this, { figure, explorer });
    const { groups, covariate, partners } = explorer.contrast;
    this.colours = covariate && groups ? groups : partners?.levels.length <= DATA.palette.length ? partners : null;
    const pairs = partners?.codes.map((code, j) => `${code} ${groups?.codes[j]} ${covariate?.values[j]}`);
    this.joined = Boolean(pairs) && new Set(pairs).size === pairs.length && partners.levels.length <= MOST_JOINED;
    figure.querySelector('[data-role="key"]').textContent = this.joined
      ? `Lines join samples with the same ${partners.name}.`
      : covariate ? "" : "Bars are group averages.";
    this.chart = new Chart(figure, (width) => this.spec(width));
  }

  show(gene) {
    this.figure.querySelector("h4").textContent = geneName(gene);
    this.figure.querySelector(".facts").textContent = this.facts(gene).filter(Boolean).join("\n");
    this.chart.redraw();
  }

  facts(gene) {
    const { isF, effect, margin, fdr, up, down } = this.explorer.contrast;
    const about = DATA.annotation.filter(([, texts]) => texts[gene]).map(([name, texts]) => `${name}: ${texts[gene]}`);
    const change = (side) => logChange(effect[gene] + side * margin[gene], this.explorer.contrast);
    const way = effect[gene] > 0 ? up : down;
    const fold = /^(higher|lower)/.test(way) ? `${Number((2 ** Math.abs(effect[gene])).toPrecision(3))}-fold ${way}, ` : "";
    return [
      [DATA.genes.symbols[gene] && DATA.genes.ids[gene], ...about].filter(Boolean).join(" · "),
      `${fold}FDR ${probability(fdr[gene])}${fdr[gene] < this.explorer.fdr ? "" : " (not significant)"}`,
      !isF && `log2 fold change ${change(0)} (95% interval ${change(-1)} to ${change(1)})`,
      !VALUE_ROWS.has(gene) && "This gene's values by sample are not in this page; see log_cpm.tsv.",
    ];
  }

  rows() {
    const { groups, covariate, partners } = this.explorer.contrast;
    const level = (grouping, j) => grouping?.levels[grouping.codes[j]] ?? "";
    return expressionOf(this.explorer.chosen).map((row, j) => ({
      ...row,
      x: covariate ? covariate.values[j] : level(groups, j),
      partner: level(partners, j),
      colour: level(this.colours, j),
      jitter: this.joined || covariate ? 0 : ((j * 0.618) % 1) - 0.5,
    }));
  }

  spec(width) {
    const { groups, covariate } = this.explorer.contrast;
    const room = (width - 60) / (groups?.levels.length ?? 1);
    const slant = groups?.levels.some((level) => 6.5 * level.length > room) ? -40 : 0;
    const x = covariate
      ? { type: "quantitative", title: titleOf(covariate), scale: { zero: false, padding: 12 } }
      : { type: "nominal", title: titleOf(groups), scale: { domain: groups.levels }, axis: { labelAngle: slant, labelLimit: 130 } };
    // The first two colours mean the compared groups throughout the page.
    const range = this.colours === groups ? DATA.palette : [...DATA.palette.slice(2, -1), ...DATA.palette.slice(0, 2), DATA.palette.at(-1)];
    const color = this.colours
      ? { field: "colour", scale: { domain: this.colours.levels, range }, legend: { title: titleOf(this.colours), orient: "bottom", columns: Math.floor(width / 85), labelLimit: 70 } }
      : { value: DATA.palette[0] };
    const tooltip = [
      { field: "sample" },
      { field: "value", type: "quantitative", title: "log2 CPM", format: ".2f" },
      ...(COUNTS ? [{ field: "reads", type: "quantitative", format: ",.0f" }] : []),
    ];
    const y = { field: "value", type: "quantitative", title: "Expression (log2 CPM)", scale: { zero: false, padding: 12 } };
    const xOffset = { expr: `datum.jitter * ${Math.min(0.5 * room, 14 + DATA.samples.length)}` };
    const dots = { mark: { type: "circle", size: DATA.samples.length > 60 ? 22 : 80, opacity: 0.85, xOffset }, encoding: { color, tooltip } };
    const lines = { mark: { type: "line", strokeWidth: 1.5, opacity: 0.6 }, encoding: { color, detail: { field: "partner" } } };
    const means = { mark: { type: "tick", color: "black", thickness: 2, size: Math.min(0.7 * room, 70) }, encoding: { y: { ...y, aggregate: "mean" } } };
    return {
      height: 215,
      data: { name: "samples" },
      datasets: { samples: this.rows() },
      encoding: { x: { field: "x", ...x }, y },
      layer: this.joined ? [lines, dots] : covariate ? [dots] : [dots, means],
    };
  }
}
