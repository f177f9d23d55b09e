const collator = new Intl.Collator("en", { numeric: true });

// Return a cell's number, or else its text. An empty cell gives null, which always sorts last.
function getSortKey(cell) {
  const text = cell.dataset.value ?? cell.textContent.trim();
  if (text === "" || text === "–") return null;
  const number = parseFloat(text.replace(/[,*]/g, "").replace("−", "-"));
  const isText = cell.classList.contains("label") && Number.isNaN(Number(text));
  return isText || Number.isNaN(number) ? text : number;
}

function compareKeys(a, b, direction) {
  if (a === null || b === null) return (a === null) - (b === null);
  const areNumbers = typeof a === "number" && typeof b === "number";
  return direction * (areNumbers ? a - b : collator.compare(a, b));
}

for (const heading of document.querySelectorAll("th")) {
  heading.addEventListener("click", () => {
    const previousOrder = heading.getAttribute("aria-sort");
    const isLabel = heading.classList.contains("label");
    const isAscending = previousOrder ? previousOrder === "descending" : isLabel;
    for (const other of heading.parentNode.children) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
    const body = heading.closest("table").tBodies[0];
    const keyedRows = [...body.rows].map((row) => [getSortKey(row.cells[heading.cellIndex]), row]);
    keyedRows.sort(([a], [b]) => compareKeys(a, b, isAscending ? 1 : -1));
    body.append(...keyedRows.map(([, row]) => row));
  });
}
