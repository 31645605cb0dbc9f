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
  const slider = $(`[data-slides="${key}"]`);
  const input = $(`[name="${key}"]`);
  const stops = STOPS[key];
  const text = () => (key === "fold" && Number(state.fold) === 1 ? "" : state[key]);
  const complain = (message) => {
    $(`[data-problem="${key}"]`).textContent = message;
    input.ariaInvalid = Boolean(message);
  };
  const set = (value) => {
    complain("");
    change({ [key]: String(value) }, key);
  };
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
    const next = event.key === "ArrowUp" ? stops.find((at) => at > view[key]) : stops.findLast((at) => at < view[key]);
    set(next ?? view[key]);
    input.value = text();
  };
  whenChanged(THRESHOLDS, () => {
    complain("");
    fillBox(input, text());
    slider.value = stops.filter((stop) => stop < view[key]).length;
    slider.ariaValueText = state[key];
  });
}

function showControls() {
  Object.keys(STOPS).forEach(showThreshold);
  const search = $("#search");
  search.oninput = () => select(search.value.trim() ? `find:${search.value}` : "", "search");
  $("#clear").onclick = () => {
    select("");
    search.focus({ preventScroll: true });
  };
  $("#share").onclick = ({ target }) => copy(target, address({ ...state, at: placeOfReading() }));
  const methods = $$(".methods, #methods .references li").map(({ textContent }) => textContent);
  $("#copy-methods").onclick = ({ target }) => copy(target, methods.join("\n\n"));

  whenChanged(["contrast"], ({ contrast }) => {
    for (const words of $$("[data-contrast]")) words.hidden = words.dataset.contrast !== contrast.file;
    const test = contrast.isF ? "f" : "t";
    for (const words of $$("[data-test]")) words.disabled = words.hidden = words.dataset.test !== test;
  });
  whenChanged(["contrast", ...THRESHOLDS], ({ calls, contrast, fold, isShrunk }) => {
    const [up, down] = [UP, DOWN].map((wanted) => calls.reduce((n, call) => n + (call === wanted), 0));
    const count = (text, show) => textButton(text, () => go({ show, select: "", gene: "", at: "genes" }), show);
    const byDirection = [": ", count(`${whole(up)} up`, "up"), ", ", count(`${whole(down)} down`, "down")];
    $("output").replaceChildren(count(counted(up + down, "gene"), "significant"), ...(contrast.isF ? [] : byDirection));
    $("#fold-note").hidden = fold === 1;
    $("#shrunk-note").hidden = !isShrunk;
  });
  whenChanged([...THRESHOLDS, "select"], ({ selection }) => {
    fillBox(search, selection?.kind === "find" ? selection.key : "");
    $("#selection").textContent = selection
      ? `${whole(selection.genes.size)} selected: ${selection.label}`
      : "Nothing selected. Search for genes, or drag a box on a plot.";
    $("#clear").hidden = !selection;
  });
}
