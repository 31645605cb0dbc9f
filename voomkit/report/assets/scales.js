// From values and names to pixels, ticks, colours and shapes.

const FONT = "Arial, Helvetica, 'Liberation Sans', sans-serif";
const [BLUE, VERMILION, INK, GREY] = ["#0072B2", "#D55E00", "#1d2329", "#B4B9BE"];
const PALETTE = [BLUE, VERMILION, "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#B8A900"]; // after Okabe and Ito
const MUTED = "#59636e";
const CALL_COLOURS = [GREY, "#77808A", VERMILION, BLUE];
const MOST_IN_KEY = 24;
const SHAPES = [
  "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
  "m0-6l6 11h-12z",
  "m-4.5-4.5h9v9h-9z",
  "m0-6.5l6 6.5l-6 6.5l-6-6.5z",
  "m0 6l6-11h-12z",
  "m-2-6h4v4h4v4h-4v4h-4v-4h-4v-4h4z",
];

const ruler = Object.assign(element("canvas").getContext("2d"), { font: `11px ${FONT}` });
const textWidth = (text, size = 11) => (ruler.measureText(text).width * size) / 11;
const widest = (texts) => extent(texts.map((text) => textWidth(text)))[1];
const tenth = (number) => Math.round(number * 10) / 10;

// Shortens names to fit in `room` pixels. First the words that all of them share become "…". If that is not
// enough, each loses its middle, or else its start, or else its end: whichever keeps the names distinct.
function shortened(names, room) {
  if (widest(names) <= room) return names;
  const words = names.map((name) => name.split(/(?<=[\s_.:/-])/));
  const shared = new Set(words[0].filter((word) => words.every((others) => others.includes(word))));
  const withoutShared = (list) => list.map((word) => (shared.has(word) ? "…" : word)).join("");
  const own = words.map((list) => withoutShared(list).replace(/…+/g, "…"));
  const cut = (name, head) => {
    if (textWidth(name) <= room) return name;
    const keep = Math.floor((name.length * room) / textWidth(name)) - 2;
    return `${name.slice(0, keep * head)}…${name.slice(name.length - keep * (1 - head))}`;
  };
  const tries = [...[0.4, 0, 1].map((head) => own.map((name) => cut(name, head))), own];
  return tries.find((list) => !list.includes("…") && new Set(list).size === new Set(names).size) ?? names;
}

function padded(values, fraction = 0.07) {
  const [low, high] = extent(values);
  const room = fraction * (high - low) || 1;
  return [low - room, high + room];
}

// An axis has a `domain`, or else `names` that each get a band. A tick has a `value` and a `text`.
function ticksOf({ domain, names, hidden, ticks }, length, room) {
  if (hidden || ticks) return ticks ?? [];
  if (names) return length / names.length < 10 ? [] : shortened(names, room).map((text, value) => ({ value, text }));
  const [low, high] = domain;
  const rough = (high - low) / Math.max(3, length / 55);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((times) => times * power * 1.5 >= rough);
  const first = Math.ceil(low / step);
  const values = upTo(Math.floor(high / step) - first + 1).map((k) => (first + k) * step);
  const format = written(step >= 1 ? whole : (value) => String(Number(value.toPrecision(8))));
  return values.map((value) => ({ value, text: format(value) }));
}

const axisOf = ({ name, levels, values }) => ({ title: name, names: levels, domain: values && padded(values) });

// A function from values to pixels. Its `step` is the pixels for each unit, and `invert` goes the other way.
function scaleOf({ domain, names }, from, to) {
  const [low, high] = domain ?? [-0.5, names.length - 0.5];
  const step = (to - from) / (high - low);
  const invert = (pixel) => low + (pixel - from) / step;
  return Object.assign((value) => from + (value - low) * step, { step, invert });
}

const channels = (colour) => colour.match(/\w\w/g).map((digits) => parseInt(digits, 16));

// `fraction` runs from 0 to 1 over the colours.
function blend(colours, fraction) {
  const place = clamp(fraction, 0, 0.9999) * (colours.length - 1);
  const [from, to] = colours.slice(Math.floor(place)).map(channels);
  return `rgb(${from.map((value, k) => Math.round(value + (to[k] - value) * (place % 1)))})`;
}

const VIRIDIS = ["#440154", "#3B528B", "#21918C", "#5EC962", "#EBD71E"];

// Colours the samples by a column: `of(j)` is sample j's colour, and `key(plot)` draws the legend.
// A level has the same `hue` throughout the page.
function colouring(column) {
  if (!column) return { of: () => BLUE, label: () => "", key() {} };
  const { name, levels, codes, hues, values } = column;
  if (values) {
    const [low, high] = extent(values);
    const of = (j) => (Number.isNaN(values[j]) ? GREY : blend(VIRIDIS, (values[j] - low) / (high - low || 1)));
    return { of, label: (j) => `${name} ${brief(values[j])}`, key: (plot) => plot.ramp(name, VIRIDIS, low, high) };
  }
  const beyondPalette = (hue) => `hsl(${(hue * 137.5) % 360},65%,${35 + (hue % 3) * 12}%)`;
  const colours = hues.map(levels.length > PALETTE.length ? beyondPalette : (hue) => PALETTE[hue % PALETTE.length]);
  const items = levels.map((text, k) => ({ text, fill: colours[k] }));
  const key = (plot) => levels.length <= MOST_IN_KEY && plot.legend(name, items);
  return { of: (j) => colours[codes[j]], label: (j) => levels[codes[j]], key, colours };
}

// The same for shapes. A shape can serve several levels only if `colours` tell them apart, in the same legend.
function shaping(column, colours) {
  if (!column?.levels || (column.levels.length > SHAPES.length && !colours)) return { of: () => 0, key() {} };
  const items = column.levels.map((text, k) => ({ text, shape: k % SHAPES.length, fill: colours?.[k] ?? MUTED }));
  return { of: (j) => items[column.codes[j]].shape, key: (plot) => plot.legend(column.name, items) };
}
