// Sortable tables. A column has a heading, the value to sort by, what to show, and maybe a style.

function bar(from, to, colour, mark) {
  const track = element("div", "bar"), filled = element("div", "");
  Object.assign(filled.style, {left: `${100 * from}%`, width: `${100 * (to - from)}%`, background: colour});
  if (to > 0) track.append(filled);
  if (mark !== undefined) track.appendChild(element("div", "mark")).style.left = `${100 * mark}%`;
  return track;
}

const column = (heading, value, show, style = "") => ({heading, value, show, style});
const field = (heading, key, format) => column(heading, row => row[key], row => format(row[key]));
const largest = (rows, value) => Math.max(Number.MIN_VALUE, ...rows.map(value));

function barColumn(heading, rows, value, colourOf) {
  const most = largest(rows, value);
  return column(heading, value, row => bar(0, value(row) / most, colourOf(row)), "chart");
}

// Says under a table that scrolls how many of its rows are still below.
function showRowsBelow(box) {
  const edge = box.getBoundingClientRect().bottom + 1, rows = [...box.querySelectorAll("tbody tr")];
  const firstBelow = rows.findIndex(row => row.getBoundingClientRect().bottom > edge);
  box.nextSibling.textContent = firstBelow < 0 ? "" : `\u25be ${counted(rows.length - firstBelow, "more row")}`;
}

for (const box of document.querySelectorAll(".scroll")) {
  box.after(element("div", "more"));
  box.addEventListener("scroll", () => showRowsBelow(box));
  new ResizeObserver(() => showRowsBelow(box)).observe(box.firstChild);
}

// For rows that have a target in the timeline, whose title is then a function of the row.
const jumpTo = title => row => pilot && row.target && (() => pilot.jump(row.target, title(row)));

// `actionOf` gives what a click on a row does, if anything. Returns a function that shows only the
// rows that pass a test.
function fillTable(table, rows, columns, firstSort, actionOf = () => null) {
  const body = element("tbody", "");
  let sorting = columns[firstSort], keep = () => true;
  const startsAscending = column => /name|text/.test(column.style);
  let ascending = startsAscending(sorting);

  const lines = new Map(rows.map(row => [row, element("tr", "", ...columns.map(column => {
    const cell = element("td", column.style, ...[column.show(row)].flat());
    if (column.style.includes("name")) cell.title = cell.textContent;
    return cell;
  }))]));

  for (const [row, line] of lines) {
    const act = actionOf(row);
    if (!act) continue;
    Object.assign(line, {className: "leads", tabIndex: 0, title: table.dataset.click});
    line.addEventListener("keydown", event => event.key === "Enter" && act());
    line.addEventListener("click", () => getSelection().isCollapsed && act());
  }

  function refresh() {
    const compare = (a, b) => typeof a === "string" ? a.localeCompare(b) : a - b;
    const shown = rows.filter(keep).sort(
      (a, b) => (ascending ? 1 : -1) * compare(sorting.value(a), sorting.value(b)));
    body.replaceChildren(...shown.map(row => lines.get(row)));
    headings.forEach((heading, i) => {
      if (columns[i] === sorting) heading.setAttribute("aria-sort", ascending ? "ascending" : "descending");
      else heading.removeAttribute("aria-sort");
    });
  }

  const headings = columns.map(column => {
    const button = element("button", "", column.heading);
    button.addEventListener("click", () => {
      ascending = column === sorting ? !ascending : startsAscending(column);
      sorting = column;
      refresh();
    });
    return element("th", column.style, ...column.heading ? [button] : []);
  });
  table.replaceChildren(element("thead", "", element("tr", "", ...headings)), body);
  refresh();
  return test => {
    keep = test;
    refresh();
  };
}
