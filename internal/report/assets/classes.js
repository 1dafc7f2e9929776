// The table of classes: searched, sorted, and cut to its first rows so that it stays quick.
{
  const MOST_ROWS = 100;
  const section = document.getElementById("classes");
  const [search, status, head, body] = ["input", "output", "thead tr", "tbody"].map(tag => section.querySelector(tag));
  const add = (parent, tag, textContent = "", className = "") =>
    parent.appendChild(Object.assign(document.createElement(tag), { textContent, className }));
  let rows = classTable.rows;

  function fill() {
    const wanted = search.value.toLowerCase(), found = rows.filter(row => row.label.toLowerCase().includes(wanted));
    body.replaceChildren();
    for (const { label, faults, cells } of found.slice(0, MOST_ROWS)) {
      const line = add(body, "tr");
      add(Object.assign(add(line, "th", label), { title: label }), "small", faults);
      for (const [generated, heldOut, atFault] of cells) {
        add(add(line, "td", generated, atFault ? "at-fault" : ""), "small", heldOut);
      }
    }
    const shown = Math.min(found.length, MOST_ROWS);
    status.textContent = shown < rows.length ? `${shown} of ${rows.length.toLocaleString("en")} classes; search or sort for others` : "";
  }

  const byLabel = new Intl.Collator("en", { numeric: true }).compare;
  ["Class", ...classTable.columns].forEach((name, column) => {
    const cell = add(head, "th");
    add(cell, "button", name).onclick = () => {
      const sign = cell.ariaSort === "ascending" ? -1 : 1;
      for (const other of head.children) other.ariaSort = null;
      cell.ariaSort = sign > 0 ? "ascending" : "descending";
      const value = row => parseFloat(row.cells[column - 1][0].replaceAll(",", ""));
      rows = [...rows].sort((a, b) =>
        column === 0 ? sign * byLabel(a.label, b.label) : isNaN(value(a)) - isNaN(value(b)) || sign * (value(a) - value(b)) || 0);
      fill();
    };
  });
  search.oninput = fill;
  search.parentNode.hidden = rows.length <= 12;
  fill();
}
