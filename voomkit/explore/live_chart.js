// The browser's half of LiveChart. While the specification stays the same, only changed tables are redrawn.
const text = new TextDecoder();

function sameBytes(a, b) {
  if (a.length !== b.length) return false;
  for (let i = 0; i < a.length; i++) if (a[i] !== b[i]) return false;
  return true;
}

function copyOf(table) {
  const bytes = (view) => new Uint8Array(view.buffer, view.byteOffset, view.byteLength).slice();
  return table.map((column) => ({ ...column, bytes: bytes(column.bytes) }));
}

function sameTable(a, b) {
  return a.length === b.length && a.every((c, i) => c.name === b[i].name && sameBytes(c.bytes, b[i].bytes));
}

function rowsOf(table) {
  const rows = [];
  for (const { name, numeric, bytes } of table) {
    const values = numeric ? new Float64Array(bytes.buffer) : JSON.parse(text.decode(bytes));
    for (let i = 0; i < values.length; i++) {
      (rows[i] ??= {})[name] = numeric && !Number.isFinite(values[i]) ? null : values[i];
    }
  }
  return rows;
}

function render({ model, el }) {
  const readout = el.appendChild(document.createElement("div"));
  let holder = el.appendChild(document.createElement("div"));
  readout.className = "voomkit-readout";
  el.classList.add("voomkit-chart");
  let shown = {};
  let painting = false;

  async function paint(scene) {
    const tables = Object.entries(scene.tables).map(([name, table]) => [name, copyOf(table)]);
    if (scene.spec === shown.spec) {
      for (const [name, table] of tables) {
        if (!sameTable(table, shown.tables[name])) shown.embedded.view.data(name, rowsOf(table));
      }
      await shown.embedded.view.runAsync();
    } else {
      const datasets = Object.fromEntries(tables.map(([name, table]) => [name, rowsOf(table)]));
      const next = document.createElement("div"); // drawn out of sight, so that the page does not jump
      const spec = JSON.parse(scene.spec);
      const embedded = await vegaEmbed(next, spec, {
        mode: "vega-lite",
        renderer: "canvas",
        actions: false,
        patch: (vega) => {
          for (const data of vega.data) if (data.name in datasets) data.values = datasets[data.name];
          return vega;
        },
      });
      shown.embedded?.finalize();
      holder.replaceWith(next);
      holder = next;
      shown = { spec: scene.spec, embedded };
    }
    shown.tables = Object.fromEntries(tables);
    readout.textContent = scene.readout;
  }

  // A drag sends scenes faster than they can be drawn: skip to the newest.
  async function catchUp() {
    if (painting) return;
    painting = true;
    try {
      for (let scene; scene !== model.get("scene"); ) await paint((scene = model.get("scene")));
    } catch (error) {
      readout.textContent = `The chart could not be drawn: ${error.message}`;
      throw error;
    } finally {
      painting = false;
    }
  }

  model.on("change:scene", () => setTimeout(catchUp));
  catchUp();
  return () => shown.embedded?.finalize();
}

export default { render };
