// Starts the page.

document.querySelectorAll(".contrast").forEach((section, number) => {
  const contrast = unpackContrast(DATA.contrasts[number]);
  new Explorer(section, contrast);
  if (contrast.sets) showSets(section.querySelector('[data-role="sets"]'), contrast);
});
document.querySelectorAll("[data-figure]").forEach(showFigure);

let resizing;
addEventListener("resize", () => {
  clearTimeout(resizing);
  resizing = setTimeout(refitCharts, 200);
});

const reading = new IntersectionObserver(
  (changes) => {
    for (const { target, isIntersecting } of changes) {
      document.querySelector(`nav [href="#${target.id}"]`).ariaCurrent = isIntersecting ? "true" : null;
    }
  },
  { rootMargin: "-20% 0px -79%" },
);
document.querySelectorAll("main > section").forEach((section) => reading.observe(section));
