// Saving files, copying text and printing.

// The file's name is made of `parts`. A long part loses its middle, as either end may be what tells it apart.
function download(parts, ending, blob) {
  const safe = (text) => text.replace(/[^\p{L}\p{N}.-]+/gu, "_").replace(/^[_.]+|[_.]+$/g, "");
  const short = (text) => (text.length > 60 ? `${text.slice(0, 30)}--${text.slice(-28)}` : text);
  const name = parts.filter(Boolean).map(safe).map(short).join("_");
  const link = element("a", { href: URL.createObjectURL(blob), download: `${name}.${ending}` });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60000);
}

// A column is [name, value(row)], and is left out if it has no function. `extra` rows give their cells by name.
// The heading goes into two more columns, since a title line would confuse programs that read CSV.
function saveTable({ lines, file }, possibleColumns, rows, extra = []) {
  const columns = possibleColumns.filter(([, value]) => value);
  // An apostrophe keeps a spreadsheet from running text as a formula.
  const text = (value) => `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"`;
  const cell = (value) => (typeof value === "string" ? text(value) : Number.isNaN(value) ? "" : value);
  const records = [
    [...columns.map(([name]) => name), "listed", "test"],
    ...rows.map((row) => [...columns.map(([, value]) => value(row)), ...lines]),
    ...extra.map((cells) => [...columns.map(([name]) => cells[name] ?? NaN), ...lines]),
  ];
  const csv = records.map((record) => `${record.map(cell).join(",")}\r\n`);
  download(file, "csv", new Blob(["\ufeff", ...csv], { type: "text/csv" }));
}

// A button says how many rows it will save, and is hidden if there are none.
function offer(button, count, text, onclick) {
  Object.assign(button, { hidden: !count, textContent: `Save ${text}`, onclick });
}

async function copy(button, text) {
  const label = (button.dataset.label ??= button.textContent);
  try {
    await navigator.clipboard.writeText(text);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Could not copy";
  }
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
