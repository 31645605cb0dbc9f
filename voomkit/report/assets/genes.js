// The table of the genes listed, and lists of the genes selected.

function geneColumns(view) {
  const { contrast, calls, changes } = view;
  const { isF, p, fdr, means } = contrast;
  const id = (gene) => element("small", {}, GENES.symbols[gene] ? GENES.ids[gene] : "");
  const name = (gene) => [textButton(geneName(gene), null, "name"), " ", id(gene)];
  const change = (gene) => {
    const className = !isF && calls[gene] >= UP ? view.callNames[calls[gene]] : "";
    return element("span", { className }, logChange(changes[gene], contrast));
  };
  const size = isF ? "Spread (log2)" : `${view.isShrunk ? "Shrunken " : ""}log2 fold change`;
  const groups = shortened(pluck(means, "name"), 90);
  const averages =
    means.length && means.length <= 6
      ? means.map(({ values }, k) => numberColumn(`Mean ${groups[k]}`, `mean${k}`, lookUp(values), fixed, MINOR))
      : [numberColumn(`Mean ${UNIT}`, "mean", lookUp(GENES.average), fixed, MINOR)];
  const doubt = (gene) => restsOn(gene, contrast);
  const doubts = numberColumn("Rests\u00a0on", "rests", doubt, String, { className: "doubt", largestFirst: true });
  return [
    { title: "Gene", key: "gene", value: (gene) => geneName(gene).toLowerCase(), show: name, className: "" },
    numberColumn(size, "change", lookUp(changes), fixed, { show: change, largestFirst: true }),
    numberColumn("FDR", "fdr", lookUp(fdr), probability),
    numberColumn("p\u2011value", "p", lookUp(p), probability),
    ...(view.isShrunk ? [numberColumn("lfsr", "lfsr", lookUp(contrast.lfsr), probability)] : averages),
    ...(view.listed.some(doubt) ? [doubts] : []),
  ];
}

function saveGenes(view, genes, subject, extra) {
  const { contrast, calls, callNames, selection } = view;
  const { isF, effect, margin, means } = contrast;
  const single = (value) => Number(value.toPrecision(7)); // all the digits that a 32-bit number holds
  const end = (side) => (gene) => single(effect[gene] + side * margin[gene]);
  const rounded = (values) => values && ((gene) => single(values[gene]));
  const size = ({ isF }) => (isF ? "spread" : "log_fc");
  const compared = selection?.kind === "overlap" ? CONTRASTS : [];
  const columns = [
    ["gene_id", lookUp(GENES.ids)],
    ["symbol", GENES.symbols.length && lookUp(GENES.symbols)],
    [size(contrast), lookUp(effect)],
    ["ci_low", !isF && end(-1)],
    ["ci_high", !isF && end(1)],
    ...means.map(({ name, values }) => [`mean_${name}`, rounded(values)]),
    ["ave_expr", rounded(GENES.average)],
    ["p_value", lookUp(contrast.p)],
    ["adj_p_value", lookUp(contrast.fdr)],
    ["call", (gene) => callNames[calls[gene]]],
    ["rests_on", contrast.restsOn && ((gene) => restsOn(gene, contrast))],
    ["limma_p_value", contrast.isStricter && lookUp(contrast.limmaP)],
    ["shrunk_log_fc", rounded(contrast.shrunk)],
    ["lfsr", contrast.lfsr && lookUp(contrast.lfsr)],
    ...compared.flatMap((other) => [
      [`${other.file}.${size(other)}`, lookUp(other.effect)],
      [`${other.file}.adj_p_value`, lookUp(other.fdr)],
    ]),
  ];
  saveTable(view.heading("Genes", subject), columns, genes, extra);
}

// The names that a search found no result for, as rows of the saved table, so that a pasted list comes back whole.
function rowsWithoutResults({ selection, show }) {
  if (!selection || show !== "all") return [];
  const call = GENES.whyUntested.toLowerCase();
  return [
    ...selection.untested.map((gene) => ({ gene_id: GENES.ids[gene], symbol: GENES.symbols[gene], call })),
    ...selection.unknown.map((word) => ({ gene_id: word, call: "not in the data" })),
  ];
}

// Lists the genes of a set, a pattern or an overlap. `shown` is the view in which they are selected, if there is one.
function showMembers(box, shown, genes, nBold = 0) {
  box.hidden = !shown;
  if (!shown) return;
  const { selection } = shown;
  const most = 150;
  const selected = { select: `${selection.kind}:${selection.key}`, show: "all", at: "genes" };
  const open = (gene) => go({ ...selected, gene: GENES.ids[gene] ?? "" });
  const name = (gene, k) => [textButton(geneName(gene), () => open(gene), k < nBold ? "name" : ""), " "];
  const names = genes.slice(0, most).flatMap(name);
  $("h4", box).replaceChildren(...breakable(`${selection.label} (${counted(genes.length, "gene")})`));
  $(".names", box).replaceChildren(...names, genes.length > most ? `and ${whole(genes.length - most)} more` : "");
  $("[data-open]", box).onclick = () => open();
  $("[data-copy]", box).onclick = ({ target }) => copyNames(target, genes);
  const save = () => saveGenes(shown, genes, selection.label);
  offer($("[data-download]", box), genes.length, counted(genes.length, "gene"), save);
}

function showGenes() {
  const box = $("#gene-table");
  pagedTable(box, { keys: CHOSEN, sortKey: "sort", pageKey: "page", choose }, (view) => ({
    columns: geneColumns(view),
    rows: view.rows,
    caption: `Listed: ${view.listing}${view.rows.length ? `; ${view.tally(view.rows)}` : ""}.`,
    marked: view.gene,
    printedRows: view.selection ? 60 : PAGE_ROWS,
  }));
  $("[data-copy]", box).onclick = ({ target }) => copyNames(target, view.rows);
  whenChanged([...LISTED, "sort"], (view) => {
    const { selection, rows, listing } = view;
    const extra = rowsWithoutResults(view);
    const n = rows.length + extra.length;
    const all = !selection && view.show === "all" ? "all " : "";
    const without = extra.length ? ` (${whole(extra.length)} with no result)` : "";
    const saveAll = () => saveGenes(view, rows, listing, extra);
    offer($("[data-download]", box), n, all + counted(n, "gene") + without, saveAll);
    const hits = view.significant(rows);
    const saveHits = () => saveGenes(view, hits, selection ? `${listing}, significant only` : "significant genes");
    offer($("[data-hits]", box), hits.length < n && hits.length, `the ${whole(hits.length)} significant`, saveHits);
    $("#search-note").replaceChildren(...(selection ? selectionNotes(view) : []));
  });
}

// What the table does not show of the selection, and how to see more.
function selectionNotes({ selection, selected, rows }) {
  const { note = "", wider } = selection;
  const notes = [...searchNotes(selection), note];
  const widen = () => select(wider.select);
  if (wider) notes.push(textButton(`See ${wider.text}.`, widen), " ");
  const hidden = selected.length - rows.length;
  const showAll = () => change({ show: "all" });
  if (hidden) notes.push(textButton(`The menu hides ${counted(hidden, "selected gene")}. Show all.`, showAll));
  return notes;
}
