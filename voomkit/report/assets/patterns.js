// Patterns: clusters of significant genes with similar profiles. Each has a panel, which selects its genes.

function genesOfPattern(number) {
  const pattern = DATA.patterns?.panels[number - 1];
  return pattern && { genes: Array.from(pattern.genes), label: `pattern ${number}` };
}

// `across` is the column on the axis, and `lines` the column that gives each line its colour, if there is one.
function drawPattern(plot, { centre, low, high }) {
  const { across, lines, panels } = DATA.patterns;
  const colour = colouring(lines);
  const place = lookUp(across.values ?? across.codes);
  const domain = padded(panels.flatMap((each) => [...each.low, ...each.high]));
  colour.key(plot);
  plot.frame(axisOf(across), { title: "z-score", domain }, 130);
  for (const groups of Map.groupBy(upTo(centre.length), (k) => lines?.codes[k]).values()) {
    groups.sort((a, b) => place(a) - place(b));
    const fill = colour.of(groups[0]);
    const points = (heights) => groups.map((k) => plot.pixels(place(k), heights[k]));
    plot.line([...points(low), ...points(high).reverse()], "none", { fill, opacity: 0.18 });
    plot.line(points(centre), fill, { "stroke-width": 2.5 });
    for (const point of points(centre)) plot.mark(...point, fill, 0, 0.6);
  }
}

function showPatterns() {
  DATA.patterns.panels.forEach((panel, k) => {
    const name = `Pattern ${k + 1}`;
    const selection = `pattern:${k + 1}`;
    const about = "The line is the average of these significant genes, and the band holds the middle 80% of them.";
    const heading = () => ({ lines: [`${name}: ${counted(panel.genes.length, "gene")}`, about], file: [name] });
    figure(`pattern-${k + 1}`, [], heading, (plot) => {
      drawPattern(plot, panel);
      plot.at = () => ({ text: `Select ${name.toLowerCase()}`, choose: () => select(selection) });
    });
    const holder = $(`[data-figure="pattern-${k + 1}"]`);
    $("[data-select]", holder).onclick = () => select(selection);
    whenChanged(["select"], () => (holder.ariaCurrent = state.select === selection ? "true" : null));
  });
  const members = $("#patterns .members");
  whenChanged(LISTED, (view) => showMembers(members, view.selection?.kind === "pattern" && view, view.selected));
}
