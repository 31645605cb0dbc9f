// A scatter plot of thousands of genes, with names that can be clicked.

class Scatter {
  // `across` and `up` hold each gene's coordinates, and `kinds` the number of its colour, from 0 to 7.
  constructor(plot, across, up, kinds) {
    Object.assign(this, { plot, kinds, x: (gene) => plot.x(across[gene]), y: (gene) => plot.y(up[gene]) });
    // The plot is divided into cells of 2 by 2 pixels, in which `seen` has a bit for each colour that is drawn there.
    this.columns = Math.ceil(plot.width / 2);
    this.seen = new Uint8Array(this.columns * Math.ceil(plot.height / 2));
  }

  cell(x, y) {
    return (y >> 1) * this.columns + (x >> 1);
  }

  // Of the genes of one colour in one cell, only the first is drawn. A dot is a round stroke of no length.
  draw(genes, colours, size, opacity) {
    const { plot, kinds, seen } = this;
    const dots = colours.map(() => []);
    seen.fill(0);
    for (const gene of genes) {
      const [x, y] = [this.x(gene), this.y(gene)];
      const bit = 1 << kinds[gene];
      if (Number.isNaN(x + y) || seen[this.cell(x, y)] & bit) continue;
      seen[this.cell(x, y)] |= bit;
      dots[kinds[gene]].push(`M${pair(x, y)}h0`);
    }
    const style = { "stroke-width": size, "stroke-linecap": "round", "stroke-opacity": opacity };
    dots.forEach((all, kind) => {
      const group = plot.add("g", { stroke: colours[kind], ...style });
      // Browsers paint many short paths faster than one long one.
      for (let k = 0; k < all.length; k += 40) group.append(svg("path", { d: all.slice(k, k + 40).join("") }));
    });
  }

  // Labels these genes, and rings the chosen one. A saved figure has the ring only if the reader chose the gene.
  label(genes) {
    const { plot, x, y } = this;
    const chosen = plot.isSaved && !state.gene ? undefined : view.gene;
    const point = (gene) => {
      const style = gene === chosen ? { "font-weight": "bold" } : {};
      return { gene, x: x(gene), y: y(gene), text: geneName(gene), style };
    };
    const crowd = (left, top, right, bottom) => {
      let n = 0;
      for (let b = top; b < bottom; b += 2) for (let a = left; a < right; a += 2) n += this.seen[this.cell(a, b)] > 0;
      return n;
    };
    const isDrawn = (gene) => Number.isFinite(x(gene) + y(gene));
    const points = [...new Set([chosen, ...genes])].filter(isDrawn).map(point);
    plot.labels(points, points, crowd);
    const ring = { r: 5.5, fill: "none", stroke: "black", "stroke-width": 1.5 };
    if (isDrawn(chosen)) plot.add("circle", { cx: x(chosen), cy: y(chosen), ...ring });
  }

  // The pointer finds what is drawn on top: a name, then one of the `marked` genes, then the nearest of all.
  respond(genes, marked, describe) {
    this.plot.at = (a, b) => {
      const nearest = (among, within) => {
        let [found, least] = [undefined, within ** 2];
        for (const gene of among) {
          const squared = (this.x(gene) - a) ** 2 + (this.y(gene) - b) ** 2;
          if (squared < least) [found, least] = [gene, squared];
        }
        return found;
      };
      const gene = this.plot.nameAt(a, b)?.gene ?? nearest(marked, 3) ?? nearest(genes, NEAR);
      if (gene !== undefined) return { text: `${geneName(gene)}: ${describe(gene)}`, choose: () => choose(gene) };
    };
  }
}
