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
const isShrunk = (contrast, estimate) => estimate === "shrunk" && !contrast.isF;
const changesOf = (contrast, estimate) => (isShrunk(contrast, estimate) ? contrast.shrunk : contrast.effect);

const callsOf = remembered((contrast, limits) => {
  const { effect, fdr } = contrast;
  const changes = changesOf(contrast, limits.estimate);
  const least = Math.log2(limits.fold);
  return new Uint8Array(fdr.length).map((_, gene) => {
    if (!(fdr[gene] < limits.fdr)) return NOT; // an untested gene's FDR is NaN
    if (Math.abs(changes[gene]) < least) return SMALL;
    return effect[gene] < 0 ? DOWN : UP;
  });
}, CONTRASTS.length);

// Each kind of selection gives its `genes` and a `label` for them. A search adds what it could not find.
const SELECTORS = {
  find: findGenes,
  set: genesOfSet,
  pattern: genesOfPattern,
  overlap: genesOfOverlap,
  box: genesInBox,
};

const selectionOf = remembered((text, limits) => {
  const [, kind, key] = text.match(/^(\w*):?(.*)$/s);
  const found = Object.hasOwn(SELECTORS, kind) ? SELECTORS[kind](key, limits) : undefined;
  return found && { untested: [], unknown: [], ...found, kind, key, genes: new Set(found.genes) };
});

const rankedGenes = remembered(({ order }) => Array.from(order));

// Stands for all the contrasts together, in the heading of a figure or table that covers them all.
const EVERY = {
  title: "All comparisons",
  compared: "All comparisons",
  tested: CONTRASTS.find(({ tested }) => tested)?.tested,
  isF: CONTRASTS.every(({ isF }) => isF),
};
const fullTitle = ({ title, compared }) => (title === compared ? title : `${title} (${compared})`);

// `selected` and `listed` are in order of p-value, and `rows` are the listed genes in the table's order.
class View {
  constructor({ contrast, fdr, fold, estimate, show, select, gene, sort }) {
    this.limits = limitsOf(fdr, fold, estimate);
    Object.assign(this, this.limits);
    this.contrast = CONTRASTS.find(({ file }) => file === contrast);
    this.show = this.contrast.isF && show !== "all" ? "significant" : show;
    this.isShrunk = isShrunk(this.contrast, estimate);
    this.changes = changesOf(this.contrast, estimate);
    this.calls = callsOf(this.contrast, this.limits);
    this.ranked = rankedGenes(this.contrast);
    this.selection = selectionOf(select, this.limits);
    this.selected = this.selection ? this.ranked.filter((each) => this.selection.genes.has(each)) : this.ranked;
    this.listed = this.selected.filter((each) => SHOWN[this.show](this.calls[each]));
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

  // "FDR < 0.05 in the stricter test, estimated change at least 2-fold"
  thresholds(contrast = this.contrast) {
    const { tested, isStricter } = contrast;
    const test = `${isStricter ? "the stricter" : "a"} test${tested ? ` for more than ${brief(tested)}-fold` : ""}`;
    const size = `${isShrunk(contrast, this.estimate) ? "shrunken" : "estimated"} change at least ${this.fold}-fold`;
    return `FDR < ${this.fdr}${tested || isStricter ? ` in ${test}` : ""}${this.fold > 1 ? `, ${size}` : ""}`;
  }

  // "3 of these 20 genes are significant (FDR < 0.05)"
  tally(genes) {
    const n = this.significant(genes).length;
    const one = `this gene is${n ? "" : " not"}`;
    const many = `${n ? whole(n) : "none"} of these ${whole(genes.length)} genes ${n > 1 ? "are" : "is"}`;
    return `${genes.length === 1 ? one : many} significant (${this.thresholds()})`;
  }

  // The heading `lines` of a saved figure or table, and the parts of its `file` name. The second line gives the
  // thresholds, unless `about` replaces them. The name has them only if they decide what the file holds.
  heading(what, subject, { contrast = this.contrast, about, byThresholds = about === undefined } = {}) {
    const { tested } = contrast;
    const second = [fullTitle(contrast), about ?? `significant means ${this.thresholds(contrast)}`];
    const file = [contrast.file, what, subject];
    if (byThresholds) {
      file.push(`FDR${this.fdr}`, tested && `tested${brief(tested)}fold`, this.fold > 1 && `${this.fold}fold`);
      file.push(isShrunk(contrast, this.estimate) && "shrunken");
    }
    return { lines: [subject ? `${what}: ${subject}` : what, second.filter(Boolean).join("; ")], file };
  }
}
