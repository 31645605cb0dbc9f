// Shows the page one slide at a time. A slide that is too tall has its figures' code folded, and is then shown in parts.
// The address ends in #slide-N, or #slide-N.PART, so a reload keeps the place.
const slides = [...document.querySelectorAll(".slide")];
const main = document.querySelector("main");
const bar = Object.assign(document.body.appendChild(document.createElement("div")), { id: "slide-bar" });
bar.innerHTML = `<button id="back" aria-label="Previous slide">\u2190</button><span></span>
  <button id="forward" aria-label="Next slide">\u2192</button><button id="present">Slides</button>`;
const SLACK = 24; // pixels left free under each part, for a readout or a reply that grows
let current = null;
let starts = []; // the element or line at which each part of the current slide starts
let part = 0;
let touched = null; // the slider that was used last

const box = (piece) => piece.getBoundingClientRect();
const room = () => innerHeight - 54; // above the buttons
const leastZoom = () => Math.max(1, Math.min(innerWidth / 1280, innerHeight / 720)); // a larger screen has the same parts
const isPhone = () => innerWidth < 700 || innerHeight < 500; // here a slide scrolls

for (const code of document.querySelectorAll("section:not(.exercise, .solution):has(img, .explorer) > .highlight")) {
  const button = Object.assign(document.createElement("button"), { className: "unfold", textContent: "\u25b8 Code" });
  code.before(button);
  button.onclick = () => {
    button.parentNode.classList.add("unfolded");
    fit(code);
  };
}

function linesOf(pre) {
  const lines = [];
  const walker = document.createTreeWalker(pre, NodeFilter.SHOW_TEXT);
  for (let text, atStart = true; (text = walker.nextNode()); ) {
    for (let i = 0; i < text.length; atStart = text.data[i++] === "\n") {
      if (!atStart || text.data[i] === "\n") continue;
      lines.push(new Range());
      lines.at(-1).setStart(text, i);
      lines.at(-1).setEnd(text, i + 1);
    }
  }
  return lines;
}

// The pieces between which a slide may be cut. A cell, a list, a table or code stays whole unless it is too tall.
function piecesOf(element, height) {
  if (!box(element).height) return [];
  const isProse = element.matches(".slide, section:not(.quiz):has(> .wide:not(.output)), .wide:not(.output)");
  if (element.matches(".explorer, p, tr, img") || (!isProse && box(element).height <= height)) return [element];
  if (element.matches("pre")) return linesOf(element);
  const pieces = [...element.children].flatMap((child) => piecesOf(child, height));
  return pieces.length ? pieces : [element];
}

function startsOf(slide) {
  const height = room() - SLACK;
  const found = [slide];
  const pieces = piecesOf(slide, height - 40); // with room for a heading
  pieces.forEach((piece, i) => {
    if (!i || box(piece).bottom - box(found.at(-1)).top <= height) return;
    const before = pieces[i - 1];
    const staysWith = before.matches?.("h1, h2, h3, summary, .unfold") && box(piece).bottom - box(before).top <= height;
    if (!staysWith) found.push(piece);
    else if (i > 1 && before !== found.at(-1)) found.push(before);
  });
  return found;
}

// Lay the current slide out, and show the part that holds `anchor`.
function fit(anchor = starts[part]) {
  if (current === null) return;
  const slide = slides[current];
  const least = leastZoom();
  const figureRoom = (room() - SLACK) / least - 30;
  slide.style.cssText = `zoom: ${least}; --figure-room: ${figureRoom}px`;
  for (const canvas of slide.querySelectorAll(".explorer canvas")) {
    const explorer = canvas.closest(".explorer");
    explorer.style.setProperty("--figure-room", `${figureRoom + 25 - (box(canvas).top - box(explorer).top) / least}px`);
  }
  slide.querySelectorAll(".folded").forEach((section) => section.classList.remove("folded"));
  if (!isPhone() && startsOf(slide).length > 1) {
    slide.querySelectorAll("section:has(> .unfold):not(.unfolded)").forEach((section) => section.classList.add("folded"));
  }
  starts = isPhone() ? [slide] : startsOf(slide);
  showPart(Math.max(0, starts.findLastIndex((start) => box(start).top <= box(anchor).top + 1)));
}

// Show one part, enlarged if there is room.
function showPart(number) {
  const { style } = slides[current];
  part = number;
  frame();
  style.zoom = Math.max(leastZoom(), Math.min((style.zoom * (room() - SLACK)) / box(main).height, innerWidth / 1050));
  frame();
  if (box(main).height <= room() - SLACK / 2) return;
  style.zoom = leastZoom(); // the larger text took more lines
  frame();
}

