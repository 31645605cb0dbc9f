// Gene sets. A set is its position in DATA.sets. Its answer and its leading genes are those of the set table.

const SETS = DATA.sets;

const membersOf = (set) => Array.from(SETS.members.subarray(SETS.starts[set], SETS.starts[set + 1]));
const sizeOf = (set) => SETS.starts[set + 1] - SETS.starts[set];
const lowerNames = remembered(() => SETS.names.map((name) => name.toLowerCase()));

function genesOfSet(name) {
  const set = SETS?.names.indexOf(name) ?? -1;
  return set < 0
    ? { genes: [], label: name, note: `This report has no gene set named ${name}.` }
    : { genes: membersOf(set), label: name };
}

// The members that the set table's `genes` names, in its order, and then the others by p-value.
function leadingFirst(set, { sets, p }) {
  const listed = `, ${sets.genes[set]}, `;
  const members = membersOf(set).map((gene) => ({ gene, place: listed.indexOf(`, ${geneName(gene)}, `) }));
  const leading = members.filter(({ place }) => place >= 0).sort((a, b) => a.place - b.place);
  const others = members.filter(({ place }) => place < 0).sort((a, b) => p[a.gene] - p[b.gene]);
  return { genes: [...leading, ...others].map(({ gene }) => gene), nLeading: leading.length };
}

const similarSets = remembered(({ sets: { order, head } }) =>
  Map.groupBy(
    order.filter((set) => head[set] !== set),
    (set) => head[set],
  ),
);

// A set that nearly repeats a better one is listed only when a search finds it.
function listedSets({ sets: { order, head } }) {
  const words = state.sets.toLowerCase().split(/\s+/).filter(Boolean);
  const isWanted = (set) => !state.collection || levelOf(SETS.collections, set) === state.collection;
  const isListed = words.length
    ? (set) => words.every((word) => lowerNames()[set].includes(word))
    : (set) => head[set] === set || !isWanted(head[set]);
  return Array.from(order).filter((set) => isWanted(set) && isListed(set));
}

const setListing = () =>
  [state.collection, state.sets.trim() ? `sets containing “${state.sets.trim()}”` : "all sets but near-duplicates"]
    .filter(Boolean)
    .join(", ");

function setColumns(contrast) {
  const { answers, genes, head, numbers } = contrast.sets;
  const name = (set) => {
    const similar = similarSets(contrast).get(set)?.length;
    const note = head[set] !== set ? `like ${SETS.names[head[set]]}` : similar ? `+${similar} similar` : "";
    const leading = element("div", { className: "leading" }, genes[set] ? some(genes[set].split(", "), 4) : "");
    return [action(SETS.names[set], null, "name"), " ", element("small", { className: "kept" }, note), leading];
  };
  const answer = (set) => {
    const text = levelOf(answers, set);
    return element("span", { className: text.match(/\b(up|down)$/)?.[0] ?? "" }, text);
  };
  const number = (title, key, format) => numberColumn(title, key, of(numbers[key]), format, MINOR);
  // The FDR of the test that gave the answer.
  const { adj_p_value: over, gsea_adj_p_value: enriched, fry_adj_p_value: shifted } = numbers;
  const fdrOf = (set) => over?.[set] ?? (enriched[set] < DATA.fdr ? enriched : shifted)[set];
  return [
    { title: "Gene set, and its leading genes", key: "set", value: of(lowerNames()), show: name, className: "" },
    { title: "Answer", show: answer, className: "" },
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
    ["set", of(SETS.names)],
    ["n_genes", sizeOf],
    ["answer", (set) => levelOf(answers, set)],
    ...Object.keys(numbers).map((name) => [name, of(numbers[name])]),
    ["similar_to", (set) => (head[set] === set ? "" : SETS.names[head[set]])],
    ["genes", of(genes)],
  ];
  saveTable(view.heading("Gene sets", setListing(), { about: `answers at FDR < ${DATA.fdr}` }), columns, rows);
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
  const [{ ranks, n }, { t }] = [ranksOf(contrast), contrast.sets];
  const { genes: members, nLeading } = leadingFirst(set, contrast);
  const genes = members.filter((gene) => ranks[gene] >= 0).sort((a, b) => ranks[a] - ranks[b]);
  const weights = genes.map((gene) => (t ? Math.abs(t[gene]) : 1));
  const [total, fall] = [mean(weights) * weights.length, 1 / (n - genes.length || 1)];
  const corners = [[0, 0]];
  genes.forEach((gene, k) => {
    const [rank, sum] = corners.at(-1);
    const before = sum - fall * (ranks[gene] - rank);
    corners.push([ranks[gene], before], [ranks[gene] + 1, before + weights[k] / total]);
  });
  corners.push([n, 0]);

  const [low, high] = padded(corners.map(([, sum]) => sum));
  const [leadingColour, leading] = [
    contrast.sets.numbers.nes?.[set] < 0 ? BLUE : VERMILION,
    new Set(members.slice(0, nLeading)),
  ];
  plot.legend("", [
    { text: t ? "leading edge" : `significant at FDR < ${DATA.fdr}`, fill: leadingColour },
    { text: "other members", fill: CALL_COLOURS[SMALL] },
  ]);
  const title = `Rank of the gene, from ${t ? "most up to most down" : "the smallest p-value"}`;
  const y = {
    title: "Running sum",
    domain: [low - 0.3 * (high - low), high],
    ticks: ticksOf({ domain: [low, high] }, 220),
  };
  plot.frame({ title, domain: [-0.01 * n, 1.01 * n] }, y, 230);
  plot.rule("y", 0);
  plot.line(
    corners.map(([rank, sum]) => [plot.x(rank), plot.y(sum)]),
    leadingColour,
    { "stroke-width": 2, class: "sum" },
  );
  // Genes of a small set that fall on one spot get a piece of the bar each, so that each can be clicked.
  const [top, length] = [plot.y(low) + 4, plot.box.bottom - plot.y(low) - 8];
  const spot = (gene) => (genes.length <= 60 ? plot.x(ranks[gene]) >> 1 : gene);
  for (const together of Map.groupBy(genes, spot).values()) {
    const piece = length / together.length;
    together.forEach((gene, k) => {
      const [x, y, fill] = [
        plot.x(ranks[gene]),
        top + k * piece,
        leading.has(gene) ? leadingColour : CALL_COLOURS[SMALL],
      ];
      const opacity = Math.min(1, 100 / genes.length + 0.1);
      plot.rect(x - 0.8, y, x + 0.8, y + piece - Math.min(2, piece / 4), fill, { opacity });
      plot.spots.push({ x, y: y + piece / 2, text: geneName(gene), choose: () => choose(gene) });
    });
  }
}

