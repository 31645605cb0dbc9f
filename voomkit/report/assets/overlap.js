// Which genes the contrasts share, at the reader's thresholds.
// An overlap's code has a 1 for each contrast that a gene passes in, a 0 for the others, and a - for those ignored.

const overlapsAt = remembered((limits, ignore) => {
  let groups = [{ code: "", genes: upTo(GENES.tested) }];
  for (const [k, contrast] of CONTRASTS.entries()) {
    const calls = callsOf(contrast, limits);
    const markOf = (gene) => (ignore[k] === "1" ? "-" : calls[gene] >= UP ? "1" : "0");
    groups = groups.flatMap(({ code, genes }) => {
      const byMark = Object.groupBy(genes, markOf);
      return ["1", "0", "-"].filter((mark) => byMark[mark]).map((mark) => ({ code: code + mark, genes: byMark[mark] }));
    });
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
  const agrees = (gene) => rest.every(({ effect }) => effect[gene] > 0 === first.effect[gene] > 0);
  return rest.length ? genes.filter(agrees).length : NaN;
}

function showOverlap() {
  const included = () => upTo(CONTRASTS.length).filter((k) => state.ignore[k] !== "1");
  const save = (rows) => {
    const marks = included().map((k) => [CONTRASTS[k].title, ({ code }) => Number(code[k])]);
    const columns = [...marks, ["n_genes", ({ genes }) => genes.length], ["same_direction", agreeing]];
    saveTable(view.heading("Overlaps", "", { contrast: EVERY }), columns, rows);
  };
  // Choosing a row also opens a contrast in which its genes are significant.
  const choose = ({ code }) => {
    const { file } = markedIn(code).includes(view.contrast) ? view.contrast : markedIn(code)[0];
    change({ select: `overlap:${code}`, contrast: file, show: "all", gene: "" });
  };
  const boxes = $$("#overlap ol input");
  $("#overlap ol").onchange = () => change({ ignore: boxes.map(({ checked }) => Number(!checked)).join("") });
  const keys = [...THRESHOLDS, "contrast", "select", "ignore"];
  pagedTable($("#overlap-table"), { keys, pageKey: "overlapPage", choose }, (view) => {
    boxes.forEach((box, k) => (box.checked = state.ignore[k] !== "1"));
    const rows = overlapsAt(view.limits, state.ignore);
    const isOverlap = view.selection?.kind === "overlap";
    const bar = ({ genes }) => element("span", { style: `width: ${(100 * genes.length) / rows[0].genes.length}%` });
    const columns = [
      { title: "Genes", show: ({ genes }) => textButton(whole(genes.length), null, "name") },
      { title: "", show: bar, className: "bar minor" },
      ...included().map((k) => ({
        title: k + 1,
        show: ({ code }) => (code[k] === "1" ? "●" : "·"),
        className: "mark",
      })),
    ];
    const direction = numberColumn("Changing the same way", "", agreeing, written(whole));
    if (rows.some((row) => agreeing(row) >= 0)) columns.push(direction);
    offer($("#overlap-table [data-download]"), rows.length, counted(rows.length, "row"), () => save(rows));
    showMembers($("#overlap .members"), isOverlap && view, view.selected);
    const marked = isOverlap && rows.find(({ code }) => code === view.selection.key);
    return { columns, rows, marked, caption: `Significant means ${view.thresholds(EVERY)}.` };
  });
}