function frame() {
  const slide = slides[current];
  const top = box(starts[part]).top;
  const bottom = starts[part + 1] ? box(starts[part + 1]).top : box(slide).bottom;
  slide.style.marginTop = `${(box(slide).top - top) / slide.style.zoom}px`;
  main.style.height = `${bottom - top}px`;
  const place = starts.length > 1 ? `${current + 1}.${part + 1}` : current + 1;
  bar.querySelector("span").textContent = `${place} / ${slides.length}`;
  history.replaceState(null, "", `#slide-${place}`);
}

// When a slide's content grows, it is cut again only if it must be, so that a slider does not jump while it is dragged.
const growth = new ResizeObserver(() => {
  if (current === null) return;
  frame();
  if (box(main).height > room() && !isPhone()) fit(inUse() ?? starts[part]);
});

const isShown = (element) => box(element).height && box(element).top >= box(main).top && box(element).top < box(main).bottom;
const inUse = () => [document.activeElement].find((element) => main.contains(element) && isShown(element));

// Go to a part of a slide, or with null, back to the whole page.
function turnTo(number, toPart = 0) {
  const last = slides[current];
  current = number === null || !slides.length ? null : Math.max(0, Math.min(number, slides.length - 1));
  last?.classList.remove("current");
  last?.removeAttribute("style");
  main.removeAttribute("style");
  growth.disconnect();
  document.body.classList.toggle("presenting", current !== null);
  bar.querySelector("#present").textContent = current === null ? "Slides" : "Close";
  document.activeElement.blur();
  if (current === null) {
    history.replaceState(null, "", location.href.split("#")[0]);
    return last?.scrollIntoView();
  }
  slides[current].classList.add("current");
  fit(slides[current]);
  showPart(Math.min(toPart, starts.length - 1));
  growth.observe(slides[current]);
  scrollTo(0, 0);
}

function forward() {
  if (part + 1 < starts.length) turnTo(current, part + 1);
  else if (current + 1 < slides.length) turnTo(current + 1);
}

function back() {
  if (part) turnTo(current, part - 1);
  else if (current) turnTo(current - 1, Infinity);
}

// For a clicker: open each folded solution before going on.
function stepOn() {
  const folded = [...slides[current].querySelectorAll(".solution details:not([open])")].find(isShown);
  if (folded) folded.open = true;
  else forward();
}

// Move the slider on this slide: the one that was used last, or else the first.
function nudge(steps) {
  const slider = [touched, ...slides[current].querySelectorAll("input[type=range]")].find((each) => each && isShown(each));
  slider?.stepUp(steps);
  slider?.dispatchEvent(new Event("input"));
}

const keys = {
  ArrowRight: forward,
  ArrowLeft: back,
  ArrowDown: stepOn,
  PageDown: stepOn,
  " ": stepOn,
  ArrowUp: back,
  PageUp: back,
  Home: () => turnTo(0),
  End: () => turnTo(slides.length, Infinity),
  Escape: () => turnTo(null),
  "Shift+ArrowRight": () => nudge(1),
  "Shift+ArrowLeft": () => nudge(-1),
};

// The keys turn the slides even after a slider is touched. A text box keeps them, and a quiz or a button keeps Space.
addEventListener("keydown", (event) => {
  const { target, key } = event;
  const action = keys[event.shiftKey ? `Shift+${key}` : key];
  const typing = target.matches("input:not([type=range])") && !/^Page|Escape/.test(key);
  const pressing = key === " " && target.matches("summary, button, select");
  if (current === null || !action || typing || pressing || event.ctrlKey || event.altKey || event.metaKey) return;
  event.preventDefault();
  action();
});

addEventListener("focusin", ({ target }) => {
  if (target.matches("input[type=range]")) touched = target;
  if (current !== null && main.contains(target) && !isShown(target)) fit(target); // Tab has reached another part
});

function followAddress() {
  const [, number, toPart = 1] = location.hash.match(/^#slide-(\d+)(?:\.(\d+))?$/) ?? [];
  const target = document.querySelector(":target");
  if (number) turnTo(number - 1, Math.max(0, toPart - 1));
  else if (current !== null && target) turnTo(slides.indexOf(target.closest(".slide")));
}

// Start at the slide, and the part of it, that the reader has scrolled to.
bar.querySelector("#present").onclick = () => {
  if (current !== null) return turnTo(null);
  const blocks = [...main.querySelectorAll("section > :not(.highlight, .unfold)")];
  const inView = blocks.findLast((block) => box(block).top < innerHeight / 4);
  turnTo(slides.indexOf(inView?.closest(".slide")));
  fit(inView);
};
bar.querySelector("#back").onclick = back;
bar.querySelector("#forward").onclick = forward;
addEventListener("hashchange", followAddress);
addEventListener("resize", () => fit());
addEventListener("toggle", ({ target }) => fit(target.querySelector("summary")), true);
addEventListener("load", followAddress); // by then the figures have their sizes
