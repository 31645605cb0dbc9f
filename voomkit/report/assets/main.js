// Starts the page of one analysis.

start(() => {
  showControls();
  showQuality();
  showClouds();
  showGenes();
  showGene();
  showHeatmap();
  if (DATA.patterns) showPatterns();
  if (SETS) showSets();
  if (CONTRASTS.length > 1) showOverlap();
  followReading();
  preparePrinting(otherComparisons);
});

// Paper has no menu, so the other comparisons are printed after the one on the screen.
function otherComparisons() {
  const shown = state;
  const copies = CONTRASTS.filter(({ file }) => file !== shown.contrast).map(({ file }) => {
    state = { ...shown, contrast: file, page: "1", setPage: "1" };
    render(true);
    const copy = element("div", {}, ...$$("#genes, .set-list").map((section) => section.cloneNode(true)));
    for (const named of $$("[id]", copy)) named.removeAttribute("id");
    return copy;
  });
  state = shown;
  return copies;
}
