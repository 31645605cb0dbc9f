// Files pass between the browser and the kernel. Jupyter drops a message of over 10 MB on its way to the
// kernel, so an upload is sent in pieces.
const PIECE = 4 << 20;

function button(tag, text) {
  const element = document.createElement(tag);
  element.className = "jupyter-button";
  element.textContent = text;
  return element;
}

function upload(model, el) {
  const label = model.get("label");
  const input = Object.assign(document.createElement("input"), { type: "file", hidden: true });
  const choose = button("button", label);
  let answered;
  model.on("msg:custom", (message) => answered?.(message));
  choose.onclick = () => input.click();
  input.onchange = async () => {
    const [file] = input.files;
    choose.disabled = true;
    for (let start = 0, wanted = Boolean(file); wanted; start += PIECE) {
      choose.textContent = `Uploading: ${Math.floor((100 * start) / (file.size || 1))}%`;
      const piece = await file.slice(start, start + PIECE).arrayBuffer();
      const answer = new Promise((done) => (answered = done));
      model.send({ name: file.name, size: file.size, start }, undefined, [piece]);
      wanted = (await answer).more;
    }
    input.value = "";
    choose.disabled = false;
    choose.textContent = label;
  };
  el.append(choose, input);
}

// With no file name the page opens in a new tab, where, unlike in JupyterLab's viewer, its figures are drawn.
function link(model, el) {
  const anchor = button("a", model.get("label"));
  const name = model.get("name");
  anchor.href = URL.createObjectURL(new Blob([model.get("content")], { type: name ? "" : "text/html" }));
  Object.assign(anchor, name ? { download: name } : { target: "_blank", rel: "noopener" });
  el.append(anchor);
  return () => URL.revokeObjectURL(anchor.href);
}

export default { render: ({ model, el }) => (model.get("content") ? link : upload)(model, el) };
