// Draws Vega-Lite charts to fit their figures: one at a time, those on screen first, so the page stays usable.

window.devicePixelRatio = Math.max(2, window.devicePixelRatio); // Vega's canvases then print sharply

// The theme is made for a projector; a page is read from closer.
const CONFIG = {
  ...DATA.config,
  axis: { ...DATA.config.axis, labelFontSize: 11, titleFontSize: 12 },
  legend: { ...DATA.config.legend, labelFontSize: 12, titleFontSize: 12, symbolSize: 90 },
  title: { ...DATA.config.title, fontSize: 13, subtitleFontSize: 12 },
  text: { ...DATA.config.text, fontSize: 12 },
};

const waiting = new Set();
let drawing = false;

async function drawWaiting() {
  if (drawing) return;
  drawing = true;
  document.body.ariaBusy = "true";
  while (waiting.size) {
    await new Promise((resolve) => setTimeout(resolve));
    const next = [...waiting].reduce((a, b) => (b.distance() < a.distance() ? b : a));
    waiting.delete(next);
    await next.draw().catch(console.error);
  }
  drawing = false;
  document.body.ariaBusy = "false";
}

function fitted(spec, width) {
  if (spec.vconcat) return { ...spec, title: undefined, vconcat: spec.vconcat.map((panel) => ({ ...panel, width: width - 60 })) };
  return { height: 290, ...spec, width, autosize: { type: "fit-x", contains: "padding" } };
}

class Chart {
  // `build(width)` gives the specification; `drawn(view)` is told of each new Vega view.
  constructor(figure, build, drawn = () => {}) {
    Object.assign(this, { figure, build, drawn, box: figure.querySelector(".chart") });
    this.box.chart = this;
    for (const button of figure.querySelectorAll("[data-save]")) button.onclick = () => this.save(button.dataset.save);
    this.redraw();
  }

  redraw() {
    waiting.add(this);
    drawWaiting();
  }

  distance() {
    const { top, bottom } = this.box.getBoundingClientRect();
    return Math.max(0, top - innerHeight, -bottom);
  }

  async draw() {
    this.width = this.box.clientWidth;
    const spec = { ...fitted(this.build(this.width), this.width), config: CONFIG };
    this.box.style.minHeight = `${this.box.clientHeight}px`; // the page must not jump meanwhile
    this.embedded?.finalize();
    this.embedded = await vegaEmbed(this.box, spec, { actions: false, renderer: "canvas", mode: "vega-lite" });
    this.box.style.minHeight = "";
    this.view = this.embedded.view;
    this.drawn(this.view);
  }

  // Changes named data without building the chart again.
  update(datasets) {
    if (!this.view) return;
    for (const [name, rows] of Object.entries(datasets)) this.view.data(name, rows);
    this.view.runAsync();
  }

  async save(kind) {
    const blob =
      kind === "svg"
        ? new Blob([await this.view.toSVG()], { type: "image/svg+xml" })
        : await this.view.toCanvas(4).then((canvas) => new Promise((resolve) => canvas.toBlob(resolve)));
    download(`${this.figure.querySelector("h4").textContent}.${kind}`, blob);
  }
}

// A figure made in Python. Its menus choose among its charts.
function showFigure(figure) {
  const menus = [...figure.querySelectorAll("select")];
  const chart = new Chart(figure, () => {
    const chosen = menus.reduce((number, menu) => number * menu.length + menu.selectedIndex, 0);
    const spec = DATA.figures[figure.dataset.figure][chosen];
    const datasets = Object.entries(spec.datasets).map(([name, number]) => [name, unpackTable(number)]);
    return { ...spec, datasets: Object.fromEntries(datasets) };
  });
  for (const menu of menus) menu.onchange = () => chart.redraw();
}

function refitCharts() {
  for (const { chart, clientWidth } of document.querySelectorAll(".chart")) {
    if (chart?.view && Math.abs(chart.width - clientWidth) > 1) chart.redraw();
  }
}
