// `state` holds everything that the reader has chosen, and the page is drawn from it.
// The address repeats it after the #, so that links and the Back button work.

const MENUS = $$("select[name]");
const DEFAULTS = {
  ...Object.fromEntries(MENUS.map((menu) => [menu.name, menu.options[0].value])),
  fdr: String(DATA.fdr),
  fold: "1",
  select: "", // find:TEXT, set:NAME, pattern:NUMBER, overlap:01-1 or box:CONTRAST,PLOT,X,X,Y,Y,ESTIMATE
  gene: "",
  sort: "",
  page: "", // with no number, a table shows the page of its chosen row
  sets: "", // the search for a gene set
  setSort: "",
  setPage: "",
  ignore: "", // a 1 for each contrast that the overlap leaves out
  overlapPage: "",
  at: "", // the section being read
};
const LIMITS = { fdr: (value) => value > 0 && value <= 1, fold: (value) => value >= 1 && value < Infinity };

function isAllowed(key, value) {
  if (Object.hasOwn(LIMITS, key)) return LIMITS[key](Number(value));
  const menu = MENUS.find(({ name }) => name === key);
  return !menu || [...menu.options].some((option) => option.value === value);
}

// Reads "#fdr=0.01&at=genes", or a plain anchor such as "#methods". An invalid value gives way to the default.
function parsed(fragment) {
  const query = fragment.replace(/^#/, "");
  const given = /^[\w-]+$/.test(query) ? [["at", query]] : [...new URLSearchParams(query)];
  const known = given.filter(([key]) => Object.hasOwn(DEFAULTS, key));
  return Object.fromEntries(known.map(([key, value]) => [key, isAllowed(key, value) ? value : DEFAULTS[key]]));
}

let state = { ...DEFAULTS, ...parsed(location.hash) };
let view;
let lastControl;
let isPrinting = false;
const parts = [];
const resets = new Map(); // for a table's page number, the keys of the state whose change resets it

// `draw(view)` is called whenever one of these keys of the state has changed.
function whenChanged(keys, draw) {
  parts.push({ keys, draw });
}

function render(everything = false) {
  view = new View(state);
  for (const each of parts) {
    const shown = JSON.stringify(each.keys.map((key) => state[key]));
    if (everything || shown !== each.shown) each.draw(view);
    each.shown = shown;
  }
}

function address(choices) {
  const url = new URL(location);
  url.hash = new URLSearchParams(Object.entries(choices).filter(([key, value]) => value !== DEFAULTS[key]));
  return url.href;
}

// Successive changes by one `control`, as in typing or sliding, count as one step for the Back button.
function change(changes, control) {
  const isNew = (key) => key in changes && changes[key] !== state[key];
  if (!Object.keys(changes).some(isNew)) return;
  const stale = [...resets].filter(([, causes]) => causes.some(isNew)).map(([key]) => [key, DEFAULTS[key]]);
  state = { ...state, at: placeOfReading(), ...Object.fromEntries(stale), ...changes };
  keepingPlace(render);
  if (control && control === lastControl) history.replaceState(null, "", address(state));
  else history.pushState(null, "", address(state));
  lastControl = control;
}

// Changes the state, and moves the page and the keyboard to the section `at`.
function go(changes) {
  change(changes);
  document.getElementById(changes.at)?.focus({ preventScroll: true });
  document.getElementById(changes.at)?.scrollIntoView();
}

const select = (selection, control) => change({ select: selection, show: "all", gene: "" }, control);
const choose = (gene, control) => change({ gene: GENES.ids[gene] }, control);

// A box that is being typed in is left alone.
function fillBox(input, text) {
  if (input !== document.activeElement) input.value = text;
}

function refit() {
  chartWidths.clear();
  render(true);
}

// Once the data are unpacked, `show()` adds the parts of the page, and they are drawn.
async function start(show) {
  await Promise.all(INFLATING);
  for (const menu of MENUS) {
    menu.onchange = () => change({ [menu.name]: menu.value });
    whenChanged([menu.name, "contrast"], (view) => (menu.value = menu.name === "show" ? view.show : state[menu.name]));
  }
  show();
  render();
  if (location.hash && !scrollY) document.getElementById(state.at || "genes")?.scrollIntoView();
  document.body.ariaBusy = "false";
  for (const prepare of [nameIndex, searchTexts]) setTimeout(prepare, 50); // so that the first search is quick

  let fittedWidth = innerWidth;
  // A phone's window changes its height during scrolling, which is no reason to redraw.
  const refitIfWidthChanged = () => {
    if (innerWidth !== fittedWidth) refit();
    fittedWidth = innerWidth;
  };
  let timer;
  addEventListener("resize", () => {
    clearTimeout(timer);
    timer = setTimeout(refitIfWidthChanged, 150);
  });
  addEventListener("pageshow", ({ persisted }) => persisted && refit());
  addEventListener("focusout", () => (lastControl = undefined));
  addEventListener("popstate", () => {
    state = { ...DEFAULTS, ...parsed(location.hash) };
    lastControl = undefined;
    document.activeElement.blur(); // so that the box being typed in is refilled too
    render(true);
  });
  // Links within the page add to the state. Left to the browser, they would replace it.
  addEventListener("click", (event) => {
    const link = event.target.closest?.('a[href^="#"]');
    if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    go(parsed(link.hash));
  });
}
