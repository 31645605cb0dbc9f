// The numbers that payload.py packed, and how they are written. A gene is its position in the fit.

const DATA = JSON.parse(document.getElementById("data").textContent);

function unpack(text, Type) {
  if (text === null) return null;
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Type(bytes.buffer);
}

function unpackContrast(packed) {
  const p = unpack(packed.p, Float64Array);
  return {
    ...packed,
    p,
    evidence: p.map((value) => -Math.log10(Math.max(value, 1e-300))),
    order: Array.from(unpack(packed.order, Uint32Array)),
    effect: unpack(packed.effect, Float64Array),
    fdr: unpack(packed.fdr, Float64Array),
    margin: unpack(packed.margin, Float32Array),
  };
}

function unpackTable(number) {
  const columns = Object.entries(DATA.tables[number]);
  return columns[0][1].codes.map((_, row) =>
    Object.fromEntries(columns.map(([name, { levels, codes }]) => [name, levels[codes[row]]])),
  );
}

const AVERAGE = unpack(DATA.average, Float32Array);
const VALUES = unpack(DATA.expression.values, Uint16Array);
const COUNTS = unpack(DATA.expression.counts, Float32Array);
const VALUE_ROWS = new Map(Array.from(unpack(DATA.expression.genes, Uint32Array), (gene, row) => [gene, row]));

function geneName(gene, genes = DATA.genes) {
  return genes.symbols[gene] || genes.ids[gene];
}

// One record a sample, or none if the gene's values did not fit in the page.
function expressionOf(gene) {
  if (!VALUE_ROWS.has(gene)) return [];
  const start = VALUE_ROWS.get(gene) * DATA.samples.length;
  const { lowest, steps } = DATA.expression;
  return DATA.samples.map((sample, j) => ({ sample, value: lowest + VALUES[start + j] / steps, reads: COUNTS?.[start + j] }));
}

const whole = (number) => number.toLocaleString("en-GB");
const fixed = (number) => number.toFixed(2).replace("-", "−");
// A change per day or per year can be real and still round to 0.00.
const logChange = (number, { covariate }) => (covariate ? number.toPrecision(3).replace("-", "−") : fixed(number));
const probability = (p) => (p < 1e-300 ? "< 1e-300" : p < 0.001 ? p.toExponential(1) : p.toPrecision(2));

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children); // strings become text, never markup
  return made;
}

function download(name, blob) {
  const link = element("a", { href: URL.createObjectURL(blob), download: name.replace(/[^\w.-]+/g, "_") });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}
