// Keeps the reader's place: the section being read, the scroll position and the keyboard's focus.

const LASTING = "tbody, thead, output, .chart, .pager, .members, figure, [id]"; // these are refilled, never replaced
const topOf = (box) => box.getBoundingClientRect().top;

const lastPassed = (selector) => $$(selector).findLast((box) => topOf(box) < 0.35 * innerHeight);
const placeOfReading = () => lastPassed("main section[id], #gene-table")?.id ?? "summary";

// The bar that is stuck to the top of the window, if there is one.
const stuckBar = () =>
  $$(".sticky").find((bar) => getComputedStyle(bar).position === "sticky" && Math.abs(topOf(bar)) < 1);

let touched; // the part of the page that the reader last clicked or typed in
const noteTouch = ({ target }) => (touched = target.closest?.(LASTING));
for (const kind of ["pointerdown", "keydown"]) addEventListener(kind, noteTouch, true);

// Redrawing changes the height of tables and figures, and replaces their buttons. What the reader last touched
// stays where it is on the screen, and the focus goes to the button that takes the old one's place.
function keepingPlace(redraw) {
  const { top, bottom } = touched?.getBoundingClientRect() ?? {};
  const isInView = top < innerHeight && bottom > 0 && !stuckBar()?.contains(touched);
  const anchor = isInView ? touched : document.elementFromPoint(innerWidth / 2, innerHeight / 2)?.closest(LASTING);
  const before = anchor && topOf(anchor);
  const focused = document.activeElement;
  const holder = focused.parentElement.closest(LASTING);
  const position = holder && $$("button", holder).indexOf(focused);

  redraw();
  if (anchor?.checkVisibility()) scrollBy(0, topOf(anchor) - before);
  if (!holder || focused.checkVisibility()) return;
  const buttons = $$("button", holder).filter((button) => button.checkVisibility());
  (buttons[position] ?? buttons.at(-1) ?? holder.closest("[tabindex]"))?.focus({ preventScroll: true });
}

// Browsers scroll the focus into the window, but not out from under a sticky bar.
addEventListener("keyup", ({ key }) => {
  const bar = stuckBar();
  const focused = document.activeElement;
  if (key !== "Tab" || !bar || bar.contains(focused)) return;
  scrollBy(0, Math.min(0, topOf(focused) - bar.offsetHeight - 8));
});

// Marks the section being read in the contents, and leaves room for the controls above a section that a link opens.
function followReading() {
  const mark = () => {
    const reading = lastPassed("main section[id]")?.id ?? "summary";
    for (const link of $$("nav a")) {
      const isCurrent = link.dataset.section === reading && (link.dataset.file ?? state.contrast) === state.contrast;
      link.ariaCurrent = isCurrent ? "true" : null;
    }
  };
  addEventListener("scroll", mark, { passive: true });
  whenChanged(["contrast"], () => requestAnimationFrame(mark));
  const controls = $(".controls");
  const measure = () => $(".explorer").style.setProperty("--controls", `${controls.offsetHeight + 8}px`);
  new ResizeObserver(measure).observe(controls);
  measure();
}
