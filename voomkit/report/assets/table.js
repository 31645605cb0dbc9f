// A sortable table that shows a page of rows at a time.

const PAGE_ROWS = 10;

class Table {
  // A column has a `title` and a `value(row)` to sort by; `show(row)` writes it if it is a number.
  // `exported` lists the CSV's columns as [name, value(row)]. `choose(row)` makes rows clickable.
  constructor(box, { columns, exported, file, noun, choose }) {
    Object.assign(this, { box, columns, noun, choose, rows: [], page: 0, sorted: null, direction: 1 });
    this.headings = columns.map((column) => {
      const button = element("button", { type: "button", onclick: () => this.sortBy(column) }, column.title);
      return element("th", { className: column.isText ? "" : "number" }, button);
    });
    box.querySelector("thead").append(element("tr", {}, ...this.headings));
    for (const button of box.querySelectorAll("[data-turn]")) {
      button.onclick = () => this.turnTo(this.page + Number(button.dataset.turn));
    }
    box.querySelector("[data-download]").onclick = () => download(`${file}.csv`, csv(exported, this.rows));
  }

  show(rows) {
    this.rows = [...rows];
    if (this.sorted) {
      const { value, isText } = this.sorted;
      const compare = isText ? new Intl.Collator("en", { numeric: true }).compare : (a, b) => a - b;
      this.rows.sort((a, b) => this.direction * compare(value(a), value(b)));
    }
    this.turnTo(0);
  }

  sortBy(column) {
    this.direction = this.sorted === column ? -this.direction : column.largestFirst ? -1 : 1;
    this.sorted = column;
    this.headings.forEach((heading, k) => {
      heading.ariaSort = this.columns[k] !== column ? null : this.direction > 0 ? "ascending" : "descending";
    });
    this.show(this.rows);
  }

  mark(row) {
    this.marked = row;
    const position = this.rows.indexOf(row);
    this.turnTo(position < 0 ? this.page : Math.floor(position / PAGE_ROWS));
  }

  turnTo(page) {
    this.page = page;
    const start = page * PAGE_ROWS;
    const end = Math.min(start + PAGE_ROWS, this.rows.length);
    this.box.querySelector("tbody").replaceChildren(...this.rows.slice(start, end).map((row) => this.line(row)));
    this.box.querySelector(".status").textContent = end
      ? `${whole(start + 1)}–${whole(end)} of ${whole(this.rows.length)}`
      : `No ${this.noun} matches`;
    this.box.querySelector('[data-turn="-1"]').disabled = page === 0;
    this.box.querySelector('[data-turn="1"]').disabled = end === this.rows.length;
  }

  line(row) {
    const cells = this.columns.map(({ value, show = value, isText }) =>
      element("td", { className: isText ? "" : "number" }, show(row)),
    );
    if (!this.choose) return element("tr", {}, ...cells);
    const onclick = () => this.choose(row);
    const onkeydown = (event) => {
      if (event.key !== "Enter") return;
      onclick();
      this.box.querySelector("[aria-current]").focus();
    };
    return element("tr", { tabIndex: 0, onclick, onkeydown, ariaCurrent: row === this.marked ? "true" : null }, ...cells);
  }
}

function csv(columns, rows) {
  // An apostrophe keeps a spreadsheet from running text as a formula.
  const cell = (value) =>
    typeof value === "string" ? `"${value.replace(/^[=+\-@\t\r]/, "'$&").replaceAll('"', '""')}"` : value;
  const lines = [columns.map(([name]) => name), ...rows.map((row) => columns.map(([, value]) => value(row)))];
  return new Blob(["\ufeff", lines.map((line) => line.map(cell).join(",")).join("\r\n"), "\r\n"], { type: "text/csv" });
}
