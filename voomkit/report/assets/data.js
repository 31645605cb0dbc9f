// Unpacks the numbers that payload.py packed, and holds the small helpers that all the other scripts use.
// A gene is its position in GENES. The tested genes come first, and those that were filtered out follow.

const INFLATING = []; // a promise for each compressed list of names; the page starts when all are done

// Arrays are decoded when first used, so that a page with many contrasts opens as fast as one with few.
function unpack(holder) {
  for (const [key, value] of Object.entries(holder)) {
    if (value?.packed) {
      let array;
      Object.defineProperty(holder, key, { get: () => (array ??= new window[value.packed](bytesOf(value.base64))) });
    } else if (value?.deflated) {
      const stream = new Blob([bytesOf(value.deflated)]).stream().pipeThrough(new DecompressionStream("deflate"));
      INFLATING.push(new Response(stream).json().then((texts) => (holder[key] = texts)));
    } else if (value instanceof Object) unpack(value);
  }
  return holder;
}

function bytesOf(base64) {
  const binary = atob(base64);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes.buffer;
}

const DATA = unpack(JSON.parse(document.getElementById("data").textContent));
const { contrasts: CONTRASTS, samples: SAMPLES, genes: GENES, unit: UNIT } = DATA;
const MISSING = 65535;
// A gene's call. SMALL means that it is significant, but that its change is below the reader's threshold.
const [NOT, SMALL, UP, DOWN] = [0, 1, 2, 3];

const geneName = (gene) => GENES.symbols[gene] || GENES.ids[gene];
const levelOf = ({ levels, codes }, row) => levels[codes[row]];
const lookUp = (values) => (row) => values[row];
const pluck = (records, key) => records.map((record) => record[key]);

// A gene's value in each sample, or null if its values did not fit in the page.
function valuesOf(gene) {
  const { rows, values, lowest, steps } = DATA.expression;
  if (!rows[gene]) return null;
  const stored = values.subarray((rows[gene] - 1) * SAMPLES.length, rows[gene] * SAMPLES.length);
  return Array.from(stored, (value) => (value === MISSING ? NaN : lowest + value / steps));
}

// Remembers a function's last few results. Its arguments are compared by identity.
function remembered(work, most = 4) {
  const known = [];
  return (...given) => {
    const entry = known.find((each) => each.given.every((value, k) => value === given[k]));
    if (entry) return entry.result;
    known.unshift({ given, result: work(...given) });
    known.splice(most);
    return known[0].result;
  };
}

const upTo = (n) => Array.from({ length: n }, (_, k) => k);
const clamp = (value, low, high) => Math.max(low, Math.min(value, high));

function mean(values) {
  const known = values.filter(Number.isFinite);
  return known.reduce((a, b) => a + b, 0) / known.length;
}

function extent(values) {
  let [low, high] = [Infinity, -Infinity];
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return low <= high ? [low, high] : [0, 0];
}

// For 1234.567, `whole` writes 1,235, `fixed` 1234.57 and `brief` 1230. A missing number is written as a dash.
const whole = new Intl.NumberFormat("en-GB", { maximumFractionDigits: 0 }).format;
const counted = (n, noun) => `${whole(n)} ${noun}${n === 1 ? "" : "s"}`;
const written = (format) => (number) => (Number.isNaN(number) ? "–" : format(number).replace(/^-/, "−"));
const fixed = written((number) => number.toFixed(2).replace("-0.00", "0.00"));
const brief = written((number) => String(Number(number.toPrecision(3))));
const probability = written((p) => (p < 1e-300 ? "< 1e-300" : p < 0.001 ? p.toExponential(1) : p.toPrecision(2)));
// A change per day or per year can be real and still round to 0.00.
const logChange = (number, { covariate, isF }) => (covariate && !isF ? brief : fixed)(number);
const firstFew = (names, most) =>
  names.slice(0, most).join(", ") + (names.length > most ? ` and ${whole(names.length - most)} more` : "");

const $ = (selector, within = document) => within.querySelector(selector);
const $$ = (selector, within = document) => [...within.querySelectorAll(selector)];

function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children); // strings become text, never markup
  return made;
}

// A name such as HALLMARK_P53_PATHWAY breaks between its words.
const breakable = (name) => name.split(/(?<=_)/).flatMap((word, k) => (k ? [element("wbr"), word] : word));

// A number such as 9.4e-31 does not break at its minus sign.
const unbroken = (text) =>
  text.split(/(\S+e-\d+)/).map((piece, k) => (k % 2 ? element("span", { className: "unbroken" }, piece) : piece));

const textButton = (text, onclick, className = "") =>
  element("button", { type: "button", className: `link ${className}`, onclick }, ...breakable(text));
