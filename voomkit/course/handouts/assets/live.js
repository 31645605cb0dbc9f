// Plays the frames that frames.py packed, through painter.js. Nothing is computed here.
async function unpacked(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return new Response(new Response(bytes).body.pipeThrough(new DecompressionStream("deflate"))).json();
}

// On a phone, panels go one above another and a wide chart is narrowed, since shrinking it would shrink its text.
function fitted(spec) {
  if (innerWidth >= 700) return spec;
  spec.config.view.continuousWidth = innerWidth - 100;
  const { hconcat, ...rest } = spec;
  return hconcat ? { ...rest, vconcat: hconcat } : spec;
}

function add(parent, tag, properties = {}) {
  return parent.appendChild(Object.assign(document.createElement(tag), properties));
}

function labelled(panel, title) {
  const label = add(panel, "label");
  add(label, "span", { textContent: title });
  return label;
}

// Returns the element, and a function that labels it and gives its step among all that the notebook has.
function addControl(panel, { title, slider, steps, start }) {
  const label = labelled(panel, title);
  const input = slider ? add(label, "input", { type: "range", max: steps.length - 1 }) : add(label, "select");
  const output = add(label, "output");
  input.setAttribute("aria-label", title); // or its name would take in the value beside it
  if (!slider) steps.forEach(([, text], value) => add(input, "option", { text, value }));
  input.value = steps.findIndex(([step]) => step === start);
  function read() {
    const [step, text] = steps[input.value];
    if (slider) input.setAttribute("aria-valuetext", (output.value = text));
    return step;
  }
  return { input, read };
}

// A box that finds a position of the slider by any of its names, in any case.
function addSearch(panel, { title, names }, slider, update) {
  const label = labelled(panel, title);
  const box = add(label, "input", { value: names[slider.value][0], autocomplete: "off", spellcheck: false });
  const missing = add(label, "output");
  const offers = add(label, "datalist", { id: `names-${document.querySelectorAll("datalist").length}` });
  box.setAttribute("list", offers.id);
  box.setAttribute("aria-label", title);
  slider.addEventListener("input", () => ([box.value, missing.value] = [names[slider.value][0], ""]));
  box.oninput = () => {
    const typed = box.value.trim();
    const folded = typed.toLowerCase();
    let found = names.findIndex((each) => each.includes(typed));
    if (found < 0) found = names.findIndex((each) => each.some((name) => name.toLowerCase() === folded));
    const similar = names.filter(([name]) => name.toLowerCase().startsWith(folded)).slice(0, 12);
    offers.replaceChildren(...similar.map(([name]) => new Option(name)));
    missing.value = found < 0 ? "not in the table" : "";
    if (found < 0) return;
    slider.value = found;
    update();
  };
}

async function bringToLife(explorer) {
  const { controls, search, frames, parts } = await unpacked(document.getElementById(explorer.dataset.film).text);
  const live = document.createElement("div");
  const panel = add(live, "div", { className: "controls" });
  const inputs = controls.map((control) => addControl(panel, control));
  const { show } = painter(add(live, "div"), fitted);
  let recent = new Map(); // the last frame's columns, many of which the next one shares

  async function scene([number, readout, description, ...numbers]) {
    const column = (n) => recent.get(n) ?? (typeof parts[n] === "string" ? unpacked(parts[n]) : parts[n]);
    const columns = await Promise.all(numbers.map(column));
    recent = new Map(numbers.map((n, i) => [n, columns[i]]));
    const tables = {};
    parts[number].columns.forEach(([table, name], i) => ((tables[table] ??= {})[name] = columns[i]));
    return { spec: parts[number].spec, tables, readout, description };
  }

  function update() {
    const frame = frames[inputs.map(({ read }) => read()).join()];
    return show(() => scene(frame));
  }

  for (const { input } of inputs) input.oninput = update;
  if (search) addSearch(panel, search, inputs[0].input, update);
  await update();
  explorer.replaceChildren(live);
  dispatchEvent(new Event("resize")); // so that slides.js fits the slide again
}

// The still picture is shown until the frames have loaded and the reader comes near its slide.
addEventListener("DOMContentLoaded", () => {
  const watcher = new IntersectionObserver(
    (seen) => {
      for (const { target } of seen.filter((entry) => entry.isIntersecting)) {
        watcher.unobserve(target);
        target.querySelectorAll(".explorer").forEach(bringToLife);
      }
    },
    { rootMargin: "1500px" },
  );
  document.querySelectorAll(".slide:has(.explorer)").forEach((slide) => watcher.observe(slide));
});
