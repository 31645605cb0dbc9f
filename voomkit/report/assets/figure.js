// A figure on the page: drawn to fit, answering the pointer, and saved with a heading that says what it is.

const SAVED_WIDTH = 640;

// `draw(plot, view)` draws it, whenever one of the `keys` of the state changes. `heading(view)` is as View's.
function figure(name, keys, heading, draw) {
  const holder = $(`[data-figure="${name}"]`);
  if (!holder) return;
  const box = $(".chart", holder);
  part(keys, (view) => {
    box.plot = new Plot(chartWidth(box));
    draw(box.plot, view);
    box.replaceChildren(box.plot.picture());
    box.ariaLabel = heading(view).lines.join(". ");
  });
  followPointer(box);
  for (const button of $$("[data-save]", holder)) {
    button.onclick = async () => {
      const [{ lines, file }, plot] = [heading(view), new Plot(SAVED_WIDTH, true)];
      plot.paragraph(lines[0], 14, { "font-weight": "bold" });
      for (const line of [...lines.slice(1), document.title]) plot.note(line);
      plot.height += 8;
      draw(plot, view);
      const image = new Blob([new XMLSerializer().serializeToString(plot.picture(12))], { type: "image/svg+xml" });
      download(file, button.dataset.save, button.dataset.save === "svg" ? image : await asPng(image));
    };
  }
}

// Measured once for each size of window, since each measurement lays the page out again.
const chartWidths = new Map();
const chartWidth = (box) => chartWidths.get(box) ?? chartWidths.set(box, Math.max(220, box.clientWidth)).get(box);

async function asPng(blob) {
  const image = element("img", { src: URL.createObjectURL(blob) });
  await image.decode();
  const canvas = element("canvas", { width: 3 * image.width, height: 3 * image.height });
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  URL.revokeObjectURL(image.src);
  return new Promise((resolve) => canvas.toBlob(resolve));
}

// Pointing names a thing, a click or tap chooses it, and a drag selects a box if the plot has a `brush`.
function followPointer(box) {
  const [tip, band] = [$("#tip"), $("#band")];
  const place = ({ clientX, clientY }) => {
    const { left, top, width } = box.firstChild.getBoundingClientRect();
    return [clientX - left, clientY - top].map((pixels) => (pixels * box.plot.width) / width);
  };
  let start;
  const hasMoved = (event) => Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > 8;
  const name = (event) => {
    const found = box.plot.at(...place(event));
    tip.textContent = found?.text ?? "";
    box.style.cursor = found?.choose ? "pointer" : "";
    tip.style.left = `${Math.max(0, Math.min(event.clientX + 12, document.documentElement.clientWidth - tip.offsetWidth - 4))}px`;
    tip.style.top = `${event.clientY - tip.offsetHeight - 12}px`;
  };
  box.onpointerdown = (event) => {
    start = event.button ? undefined : event;
    if (start) box.setPointerCapture(event.pointerId);
  };
  box.onpointermove = (event) => {
    if (!(start && box.plot.brush && hasMoved(event))) return name(event);
    const [[left, right], [top, bottom]] = ["clientX", "clientY"].map((side) => extent([start[side], event[side]]));
    band.style.cssText = `display: block; left: ${left}px; top: ${top}px; width: ${right - left}px; height: ${bottom - top}px`;
    tip.textContent = "";
  };
  box.onpointerup = (event) => {
    if (start && hasMoved(event)) box.plot.brush?.(place(start), place(event));
    else if (start) {
      name(event);
      box.plot.at(...place(event))?.choose?.();
    }
    box.onpointercancel();
  };
  box.onpointercancel = () => ([start, band.style.cssText] = [undefined, ""]);
  box.onpointerleave = (event) => event.pointerType === "mouse" && (tip.textContent = "");
}

for (const kind of ["scroll", "pointerdown"])
  addEventListener(kind, () => ($("#tip").textContent = ""), { passive: true });
