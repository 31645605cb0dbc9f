// A scatter plot of thousands of genes, with names that can be clicked.

class Scatter {
  // `across` and `up` hold each gene's coordinates, and `kinds` the number of its colour, from 0 to 7.
  constructor(plot, across, up, kinds) {
    Object.assign(this, { plot, kinds, x: (gene) => plot.x(across[gene]), y: (gene) => plot.y(up[gene]) });
    this.columns = Math.ceil(plot.width / 2);
    this.seen = new Uint8Array(this.columns * Math.ceil(plot.height / 2));
  }

  spot(x, y) {
    return (y >> 1) * this.columns + (x >> 1);
  }

  // Of the genes of one colour that fall on one spot, only the first is drawn.
  draw(genes, colours, size, opacity) {
    const [{ x, y, kinds, seen }, visible] = [this, colours.map(() => [])];
    seen.fill(0);
    for (const gene of genes) {
      const [a, b, bit] = [x(gene), y(gene), 1 << kinds[gene]];
      if (Number.isNaN(a + b) || seen[this.spot(a, b)] & bit) continue;
      seen[this.spot(a, b)] |= bit;
      visible[kinds[gene]].push(gene);
    }
    visible.forEach((some, kind) => this.plot.dots(some, x, y, colours[kind], size, opacity));
  }

  // Names these genes, and rings the `chosen` one.
  name(genes, chosen) {
    const { plot, x, y } = this;
    const point = (gene) => {
      const style = gene === chosen ? { "font-weight": "bold" } : {};
      return { gene, x: x(gene), y: y(gene), text: geneName(gene), style };
    };
    const crowd = (left, top, right, bottom) => {
      let n = 0;
      for (let b = top; b < bottom; b += 2) for (let a = left; a < right; a += 2) n += this.seen[this.spot(a, b)] > 0;
      return n;
    };
    const isDrawn = (gene) => Number.isFinite(x(gene) + y(gene));
    plot.labels([...new Set([chosen, ...genes])].filter(isDrawn).map(point), crowd);
    if (isDrawn(chosen))
      plot.add("circle", { cx: x(chosen), cy: y(chosen), r: 5.5, fill: "none", stroke: "black", "stroke-width": 1.5 });
  }

  // The pointer finds what is drawn on top: a name, then one of the `marked` genes, then the nearest of all.
  answer(genes, marked, describe) {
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
      return gene === undefined
        ? undefined
        : { text: `${geneName(gene)}: ${describe(gene)}`, choose: () => choose(gene) };
    };
  }
}
