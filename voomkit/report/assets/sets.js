// Gene sets. A set is its position in DATA.sets. Its result and its leading edge come from Python's table of sets.

const SETS = DATA.sets;

const membersOf = (set) => Array.from(SETS.members.subarray(SETS.starts[set], SETS.starts[set + 1]));
const sizeOf = (set) => SETS.starts[set + 1] - SETS.starts[set];
const lowerNames = remembered(() => SETS.names.map((name) => name.toLowerCase()));

function genesOfSet(name) {
  const set = SETS?.names.indexOf(name) ?? -1;
  if (set < 0) return { genes: [], label: name, note: `This report has no gene set named ${name}.` };
  return { genes: membersOf(set), label: name };
}

// A set's leading edge, in the order of the table's column `genes`, and then its other members by p-value.
function leadingFirst(set, { sets, p }) {
  const listed = `, ${sets.genes[set]}, `;
  const members = membersOf(set).map((gene) => ({ gene, place: listed.indexOf(`, ${geneName(gene)}, `) }));
  const leading = members.filter(({ place }) => place >= 0).sort((a, b) => a.place - b.place);
  const others = members.filter(({ place }) => place < 0).sort((a, b) => p[a.gene] - p[b.gene]);
  return { genes: pluck([...leading, ...others], "gene"), nLeading: leading.length };
}

// For each set, the lower-ranked sets that nearly repeat it.
const similarSets = remembered(({ sets: { order, head } }) => {
  const repeats = order.filter((set) => head[set] !== set);
  return Map.groupBy(repeats, lookUp(head));
});

// A set that nearly repeats a better one is listed only when a search finds it.
function listedSets({ sets: { order, head } }) {
  const words = state.sets.toLowerCase().split(/\s+/).filter(Boolean);
  const isWanted = (set) => !state.collection || levelOf(SETS.collections, set) === state.collection;
  const isListed = words.length
    ? (set) => words.every((word) => lowerNames()[set].includes(word))
    : (set) => head[set] === set || !isWanted(head[set]);
  return Array.from(order).filter((set) => isWanted(set) && isListed(set));
}

function setListing() {
  const typed = state.sets.trim();
  const which = typed ? `sets containing “${typed}”` : "all sets, with near-duplicates hidden";
  return state.collection ? `${state.collection}, ${which}` : which;
}

function setColumns(contrast) {
  const { answers, genes, head, numbers } = contrast.sets;
  const name = (set) => {
    const similar = similarSets(contrast).get(set)?.length;
    const note = head[set] !== set ? `similar to ${SETS.names[head[set]]}` : similar ? `+${similar} similar` : "";
    const leading = element("div", { className: "leading" }, genes[set] ? firstFew(genes[set].split(", "), 4) : "");
    return [textButton(SETS.names[set], null, "name"), " ", element("small", { className: "kept" }, note), leading];
  };
  const answer = (set) => {
    const text = levelOf(answers, set);
    return element("span", { className: text.match(/\b(up|down)$/)?.[0] ?? "" }, text);
  };
  const number = (title, key, format) => numberColumn(title, key, lookUp(numbers[key]), format, MINOR);
  // The FDR of the test that gave the set's result.
  const { adj_p_value: over, gsea_adj_p_value: enriched, fry_adj_p_value: shifted } = numbers;
  const fdrOf = (set) => over?.[set] ?? (enriched[set] < DATA.fdr ? enriched : shifted)[set];
  return [
    { title: "Gene set and its top genes", key: "set", value: lookUp(lowerNames()), show: name, className: "" },
    { title: "Result", show: answer, className: "" },
    numberColumn("Genes", "size", sizeOf, whole, MINOR),
    ...(contrast.isF
      ? [number("Significant", "n_hits", whole), number("Expected", "expected", brief)]
      : [number("NES", "nes", fixed)]),
    numberColumn("FDR", "fdr", fdrOf, probability),
  ];
}

function saveSets(view, rows) {
  const { answers, genes, head, numbers } = view.contrast.sets;
  const columns = [
    ["set", lookUp(SETS.names)],
    ["n_genes", sizeOf],
    ["answer", (set) => levelOf(answers, set)],
    ...Object.keys(numbers).map((name) => [name, lookUp(numbers[name])]),
    ["similar_to", (set) => (head[set] === set ? "" : SETS.names[head[set]])],
    ["genes", lookUp(genes)],
  ];
  saveTable(view.heading("Gene sets", setListing(), { about: `results at FDR < ${DATA.fdr}` }), columns, rows);
}

// Each gene's rank, from the largest t. An F-test has no t, so its genes go by p-value.
const ranksOf = remembered(({ sets: { t }, p, order }) => {
  const tested = Array.from(order).filter((gene) => !Number.isNaN(p[gene]));
  const ranks = new Int32Array(p.length).fill(-1);
  (t ? tested.sort((a, b) => t[b] - t[a]) : tested).forEach((gene, rank) => (ranks[gene] = rank));
  return { ranks, n: tested.length };
});

