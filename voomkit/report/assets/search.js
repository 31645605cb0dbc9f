// Finding genes by id, symbol, alias or annotation, and saying why a gene is not there.

const unversioned = (name) => name.replace(/^(ens[a-z]*\d+|[nx][mr]_\d+)\.\d+$/i, "$1");
const folded = (name) => unversioned(name).toLowerCase();

const geneIndex = remembered(() => new Map(GENES.ids.slice(0, GENES.tested).map((id, gene) => [id, gene])));
const geneWithId = (id) => (id ? geneIndex().get(id) : undefined);

const nameIndex = remembered(() => {
  const index = new Map();
  const enter = (name, gene) => {
    const key = folded(name);
    if (index.has(key)) index.get(key).push(gene);
    else index.set(key, [gene]);
  };
  GENES.ids.forEach(enter);
  GENES.symbols.forEach((symbol, gene) => symbol && enter(symbol, gene));
  return index;
});

const aliasIndex = remembered(() => new Map(GENES.aliases.map((alias, k) => [folded(alias), GENES.aliased[k]])));
const geneWithAlias = (word) => (nameIndex().has(folded(word)) ? undefined : aliasIndex().get(folded(word)));

const textsOf = (gene) => [GENES.ids[gene], geneName(gene), ...DATA.annotation.map(({ texts }) => texts[gene] ?? "")];
const searchTexts = remembered(() => GENES.ids.map((_, gene) => textsOf(gene).join("\n").toLowerCase()));

// The exact spelling wins, because the fly has both dl and Dl.
function genesNamed(word) {
  const alike = nameIndex().get(folded(word)) ?? [geneWithAlias(word) ?? []].flat();
  const same = alike.filter((gene) => GENES.ids[gene] === word || GENES.symbols[gene] === word);
  return same.length ? same : alike;
}

// A * stands for any letters of a name. Text between two of them, as in *kinase*, may be in the annotation too.
function genesLike(pattern) {
  const pieces = pattern.toLowerCase().split(/\*+/);
  const regex = new RegExp(`^${pieces.map((piece) => piece.replace(/\W/g, "\\$&")).join(".*")}$`, "i");
  const isInside = pieces.length === 3 && !pieces[0] && !pieces[2];
  const matches = (gene) => isInside || regex.test(geneName(gene)) || regex.test(GENES.ids[gene]);
  const longest = pieces.toSorted((a, b) => b.length - a.length)[0]; // looking for this first saves time
  const texts = searchTexts();
  return [...texts.keys()].filter((gene) => texts[gene].includes(longest) && matches(gene));
}

// Splits a list pasted from a spreadsheet, a paper, R or Python. A name may itself hold brackets, like l(2)gl.
function listedWords(query) {
  const bare = (word) => word.replace(/^c\(|^[[({"'“‘`]+|[\])}"'”’`.]+$/g, "").replace(/^["']/, "");
  const words = query.split(/[\s,;|]+/).map((word) => (genesNamed(word).length ? word : bare(word)));
  return [...new Set(words.filter(Boolean))];
}

// Whole names select those genes alone. Anything else is looked for as part of a name.
function findGenes(typed) {
  const query = typed.trim();
  if (!query) return undefined;
  let words = genesNamed(query).length ? [query] : listedWords(query);
  const piece = words.length === 1 ? words[0] : query;
  const containing = piece.includes("*") ? [] : genesLike(`*${piece}*`);
  if (containing.length && !genesNamed(piece).length) words = [`*${piece}*`];
  const matches = words.map((word) => (word.includes("*") && !genesNamed(word).length ? genesLike : genesNamed)(word));
  const found = new Set(matches.flat());
  const isTested = (gene) => gene < GENES.tested;
  const answered = words.filter((_, k) => matches[k].some(isTested));
  const others = containing.filter((gene) => isTested(gene) && !found.has(gene)).length;
  return {
    genes: [...found].filter(isTested),
    label: firstFew((answered.length ? answered : words).map(described), 4),
    untested: [...found].filter((gene) => !isTested(gene)),
    unknown: words.filter((_, k) => !matches[k].length),
    aliases: words.filter((word) => geneWithAlias(word) !== undefined),
    wider: others && {
      text: `${counted(others, "other gene")} with “${piece}” in the name`,
      select: `find:*${piece}*`,
    },
  };
}

function described(word) {
  if (geneWithAlias(word) !== undefined) return geneName(geneWithAlias(word));
  return word.replace(/^\*([^*]+)\*$/, "genes containing “$1”").replace(/^([^*]+)\*$/, "genes starting with “$1”");
}

// What a search could not show, and why. A long list is cut short, and opens on a click.
function searchNotes({ untested = [], unknown = [], aliases = [] }) {
  const absence = GENES.symbols.length
    ? "Not in the data"
    : `Not found (this report names genes by id only, like ${GENES.ids[0]})`;
  const lists = [
    ["Found under another name", aliases.map((alias) => `${alias} is ${described(alias)}`)],
    [GENES.whyUntested, untested.map(geneName)],
    [absence, unknown],
  ];
  const note = ([label, names]) =>
    names.length > 20
      ? element("details", {}, element("summary", {}, `${label}: ${firstFew(names, 10)}.`), names.join(", "))
      : element("p", {}, `${label}: ${names.join(", ")}.`);
  return lists.filter(([, names]) => names.length).map(note);
}
