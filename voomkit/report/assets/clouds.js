// The volcano and MD plots: every gene as a dot, coloured by the thresholds.

const CALL_COLOURS = { up: "#D55E00", down: "#0072B2", significant: "#D55E00", "not significant": "#B4B9BE" };
const CLOUD_HEIGHT = 290;
const MOST_LABELS = 8;
const REACH = 20; // pixels from a click to the gene that it chooses, as fingers are blunt

class Cloud {
  // `x` and `y` each have a `title` and `values` by gene. `explorer` has the calls and the chosen gene.
  constructor(figure, explorer, x, y) {
    Object.assign(this, { explorer, x: withDomain(x), y: withDomain(y) });
    this.chart = new Chart(
      figure,
      (width) => this.spec(width),
      (view) => view.addEventListener("click", (event, item) => this.clicked(event, item)),
    );
  }

  recolour() {
    if (this.size) this.chart.update({ dots: this.dots(), labels: this.labels() });
  }

  ring() {
    this.chart.update({ chosen: [this.point(this.explorer.chosen)] });
  }

  point(gene) {
    const [x, y] = [this.x.values[gene], this.y.values[gene]];
    return { gene, x, y, name: geneName(gene), call: this.explorer.call(gene) };
  }

  pixel(gene) {
    return [this.x, this.y].map(({ values, domain: [low, high] }, k) => ((values[gene] - low) / (high - low)) * this.size[k]);
  }

  // Of the genes of one colour that fall on one spot, only the best is drawn.
  dots() {
    const taken = new Set();
    const visible = this.explorer.contrast.order.filter((gene) => {
      const [x, y] = this.pixel(gene);
      const spot = (Math.round(x / 2) * 1000 + Math.round(y / 2)) * 2 + this.explorer.passes(gene);
      return !taken.has(spot) && taken.add(spot);
    });
    return visible.reverse().map((gene) => this.point(gene));
  }

  // The best significant genes whose names cover no other name.
  labels() {
    const placed = [];
    for (const gene of this.explorer.hits.slice(0, 4 * MOST_LABELS)) {
      const [x, y] = this.pixel(gene);
      const half = Math.min(4.2 * geneName(gene).length, 55);
      const shift = Math.max(0, half - x) - Math.max(0, x + half - this.size[0]);
      const clear = placed.every((other) => Math.abs(other.at[0] - x - shift) > other.half + half || Math.abs(other.at[1] - y) > 19);
      if (clear && placed.length < MOST_LABELS) placed.push({ ...this.point(gene), at: [x + shift, y], half, shift });
    }
    return placed;
  }

  clicked(event, item) {
    if (item?.datum?.gene !== undefined) return this.explorer.choose(item.datum.gene);
    const { view } = this.chart;
    const [toX, toY, [left, top], padding] = [view.scale("x"), view.scale("y"), view.origin(), view.padding()];
    const [x, y] = [event.offsetX - left - padding.left, event.offsetY - top - padding.top];
    const distance = (gene) => Math.hypot(toX(this.x.values[gene]) - x, toY(this.y.values[gene]) - y);
    const nearest = this.explorer.contrast.order.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    if (distance(nearest) < REACH) this.explorer.choose(nearest);
  }

  spec(width) {
    this.size = [width - 55, CLOUD_HEIGHT];
    const { contrast, chosen } = this.explorer;
    const calls = [...(contrast.isF ? ["significant"] : ["up", "down"]), "not significant"];
    const axis = (field, { title, domain }) => ({ field, title, type: "quantitative", scale: { domain, nice: false, zero: false } });
    const colours = { domain: calls, range: calls.map((call) => CALL_COLOURS[call]) };
    const tooltip = [
      { field: "name", title: "Gene" },
      { field: "x", type: "quantitative", title: this.x.title, format: ".2f" },
      { field: "y", type: "quantitative", title: this.y.title, format: ".2f" },
    ];
    const label = { type: "text", dy: -10, dx: { expr: "datum.shift" }, fontSize: 11, limit: 110 };
    const text = { field: "name" };
    const layer = (name, mark, encoding) => ({ data: { name }, mark, encoding });
    return {
      height: CLOUD_HEIGHT,
      datasets: { dots: this.dots(), labels: this.labels(), chosen: [this.point(chosen)] },
      encoding: { x: axis("x", this.x), y: axis("y", this.y) },
      layer: [
        layer("dots", { type: "circle", size: contrast.order.length > 2000 ? 14 : 36, opacity: 0.7 }, {
          color: { field: "call", type: "nominal", scale: colours, legend: { title: null, orient: "top", offset: 6 } },
          tooltip,
        }),
        layer("labels", { ...label, stroke: "white", strokeWidth: 3, strokeJoin: "round", opacity: 0.8 }, { text }),
        layer("labels", label, { text }),
        layer("labels", { type: "point", size: 20, color: "black", strokeWidth: 0.8, opacity: 1 }, { tooltip }),
        layer("chosen", { type: "point", size: 90, color: "black", strokeWidth: 1.5, opacity: 1 }, { tooltip }),
      ],
    };
  }
}

function withDomain(axis) {
  const [low, high] = [Math.min, Math.max].map((end) => axis.values.reduce((a, b) => end(a, b)));
  const room = 0.07 * (high - low) || 1;
  return { ...axis, domain: [axis.fromZero ? 0 : low - room, high + room] };
}

function showClouds(section, explorer) {
  const { effect, evidence, isF } = explorer.contrast;
  const size = { values: effect, title: isF ? "Spread of fitted values (log2)" : "log2 fold change", fromZero: isF };
  const figure = (role) => section.querySelector(`[data-role="${role}"]`);
  return [
    new Cloud(figure("volcano"), explorer, size, { values: evidence, title: "Evidence (−log10 p-value)", fromZero: true }),
    new Cloud(figure("md"), explorer, { values: AVERAGE, title: "Average expression (log2 CPM)" }, size),
  ];
}
