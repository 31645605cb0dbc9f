// What leaves the page: files, copied text and paper.

// The file's name is made of `parts`. A long part loses its middle, as either end may be what tells it apart.
function download(parts, ending, blob) {
  const words = parts
    .filter(Boolean)
    .map((part) => part.replace(/[^\p{L}\p{N}.-]+/gu, "_").replace(/^[_.]+|[_.]+$/g, ""));
  const name = words.map((word) => (word.length > 60 ? `${word.slice(0, 30)}--${word.slice(-28)}` : word)).join("_");
  const link = element("a", { href: URL.createObjectURL(blob), download: `${name}.${ending}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// `columns` maps names to `value(row)`. `extra` are further rows, given as cells by column name.
// The heading goes into two more columns, since a title line would confuse programs that read CSV.
function saveTable({ lines, file }, columns, rows, extra = []) {
  const all = [...columns, ["listed", () => lines[0]], ["test", () => lines[1]]];
  // An apostrophe keeps a spreadsheet from running text as a formula.
  const text = (value) => `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const cell = (value) => (typeof value === "string" ? text(value) : Number.isNaN(value) ? "" : value);
  const records = [
    all.map(([name]) => name),
    ...rows.map((row) => all.map(([, value]) => value(row))),
    ...extra.map((cells) => [...columns.map(([name]) => cells[name] ?? NaN), ...lines]),
  ];
  const csv = records.map((record) => `${record.map(cell).join(",")}\r\n`);
  download(file, "csv", new Blob(["\ufeff", ...csv], { type: "text/csv" }));
}

const single = (value) => Number(value.toPrecision(7)); // all the digits that a 32-bit number holds

// A button says how many rows it will save, and is hidden if there are none.
function offer(button, count, text, onclick) {
  Object.assign(button, { hidden: !count, textContent: `Save ${text}`, onclick });
}

async function copy(button, text) {
  const label = (button.dataset.label ??= button.textContent);
  const done = await navigator.clipboard?.writeText(text).then(
    () => "Copied",
    () => null,
  );
  button.textContent = done ?? "The browser refused";
  setTimeout(() => (button.textContent = label), 1500);
}

const copyNames = (button, genes) => copy(button, genes.map(geneName).join("\n"));

// Figures are drawn again at the width of a column on paper. `more()` gives what is printed besides the present view.
function preparePrinting(more = () => []) {
  addEventListener("beforeprint", () => {
    isPrinting = true;
    for (const box of $$(".chart")) chartWidths.set(box, box.closest(".panels") ? 290 : 420);
    const added = more();
    render(true);
    $("#printed")?.replaceChildren(...added);
  });
  addEventListener("afterprint", () => {
    isPrinting = false;
    $("#printed")?.replaceChildren();
    refit();
  });
}
