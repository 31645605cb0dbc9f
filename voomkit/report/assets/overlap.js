// Which genes the contrasts share, at the reader's thresholds.
// An overlap's code has a 1 for each contrast that a gene passes in, a 0 for the others, and a - for those ignored.

const overlapsAt = remembered((limits, ignore) => {
  let groups = [{ code: "", genes: upTo(GENES.tested) }];
  for (const [k, contrast] of CONTRASTS.entries()) {
    const [calls, split] = [callsOf(contrast, limits), []];
    for (const { code, genes } of groups) {
      const [no, yes] = [[], []];
      if (ignore[k] === "1") split.push({ code: `${code}-`, genes });
      else for (const gene of genes) (calls[gene] >= UP ? yes : no).push(gene);
      if (yes.length) split.push({ code: `${code}1`, genes: yes });
      if (no.length) split.push({ code: `${code}0`, genes: no });
    }
    groups = split;
  }
  return groups.filter(({ code }) => code.includes("1")).sort((a, b) => b.genes.length - a.genes.length);
});

const markedIn = (code, mark = "1") => CONTRASTS.filter((_, k) => code[k] === mark);

function genesOfOverlap(code, limits) {
  const ignore = [...code].map((mark) => Number(mark === "-")).join("");
  const genes = overlapsAt(limits, ignore).find((overlap) => overlap.code === code)?.genes ?? [];
  const [yes, no] = ["1", "0"].map((mark) => markedIn(code, mark).map(({ title }) => title));
  const others = no.length > 3 && !code.includes("-") ? "the others" : no.join(" or ");
  return { genes, label: `genes significant in ${yes.join(" and ")}${no.length ? `, not in ${others}` : ""}` };
}

// How many go the same way in all the marked contrasts that have a direction.
function agreeing({ code, genes }) {
  const [first, ...rest] = markedIn(code).filter(({ isF }) => !isF);
  return rest.length
    ? genes.filter((gene) => rest.every(({ effect }) => effect[gene] > 0 === first.effect[gene] > 0)).length
    : NaN;
}

function showOverlap() {
  const save = (rows) => {
    const marks = CONTRASTS.map(({ title }, k) => [title, ({ code }) => Number(code[k])]).filter(
      (_, k) => state.ignore[k] !== "1",
    );
    const columns = [...marks, ["n_genes", ({ genes }) => genes.length], ["same_direction", agreeing]];
    saveTable(view.heading("Overlaps", "", { contrast: EVERY }), columns, rows);
  };
  // The genes are looked at in a contrast in which they changed.
  const choose = ({ code }) => {
    const { file } = markedIn(code).includes(view.contrast) ? view.contrast : markedIn(code)[0];
    change({ select: `overlap:${code}`, contrast: file, show: "all", gene: "" });
  };
  const boxes = $$("#overlap ol input");
  for (const box of boxes)
    box.onchange = () => change({ ignore: boxes.map(({ checked }) => Number(!checked)).join("") });
  const keys = [...THRESHOLDS, "contrast", "select", "ignore"];
  pagedTable($("#overlap-table"), { keys, pageKey: "overlapPage", choose }, (view) => {
    boxes.forEach((box, k) => (box.checked = state.ignore[k] !== "1"));
    const [rows, isOverlap] = [overlapsAt(view.limits, state.ignore), view.selection?.kind === "overlap"];
    const bar = ({ genes }) => element("span", { style: `width: ${(100 * genes.length) / rows[0].genes.length}%` });
    const columns = [
      { title: "Genes", show: ({ genes }) => action(whole(genes.length), null, "name") },
      { title: "", show: bar, className: "bar minor" },
      ...CONTRASTS.map((_, k) => ({
        title: `${k + 1}`,
        show: ({ code }) => (code[k] === "1" ? "●" : "·"),
        className: "mark",
      })).filter((_, k) => boxes[k].checked),
      ...(rows.some((overlap) => agreeing(overlap) >= 0)
        ? [numberColumn("Same direction", "", agreeing, written(whole))]
        : []),
    ];
    offer($("#overlap-table [data-download]"), rows.length, counted(rows.length, "row"), () => save(rows));
    showMembers($("#overlap .members"), isOverlap && view, view.selected);
    return {
      columns,
      rows,
      caption: `Significant means ${view.thresholds(EVERY)}.`,
      marked: isOverlap && rows.find(({ code }) => code === view.selection.key),
    };
  });
}
