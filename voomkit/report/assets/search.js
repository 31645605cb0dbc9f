// Finding genes by id, symbol or annotation, and saying why one is not in the table.

const unversioned = (name) => name.toLowerCase().replace(/^(ens[a-z]*\d+)\.\d+$/, "$1");

function byName({ ids, symbols }) {
  const index = new Map();
  ids.forEach((id, gene) => {
    for (const name of new Set([id, symbols[gene] || id].map(unversioned))) index.set(name, [...(index.get(name) ?? []), gene]);
  });
  return index;
}

let names; // built at the first search

// Whole names come first. Several of them are a list; anything else is looked for as part of a name.
function findGenes(typed, order) {
  const query = typed.trim().toLowerCase();
  if (!query) return { found: order, message: "" };
  names ??= {
    tested: byName(DATA.genes),
    filtered: byName(DATA.filtered),
    texts: DATA.genes.ids.map((id, gene) => [id, geneName(gene), ...DATA.annotation.map(([, texts]) => texts[gene])].join("\n").toLowerCase()),
  };
  const isIn = (index) => (word) => index.has(unversioned(word));
  const partial = order.filter((gene) => names.texts[gene].includes(query));
  const words = partial.length ? [typed.trim()] : typed.split(/[\s,;]+/).filter(Boolean);
  const exact = new Set(words.flatMap((word) => names.tested.get(unversioned(word)) ?? []));
  const absent = words.filter((word) => !isIn(names.tested)(word));
  const filtered = absent.filter(isIn(names.filtered));
  const unknown = words.length > 1 ? absent.filter((word) => !filtered.includes(word)) : [];
  const listed = (label, some) => (some.length ? `${label}: ${some.slice(0, 20).join(", ")}${some.length > 20 ? "…" : "."} ` : "");
  return {
    found: [...order.filter((gene) => exact.has(gene)), ...partial.filter((gene) => !exact.has(gene))],
    message: listed("Too few reads to be tested", filtered) + listed("Not in the data", unknown),
  };
}
