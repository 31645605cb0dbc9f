// What follows from the state: whether each gene is significant, the selection, the genes listed and the one chosen.

const SHOWN = {
  all: () => true,
  significant: (call) => call >= UP,
  up: (call) => call === UP,
  down: (call) => call === DOWN,
};
// The keys of the state that decide which genes are significant, which are listed, and which one is shown.
const THRESHOLDS = ["fdr", "fold", "estimate"];
const LISTED = ["contrast", ...THRESHOLDS, "select", "show"];
const CHOSEN = [...LISTED, "gene", "sort"];

const limitsOf = remembered((fdr, fold, estimate) => ({ fdr: Number(fdr), fold: Number(fold), estimate }));
const isShrunk = (contrast, estimate) => estimate === "shrunk" && "shrunk" in contrast;
const changesOf = (contrast, estimate) => (isShrunk(contrast, estimate) ? contrast.shrunk : contrast.effect);

const callsOf = remembered((contrast, limits) => {
  const { effect, fdr } = contrast;
  const [calls, changes] = [new Uint8Array(fdr.length), changesOf(contrast, limits.estimate)];
  const least = Math.log2(limits.fold);
  for (let gene = 0; gene < calls.length; gene++) {
    if (fdr[gene] < limits.fdr) calls[gene] = Math.abs(changes[gene]) < least ? SMALL : effect[gene] < 0 ? DOWN : UP;
  }
  return calls;
}, CONTRASTS.length);

// Each gives the `genes` and a `label` for them. A search adds what it could not find.
const SELECTORS = new Map(
  Object.entries({
    find: findGenes,
    set: genesOfSet,
    pattern: genesOfPattern,
    overlap: genesOfOverlap,
    box: genesInBox,
  }),
);

const selectionOf = remembered((text, limits) => {
  const [, kind, key] = text.match(/^(\w*):?(.*)$/s);
  const found = SELECTORS.get(kind)?.(key, limits);
  return found && { untested: [], unknown: [], ...found, kind, key, genes: new Set(found.genes) };
});

const rankedGenes = remembered(({ order }) => Array.from(order));

// Stands for all the contrasts together, in the heading of a figure or table that covers them all.
const EVERY = {
  title: "All comparisons",
  compared: "All comparisons",
  tested: CONTRASTS.find(({ tested }) => tested)?.tested,
  ...(CONTRASTS.some((contrast) => "shrunk" in contrast) && { shrunk: true }),
};
const fullTitle = ({ title, compared }) => (title === compared ? title : `${title} (${compared})`);

// `selected` and `listed` are in order of p-value, and `rows` are the listed genes in the table's order.
class View {
  constructor({ contrast, fdr, fold, estimate, show, select, gene, sort }) {
    this.limits = limitsOf(fdr, fold, estimate);
    Object.assign(this, this.limits, { contrast: CONTRASTS.find(({ file }) => file === contrast) });
    this.show = this.contrast.isF && show !== "all" ? "significant" : show;
    this.isShrunk = isShrunk(this.contrast, estimate);
    this.changes = changesOf(this.contrast, estimate);
    this.calls = callsOf(this.contrast, this.limits);
    this.ranked = rankedGenes(this.contrast);
    this.selection = selectionOf(select, this.limits);
    this.selected = this.selection ? this.ranked.filter((each) => this.selection.genes.has(each)) : this.ranked;
    const isShown = SHOWN[this.show];
    this.listed = this.selected.filter((each) => isShown(this.calls[each]));
    this.rows = sort ? sorted(this.listed, geneColumns(this), sort) : this.listed;
    this.gene = geneWithId(gene) ?? this.rows[0] ?? this.selected[0];
  }

  get callNames() {
    const up = this.contrast.isF ? "significant" : "up";
    return ["not significant", `significant, but under ${this.fold}-fold`, up, "down"];
  }

  get listing() {
    if (!this.selection) return `${this.show} genes`;
    return this.selection.label + (this.show === "all" ? "" : `, ${this.show} only`);
  }

  significant(genes) {
    return genes.filter((gene) => this.calls[gene] >= UP);
  }

  thresholds(contrast = this.contrast) {
    const { tested, isStricter } = contrast;
    const test = `${isStricter ? "the stricter" : "a"} test${tested ? ` for more than ${brief(tested)}-fold` : ""}`;
    const size = `${isShrunk(contrast, this.estimate) ? "shrunken" : "estimated"} change at least ${this.fold}-fold`;
    return `FDR < ${this.fdr}${tested || isStricter ? ` in ${test}` : ""}${this.fold > 1 ? `, ${size}` : ""}`;
  }

  // "3 of these 20 genes are significant (FDR < 0.05)"
  tally(genes) {
    const n = this.significant(genes).length;
    const all = genes.length === 1 ? `this gene is${n ? "" : " not"}` : "";
    const some = `${n ? whole(n) : "none"} of these ${whole(genes.length)} genes ${n > 1 ? "are" : "is"}`;
    return `${all || some} significant (${this.thresholds()})`;
  }

  // The heading of a saved figure or table, and the parts of its file's name.
  // The name gives the thresholds only if they decide what the file holds. `about` takes their place in the heading.
  heading(what, subject, { contrast = this.contrast, about, byThresholds = about === undefined } = {}) {
    const { file, tested } = contrast;
    const thresholds = [`FDR${this.fdr}`, tested && `tested${brief(tested)}fold`, this.fold > 1 && `${this.fold}fold`];
    const second = [fullTitle(contrast), about ?? `significant means ${this.thresholds(contrast)}`];
    return {
      lines: [subject ? `${what}: ${subject}` : what, second.filter(Boolean).join("; ")],
      file: [
        file,
        what,
        subject,
        ...(byThresholds ? [...thresholds, isShrunk(contrast, this.estimate) && "shrunken"] : []),
      ],
    };
  }
}
