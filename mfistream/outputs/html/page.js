const collator = new Intl.Collator(undefined, { numeric: true });

function compare(one, other) {
  if (one.dataset.value === undefined) return collator.compare(one.textContent, other.textContent);
  const [a, b] = [Number(one.dataset.value), Number(other.dataset.value)];
  return (a > b) - (a < b);
}

for (const button of document.querySelectorAll("th button")) {
  button.addEventListener("click", () => {
    const head = button.parentElement;
    const body = head.closest("table").tBodies[0];
    const before = head.getAttribute("aria-sort");
    const isFalling = before ? before === "ascending" : head.classList.contains("number");
    for (const each of head.parentElement.children) each.removeAttribute("aria-sort");
    head.setAttribute("aria-sort", isFalling ? "descending" : "ascending");
    const order = (one, other) => compare(one.cells[head.cellIndex], other.cells[head.cellIndex]) * (isFalling ? -1 : 1);
    body.append(...[...body.rows].sort(order));
  });
}
