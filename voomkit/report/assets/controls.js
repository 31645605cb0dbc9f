// The controls write to the state and are set from it, so that they never disagree with what is drawn.

const STOPS = {
  fdr: [1e-6, 1e-5, 1e-4, 0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.15, 0.2, 0.25],
  fold: [1, 1.1, 1.2, 1.5, 2, 3, 4, 8, 16],
};
const ADVICE = {
  fdr: "The FDR must be above 0 and at most 1; write 5% as 0.05.",
  fold: "The fold change must be 1 or more; 2 means doubled or halved.",
};

function showThreshold(key) {
  const [slider, input, stops] = [$(`[data-slides="${key}"]`), $(`[name="${key}"]`), STOPS[key]];
  const text = () => (key === "fold" && Number(state.fold) === 1 ? "" : state[key]);
  const complain = (message) => {
    $(`[data-problem="${key}"]`).textContent = message;
    input.ariaInvalid = Boolean(message);
  };
  const set = (value) => (complain(""), change({ [key]: String(value) }, key));
  slider.max = stops.length - 1;
  slider.oninput = () => set(stops[slider.value]);
  input.oninput = () => {
    const typed = input.value.trim().replace(",", ".") || (key === "fold" ? "1" : "");
    const value = key === "fdr" && typed.endsWith("%") ? Number(`${typed.slice(0, -1).trim()}e-2`) : Number(typed);
    if (LIMITS[key](value)) set(value);
    else complain(`${ADVICE[key]} Still showing ${view.thresholds()}.`);
  };
  input.onkeydown = (event) => {
    if (!["ArrowUp", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    set(
      (event.key === "ArrowUp" ? stops.find((stop) => stop > view[key]) : stops.findLast((stop) => stop < view[key])) ??
        view[key],
    );
    input.value = text();
  };
  part(THRESHOLDS, () => {
    complain("");
    fill(input, text());
    slider.value = stops.filter((stop) => stop < view[key]).length;
    slider.ariaValueText = state[key];
  });
}

function showControls() {
  Object.keys(STOPS).forEach(showThreshold);
  const [search, setSearch] = [$("#search"), $("#set-search")];
  search.oninput = () => select(search.value.trim() ? `find:${search.value}` : "", "search");
  if (setSearch) {
    setSearch.oninput = () => change({ sets: setSearch.value }, "sets");
    part(["sets"], () => fill(setSearch, state.sets));
  }
  $("#clear").onclick = () => (select(""), search.focus({ preventScroll: true }));
  $("#share").onclick = ({ target }) => copy(target, address({ ...state, at: placeOfReading() }));
  $("#copy-methods").onclick = ({ target }) =>
    copy(
      target,
      $$(".methods, #methods .references li")
        .map(({ textContent }) => textContent)
        .join("\n\n"),
    );

  part(["contrast"], ({ contrast }) => {
    for (const words of $$("[data-contrast]")) words.hidden = words.dataset.contrast !== contrast.file;
    for (const words of $$("[data-test]"))
      words.disabled = words.hidden = words.dataset.test !== (contrast.isF ? "f" : "t");
  });
  part(["contrast", ...THRESHOLDS], ({ calls, contrast, fold, isShrunk }) => {
    const [up, down] = [UP, DOWN].map((wanted) => calls.reduce((n, call) => n + (call === wanted), 0));
    const count = (text, show) => action(text, () => go({ show, select: "", gene: "", at: "genes" }), show);
    const split = contrast.isF
      ? []
      : [": ", count(`${whole(up)} up`, "up"), ", ", count(`${whole(down)} down`, "down")];
    $("output").replaceChildren(count(counted(up + down, "gene"), "significant"), ...split);
    $("#fold-note").hidden = fold === 1;
    $("#shrunk-note").hidden = !isShrunk;
  });
  part([...THRESHOLDS, "select"], ({ selection }) => {
    fill(search, selection?.kind === "find" ? selection.key : "");
    $("#selection").textContent = selection
      ? `${whole(selection.genes.size)} selected: ${selection.label}`
      : "Nothing selected. Search for genes, or drag a box on a plot.";
    $("#clear").hidden = !selection;
  });
}
