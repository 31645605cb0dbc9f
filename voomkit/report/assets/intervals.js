// One gene's fold change in several comparisons, each with its 95% interval.

function interval(gene, contrast) {
  const change = (side) => logChange(contrast.effect[gene] + side * contrast.margin[gene], contrast);
  return `log2 fold change ${change(0)} (95% CI ${change(-1)} to ${change(1)})`;
}

// Each row has a `contrast`, a `title` and the gene's `call`. It may be `bold`, and have a way to `choose` it.
function drawIntervals(plot, gene, rows) {
  const endsOf = ({ effect, margin }) => (margin ? [-1, 1].map((side) => effect[gene] + side * margin[gene]) : []);
  const domain = padded([0, ...rows.flatMap(({ contrast }) => endsOf(contrast))]);
  plot.frame(
    { title: "log2 fold change, with 95% confidence interval", domain },
    { names: rows, hidden: true },
    36 * rows.length,
  );
  plot.rule("x", 0);
  const titles = shortened(pluck(rows, "title"), plot.width - 110);
  const { left, right } = plot.box;
  rows.forEach(({ contrast, title, call, bold, choose }, row) => {
    const y = plot.y(row);
    const fdr = contrast.fdr[gene];
    plot.rect(left + 1, y - 16, right, y + (contrast.isF ? 15 : -1), "white"); // hides the grid behind the text
    if (row) plot.segment(left, y - 17, right, y - 17, "#ccc");
    plot.text(left + 5, y - 8, titles[row], "start", bold && !plot.isSaved ? { "font-weight": "bold" } : {});
    plot.text(right, y - 8, Number.isNaN(fdr) ? "not tested" : `FDR ${probability(fdr)}`, "end");
    const hasInterval = !contrast.isF && !Number.isNaN(fdr);
    if (contrast.isF) plot.text(left + 5, y + 7, "An F-test has no single fold change.", "start", { fill: MUTED });
    if (hasInterval) {
      const [low, high] = endsOf(contrast).map((end) => plot.x(end));
      plot.segment(low, y + 7, high, y + 7, CALL_COLOURS[call], { "stroke-width": 2 });
      plot.mark(plot.x(contrast.effect[gene]), y + 7, CALL_COLOURS[call], 0, 0.9);
    }
    plot.spots.push({ y, text: hasInterval ? `${title}: ${interval(gene, contrast)}` : title, choose });
  });
}