function setFacts(set, { isF, sets: { answers, numbers } }) {
  const evidence = isF
    ? `${counted(numbers.n_hits[set], "significant gene")} where ${brief(numbers.expected[set])} are expected, FDR ${probability(numbers.adj_p_value[set])}`
    : `NES ${fixed(numbers.nes[set])}, FDR ${probability(numbers.gsea_adj_p_value[set])} for enrichment and ${probability(numbers.fry_adj_p_value[set])} for a shift`;
  return `${levelOf(answers, set)} (${evidence})`;
}

function showSets() {
  const selectedSet = ({ selection }) => (selection?.kind === "set" ? SETS.names.indexOf(selection.key) : -1);
  // Until a set is selected, the figure and the members are those of the first.
  const shownSet = (view) => (selectedSet(view) < 0 ? view.contrast.sets.order[0] : selectedSet(view));
  const choose = (set) => select(`set:${SETS.names[set]}`);
  const [box, keys] = [$("#set-table"), ["contrast", "select", "sets", "collection", "setSort"]];
  pagedTable(box, { keys, sortKey: "setSort", pageKey: "setPage", choose }, (shown) => {
    const [{ contrast }, columns, open] = [shown, setColumns(shown.contrast), selectedSet(shown)];
    const rows = sorted(listedSets(contrast), columns, state.setSort);
    offer($("[data-download]", box), rows.length, counted(rows.length, "set"), () => saveSets(view, rows));
    const caption = `${contrast.title}. Listed: ${setListing()}. The answers are at the report's FDR of ${DATA.fdr}.`;
    return { columns, rows, caption, marked: rows.includes(open) ? open : contrast.sets.head[open] };
  });
  part(["contrast", ...THRESHOLDS, "select"], (view) => {
    const [{ contrast }, set] = [view, shownSet(view)];
    const { genes, nLeading } = leadingFirst(set, contrast);
    const ofSet = selectedSet(view) < 0 ? new View({ ...state, select: `set:${SETS.names[set]}` }) : view;
    showMembers($("#sets .members"), ofSet, genes, nLeading);
    const head = contrast.sets.head[set];
    const similar = [head, ...(similarSets(contrast).get(head) ?? [])].filter((other) => other !== set);
    const links = similar
      .slice(0, 12)
      .flatMap((other, k) => [k ? "; " : "", action(SETS.names[other], () => choose(other))]);
    $("#set-facts").replaceChildren(...unbroken(`Answer: ${setFacts(set, contrast)}.`));
    $("#similar").replaceChildren(similar.length ? `Similar sets (${whole(similar.length)}): ` : "", ...links);
  });
  const heading = (view) =>
    view.heading("Running sum", SETS.names[shownSet(view)], { about: setFacts(shownSet(view), view.contrast) });
  figure("running-sum", ["contrast", "select"], heading, (plot, view) =>
    drawRunningSum(plot, view.contrast, shownSet(view)),
  );
}
