// The table of the genes listed, and lists of the genes selected.

function geneColumns(view) {
  const { contrast, calls, changes } = view;
  const { isF, p, fdr, means } = contrast;
  const name = (gene) => [
    action(geneName(gene), null, "name"),
    " ",
    element("small", {}, GENES.symbols[gene] ? GENES.ids[gene] : ""),
  ];
  const change = (gene) => {
    const className = !isF && calls[gene] >= UP ? view.callNames[calls[gene]] : "";
    return element("span", { className }, logChange(changes[gene], contrast));
  };
  const size = isF ? "Spread (log2)" : `${view.isShrunk ? "Shrunken " : ""}log2 fold\u00a0change`;
  const groups = shortened(
    means.map(({ name }) => name),
    90,
  );
  const averages =
    means.length && means.length <= 6
      ? means.map(({ values }, k) => numberColumn(`Mean ${groups[k]}`, `mean${k}`, of(values), fixed, MINOR))
      : [numberColumn(`Mean ${UNIT}`, "mean", of(GENES.average), fixed, MINOR)];
  const doubt = (gene) => restsOn(gene, contrast);
  return [
    { title: "Gene", key: "gene", value: (gene) => geneName(gene).toLowerCase(), show: name, className: "" },
    numberColumn(size, "change", of(changes), fixed, { show: change, largestFirst: true }),
    numberColumn("FDR", "fdr", of(fdr), probability),
    numberColumn("p\u2011value", "p", of(p), probability),
    ...(view.isShrunk ? [numberColumn("lfsr", "lfsr", of(contrast.lfsr), probability)] : averages),
    ...(view.listed.some(doubt)
      ? [numberColumn("Rests\u00a0on", "rests", doubt, String, { className: "doubt", largestFirst: true })]
      : []),
  ];
}

function saveGenes(view, genes, subject, extra) {
  const { contrast, calls, callNames, selection } = view;
  const { isF, effect, margin, means } = contrast;
  const end = (side) => (gene) => single(effect[gene] + side * margin[gene]);
  const rounded = (values) => values && ((gene) => single(values[gene]));
  const size = ({ isF }) => (isF ? "spread" : "log_fc");
  const compared = selection?.kind === "overlap" ? CONTRASTS : [];
  const columns = [
    ["gene_id", of(GENES.ids)],
    ["symbol", GENES.symbols.length && of(GENES.symbols)],
    [size(contrast), of(effect)],
    ["ci_low", !isF && end(-1)],
    ["ci_high", !isF && end(1)],
    ...means.map(({ name, values }) => [`mean_${name}`, rounded(values)]),
    ["ave_expr", rounded(GENES.average)],
    ["p_value", of(contrast.p)],
    ["adj_p_value", of(contrast.fdr)],
    ["call", (gene) => callNames[calls[gene]]],
    ["rests_on", contrast.restsOn && ((gene) => restsOn(gene, contrast))],
    ["limma_p_value", contrast.isStricter && of(contrast.limmaP)],
    ["shrunk_log_fc", rounded(contrast.shrunk)],
    ["lfsr", contrast.lfsr && of(contrast.lfsr)],
    ...compared.flatMap((other) => [
      [`${other.file}.${size(other)}`, of(other.effect)],
      [`${other.file}.adj_p_value`, of(other.fdr)],
    ]),
  ];
  const present = columns.filter(([, value]) => value);
  saveTable(view.heading("Genes", subject), present, genes, extra);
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

// The names in a set, a pattern or an overlap. The first `strong` of them are in bold.
function showMembers(box, shown, genes, strong = 0) {
  box.hidden = !shown;
  if (!shown) return;
  const [most, { selection }] = [150, shown];
  const selected = { select: `${selection.kind}:${selection.key}`, show: "all", at: "genes" };
  const open = (gene) => go({ ...selected, gene: GENES.ids[gene] ?? "" });
  const names = genes
    .slice(0, most)
    .flatMap((gene, k) => [action(geneName(gene), () => open(gene), k < strong ? "name" : ""), " "]);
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
  part([...LISTED, "sort"], (view) => {
    const { selection, selected, rows, listing } = view;
    const [extra, hits] = [rowsWithoutResults(view), view.significant(rows)];
    const [all, isEvery] = [rows.length + extra.length, !selection && view.show === "all"];
    const saveAll = () => saveGenes(view, rows, listing, extra);
    const saveHits = () => saveGenes(view, hits, selection ? `${listing}, significant only` : "significant genes");
    offer(
      $("[data-download]", box),
      all,
      `${isEvery ? "all " : ""}${counted(all, "gene")}${extra.length ? ` (${whole(extra.length)} with no result)` : ""}`,
      saveAll,
    );
    offer($("[data-hits]", box), hits.length < all && hits.length, `the ${whole(hits.length)} significant`, saveHits);
    const hidden = selection ? selected.length - rows.length : 0;
    $("#search-note").replaceChildren(
      ...searchNotes(selection ?? {}),
      selection?.note ?? "",
      selection?.wider ? action(`See ${selection.wider.text}.`, () => select(selection.wider.select)) : "",
      " ",
      hidden
        ? action(`The menu hides ${counted(hidden, "selected gene")}: show all.`, () => change({ show: "all" }))
        : "",
    );
  });
}
