// Puts a figure on the page: draws it to fit, makes it respond to the pointer, and saves it under a heading.

const SAVED_WIDTH = 640;

// `draw(plot, view)` is called when one of the `keys` of the state changes. For `heading(view)`, see View.heading.
function figure(name, keys, heading, draw) {
  const holder = $(`[data-figure="${name}"]`);
  if (!holder) return;
  const box = $(".chart", holder);
  whenChanged(keys, (view) => {
    box.plot = new Plot(chartWidth(box));
    draw(box.plot, view);
    box.replaceChildren(box.plot.picture());
    box.ariaLabel = heading(view).lines.join(". ");
  });
  followPointer(box);
  for (const button of $$("[data-save]", holder)) {
    button.onclick = async () => {
      const { lines, file } = heading(view);
      const plot = new Plot(SAVED_WIDTH, true);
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

function showTip(text, { clientX, clientY }) {
  const tip = $("#tip");
  tip.textContent = text;
  const rightmost = document.documentElement.clientWidth - tip.offsetWidth - 4;
  tip.style.left = `${clamp(clientX + 12, 0, rightmost)}px`;
  tip.style.top = `${clientY - tip.offsetHeight - 12}px`;
}

const hideTip = () => ($("#tip").textContent = "");
for (const kind of ["scroll", "pointerdown"]) addEventListener(kind, hideTip, { passive: true });

// Pointing at something names it, a click or tap chooses it, and a drag selects a box if the plot has a `brush`.
function followPointer(box) {
  const band = $("#band");
  const place = ({ clientX, clientY }) => {
    const { left, top, width } = box.firstChild.getBoundingClientRect();
    return [clientX - left, clientY - top].map((pixels) => (pixels * box.plot.width) / width);
  };
  let press; // the event that began the present click or drag
  const isDrag = (event) => press && Math.hypot(event.clientX - press.clientX, event.clientY - press.clientY) > 8;
  const pointAt = (event) => {
    const found = box.plot.at(...place(event));
    showTip(found?.text ?? "", event);
    box.style.cursor = found?.choose ? "pointer" : "";
    return found;
  };
  const release = () => {
    press = undefined;
    band.style.cssText = "";
  };
  box.onpointerdown = (event) => {
    press = event.button ? undefined : event;
    if (press) box.setPointerCapture(event.pointerId);
  };
  box.onpointermove = (event) => {
    if (!box.plot.brush || !isDrag(event)) return pointAt(event);
    const [left, right] = extent([press.clientX, event.clientX]);
    const [top, bottom] = extent([press.clientY, event.clientY]);
    band.style.cssText = `display: block; left: ${left}px; top: ${top}px; width: ${right - left}px; height: ${bottom - top}px`;
    hideTip();
  };
  box.onpointerup = (event) => {
    if (isDrag(event)) box.plot.brush?.(place(press), place(event));
    else if (press) pointAt(event)?.choose?.();
    release();
  };
  box.onpointercancel = release;
  box.onpointerleave = (event) => event.pointerType === "mouse" && hideTip();
}
