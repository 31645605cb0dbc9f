// A sortable table that shows a page of rows at a time.

const PAGE_ROWS = 10;

// A column has a `title`, a `show(row)`, and perhaps a `key` and `value(row)` to sort by.
// `sort` is a column's key, after a minus sign if the largest come first.
function sorted(rows, columns, sort) {
  const column = columns.find(({ key }) => key && key === sort.replace(/^-/, ""));
  if (!column) return rows;
  const values = rows.map(column.value);
  const sign = sort[0] === "-" ? -1 : 1;
  // Missing values come last, in either direction.
  const order = (a, b) => (a < b ? -sign : a > b ? sign : Number.isNaN(a) - Number.isNaN(b));
  return upTo(rows.length)
    .sort((a, b) => order(values[a], values[b]))
    .map((k) => rows[k]);
}

function numberColumn(title, key, value, format, more) {
  return { title, key, value, show: (row) => format(value(row)), ...more };
}
const MINOR = { className: "number minor", largestFirst: true }; // a phone has no room for these columns

// `keys` are those of the state that decide the rows; `sortKey` and `pageKey` hold their order and the page.
// `contents(view)` gives the `columns`, the sorted `rows`, a `caption`, and the row that is `marked`.
// `choose(row)` responds to a click on a row.
function pagedTable(box, { keys, sortKey, pageKey, choose }, contents) {
  resets.set(pageKey, keys);

  function heading({ title, key, largestFirst, className = "number" }) {
    const sort = state[sortKey];
    const steps = largestFirst ? [`-${key}`, key, ""] : [key, `-${key}`, ""]; // a third click undoes the sorting
    const ariaSort = key && sort === key ? "ascending" : sort === `-${key}` ? "descending" : null;
    const next = () => change({ [sortKey]: steps[steps.indexOf(sort) + 1] ?? steps[0], [pageKey]: "1" });
    // Chromium leaves buttons out of the headings that it repeats on each printed page.
    return element("th", { className, ariaSort }, key && !isPrinting ? textButton(title, next) : title);
  }

  function line(row, { columns, marked }) {
    const cells = columns.map(({ show, className = "number" }) => element("td", { className }, ...[show(row)].flat()));
    return element("tr", { onclick: () => choose(row), ariaCurrent: row === marked ? "true" : null }, ...cells);
  }

  whenChanged([...keys, pageKey], (view) => {
    const shown = contents(view);
    const { columns, rows, caption, marked, printedRows = PAGE_ROWS } = shown;
    const wanted = parseInt(state[pageKey]) || Math.floor(rows.indexOf(marked) / PAGE_ROWS) + 1;
    const page = clamp(wanted, 1, Math.ceil(rows.length / PAGE_ROWS));
    // Printing starts at the first row on the screen, unless the whole list fits.
    const size = isPrinting ? printedRows : PAGE_ROWS;
    const start = rows.length <= size ? 0 : (page - 1) * PAGE_ROWS;
    const end = Math.min(start + size, rows.length);
    $("caption", box).textContent = caption;
    $("thead", box).replaceChildren(element("tr", {}, ...columns.map(heading)));
    $("tbody", box).replaceChildren(...rows.slice(start, end).map((row) => line(row, shown)));
    $(".status", box).textContent = end ? `${whole(start + 1)}–${whole(end)} of ${whole(rows.length)}` : "None";
    for (const button of $$("[data-turn]", box)) {
      const turn = Number(button.dataset.turn);
      const isLast = turn < 0 ? start === 0 : end === rows.length;
      button.ariaDisabled = isLast;
      button.onclick = () => isLast || change({ [pageKey]: String(page + turn) });
    }
  });
}