// The sum rises at each member, by its part of the members' total |t|, and falls evenly at all other genes.
function drawRunningSum(plot, contrast, set) {
  const { ranks, n } = ranksOf(contrast);
  const { t, numbers } = contrast.sets;
  const { genes: members, nLeading } = leadingFirst(set, contrast);
  const genes = members.filter((gene) => ranks[gene] >= 0).sort((a, b) => ranks[a] - ranks[b]);
  const weights = genes.map((gene) => (t ? Math.abs(t[gene]) : 1));
  const total = mean(weights) * weights.length;
  const fall = 1 / (n - genes.length || 1);
  const corners = [[0, 0]];
  genes.forEach((gene, k) => {
    const [rank, sum] = corners.at(-1);
    const before = sum - fall * (ranks[gene] - rank);
    corners.push([ranks[gene], before], [ranks[gene] + 1, before + weights[k] / total]);
  });
  corners.push([n, 0]);

  const [low, high] = padded(corners.map(([, sum]) => sum));
  const leading = new Set(members.slice(0, nLeading));
  const leadingColour = numbers.nes?.[set] < 0 ? BLUE : VERMILION;
  plot.legend("", [
    { text: t ? "leading edge" : `significant at FDR < ${DATA.fdr}`, fill: leadingColour },
    { text: "other members", fill: CALL_COLOURS[SMALL] },
  ]);
  const title = `Gene rank, ${t ? "from most increased to most decreased" : "by p-value"}`;
  const domain = [low - 0.3 * (high - low), high]; // with room below for the bars
  const ticks = ticksOf({ domain: [low, high] }, 220);
  plot.frame({ title, domain: [-0.01 * n, 1.01 * n] }, { title: "Running sum", domain, ticks }, 230);
  plot.rule("y", 0);
  const points = corners.map((corner) => plot.pixels(...corner));
  plot.line(points, leadingColour, { "stroke-width": 2, class: "sum" });

  // In a small set, genes that fall on the same spot each get a piece of the bar, so that each can be clicked.
  const top = plot.y(low) + 4;
  const opacity = Math.min(1, 100 / genes.length + 0.1);
  const spot = (gene) => (genes.length <= 60 ? plot.x(ranks[gene]) >> 1 : gene);
  for (const together of Map.groupBy(genes, spot).values()) {
    const piece = (plot.box.bottom - 4 - top) / together.length;
    together.forEach((gene, k) => {
      const [x, y] = [plot.x(ranks[gene]), top + k * piece];
      const fill = leading.has(gene) ? leadingColour : CALL_COLOURS[SMALL];
      plot.rect(x - 0.8, y, x + 0.8, y + piece - Math.min(2, piece / 4), fill, { opacity });
      plot.spots.push({ x, y: y + piece / 2, text: geneName(gene), choose: () => choose(gene) });
    });
  }
}

function setFacts(set, { isF, sets: { answers, numbers } }) {
  const fdr = (column) => probability(numbers[column][set]);
  const evidence = isF
    ? `${counted(numbers.n_hits[set], "significant gene")} where ${brief(numbers.expected[set])} are expected, FDR ${fdr("adj_p_value")}`
    : `NES ${fixed(numbers.nes[set])}, FDR ${fdr("gsea_adj_p_value")} for enrichment and ${fdr("fry_adj_p_value")} for a shift`;
  return `${levelOf(answers, set)} (${evidence})`;
}

function showSets() {
  const selectedSet = ({ selection }) => (selection?.kind === "set" ? SETS.names.indexOf(selection.key) : -1);
  // Until a set is selected, the figure and the members are those of the first.
  const shownSet = (view) => (selectedSet(view) < 0 ? view.contrast.sets.order[0] : selectedSet(view));
  const choose = (set) => select(`set:${SETS.names[set]}`);
  const search = $("#set-search");
  search.oninput = () => change({ sets: search.value }, "sets");
  whenChanged(["sets"], () => fillBox(search, state.sets));

  const box = $("#set-table");
  const keys = ["contrast", "select", "sets", "collection", "setSort"];
  pagedTable(box, { keys, sortKey: "setSort", pageKey: "setPage", choose }, (shown) => {
    const { contrast } = shown;
    const columns = setColumns(contrast);
    const rows = sorted(listedSets(contrast), columns, state.setSort);
    const open = selectedSet(shown);
    offer($("[data-download]", box), rows.length, counted(rows.length, "set"), () => saveSets(view, rows));
    const caption = `${contrast.title}. Listed: ${setListing()}. Sets are always judged at the report's FDR of ${DATA.fdr}.`;
    return { columns, rows, caption, marked: rows.includes(open) ? open : contrast.sets.head[open] };
  });
  whenChanged(["contrast", ...THRESHOLDS, "select"], (view) => {
    const { contrast } = view;
    const set = shownSet(view);
    const { genes, nLeading } = leadingFirst(set, contrast);
    const ofSet = selectedSet(view) < 0 ? new View({ ...state, select: `set:${SETS.names[set]}` }) : view;
    showMembers($("#sets .members"), ofSet, genes, nLeading);
    const head = contrast.sets.head[set];
    const similar = [head, ...(similarSets(contrast).get(head) ?? [])].filter((other) => other !== set);
    const link = (other, k) => [k ? "; " : "", textButton(SETS.names[other], () => choose(other))];
    const links = similar.slice(0, 12).flatMap(link);
    $("#set-facts").replaceChildren(...unbroken(`Result: ${setFacts(set, contrast)}.`));
    $("#similar").replaceChildren(similar.length ? `Similar sets (${whole(similar.length)}): ` : "", ...links);
  });
  const heading = (view) =>
    view.heading("Running sum", SETS.names[shownSet(view)], { about: setFacts(shownSet(view), view.contrast) });
  const draw = (plot, view) => drawRunningSum(plot, view.contrast, shownSet(view));
  figure("running-sum", ["contrast", "select"], heading, draw);
}
