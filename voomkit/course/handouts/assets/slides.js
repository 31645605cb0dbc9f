// Shows the page one slide at a time. The address ends in #slide-N meanwhile, so a reload keeps the place.
const slides = [...document.querySelectorAll(".slide")];
const bar = Object.assign(document.body.appendChild(document.createElement("div")), { id: "slide-bar" });
bar.innerHTML = `<button id="back" aria-label="Previous slide">\u2190</button><span></span>
  <button id="forward" aria-label="Next slide">\u2192</button><button id="present">Slides</button>`;
let current = null;

function fit() {
  if (current === null) return;
  const { style } = slides[current];
  style.zoom = 1;
  const room = Math.min(innerHeight / (slides[current].offsetHeight + 30), innerWidth / 980);
  style.zoom = Math.max(room, Math.min(1, Math.max(0.8, 700 / innerWidth))); // past this it scrolls
}

// Go to a slide, or with null, back to the whole page.
function turnTo(number) {
  const last = slides[current];
  current = number === null || !slides.length ? null : Math.max(0, Math.min(number, slides.length - 1));
  last?.classList.remove("current");
  last?.style.removeProperty("zoom");
  document.body.classList.toggle("presenting", current !== null);
  bar.querySelector("#present").textContent = current === null ? "Slides" : "Close";
  history.replaceState(null, "", current === null ? location.href.split("#")[0] : `#slide-${current + 1}`);
  document.activeElement.blur();
  if (current === null) return last?.scrollIntoView();
  slides[current].classList.add("current");
  bar.querySelector("span").textContent = `${current + 1} / ${slides.length}`;
  fit();
  scrollTo(0, 0);
}

// For a clicker: the rest of a tall slide, then each folded solution, then the next slide.
function stepOn() {
  const folded = slides[current].querySelector(".solution:not(.off-slide) details:not([open])");
  if (scrollY + innerHeight < document.documentElement.scrollHeight - 30) scrollBy(0, 0.8 * innerHeight);
  else if (folded) folded.open = true;
  else turnTo(current + 1);
}

const stepBack = () => (scrollY > 0 ? scrollBy(0, -0.8 * innerHeight) : turnTo(current - 1));
const keys = {
  ArrowRight: () => turnTo(current + 1),
  ArrowLeft: () => turnTo(current - 1),
  ArrowDown: stepOn,
  PageDown: stepOn,
  " ": stepOn,
  ArrowUp: stepBack,
  PageUp: stepBack,
  Home: () => turnTo(0),
  End: () => turnTo(slides.length),
  Escape: () => turnTo(null),
};

// The keys belong to the slides even after a slider is touched. With Shift, they move the slider.
addEventListener("keydown", (event) => {
  const typing = event.target.matches("input:not([type=range])") && !/^Page|Escape/.test(event.key);
  const modified = event.shiftKey || event.ctrlKey || event.altKey || event.metaKey;
  if (current === null || typing || modified || !keys[event.key]) return;
  event.preventDefault();
  keys[event.key]();
});

function followAddress() {
  const number = location.hash.match(/^#slide-(\d+)$/)?.[1];
  const target = document.querySelector(":target");
  if (number) turnTo(number - 1);
  else if (current !== null && target) turnTo(slides.indexOf(target.closest(".slide")));
}

const inView = () => slides.findLastIndex((slide) => slide.getBoundingClientRect().top < innerHeight / 4);
bar.querySelector("#present").onclick = () => turnTo(current === null ? inView() : null);
bar.querySelector("#back").onclick = keys.ArrowLeft;
bar.querySelector("#forward").onclick = keys.ArrowRight;
addEventListener("hashchange", followAddress);
addEventListener("resize", fit);
addEventListener("toggle", fit, true);
followAddress();
