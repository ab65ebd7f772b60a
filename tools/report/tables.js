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
const jumpTo = title => row => row.target && (() => pilot?.jump(row.target, title(row)));

// `actionOf` gives what a click on a row does, if anything. Returns a function that shows only the
// rows that pass a test.
function fillTable(table, rows, columns, firstSort, actionOf = () => null) {
  const body = element("tbody", "");
  let sorting = columns[firstSort], keep = () => true;
  const startsAscending = column => column.style === "name" || column.style === "text";
  let ascending = startsAscending(sorting);

  const lines = new Map(rows.map(row => [row, element("tr", "", ...columns.map(column => {
    const cell = element("td", column.style, ...[column.show(row)].flat());
    if (column.style === "name") cell.title = cell.textContent;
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

function showProfile() {
  const rows = report.regions, total = report.summary.thread_seconds;
  const colour = new Map(rows.map((row, i) => [row, colours[FIRST_REGION + i]]));
  const exclusive = row => row.exclusive_seconds;
  const spread = row => {
    const most = row.max_seconds || 1;
    const made = bar(row.min_seconds / most, row.max_seconds / most, "#9fb3c8", row.mean_seconds / most);
    made.title = `A rank's exclusive time: at least ${humanSeconds(row.min_seconds)}, ` +
      `${humanSeconds(row.mean_seconds)} on average, at most ${humanSeconds(row.max_seconds)}`;
    return made;
  };
  const overRanks = [
    field("Waiting", "waited_seconds", seconds => seconds ? humanSeconds(seconds) : ""),
    column("Spread over ranks", row => row.max_seconds - row.mean_seconds, spread, "chart"),
    column("Most on", row => row.max_rank, row => `rank ${row.slowest}`)];
  const filter = fillTable(byId("regions"), rows, [
    column("Region", row => row.region, row => [swatch(colour.get(row)), row.region], "name"),
    field("Exclusive", "exclusive_seconds", humanSeconds),
    barColumn("", rows, exclusive, row => colour.get(row)),
    field("Share", "exclusive_seconds", seconds => percent(seconds, total)),
    field("Inclusive", "inclusive_seconds", humanSeconds),
    field("Calls", "calls", humanCount),
    ...report.summary.ranks > 1 ? overRanks : []], 1, jumpTo(row => `The longest call of ${row.region}`));
  byId("profile-filter").addEventListener("input", ({target}) =>
    filter(row => row.region.toLowerCase().includes(target.value.trim().toLowerCase())));
  byId("profile-hint").textContent = rows.length === 0 ? "no region was entered" :
    rows.length < report.region_count ? `the ${humanCount(rows.length)} costliest of ${counted(report.region_count, "region")}` :
      `summed over all ranks; ${percent(report.summary.outside_seconds, total)} of the time is ${nameOf(OUTSIDE)}`;
}

function showLateness() {
  const {ranks, waits} = report;
  fillTable(byId("ranks"), ranks, [
    column("Rank", row => row.position, row => row.label, "text"),
    field("Waiting it caused", "caused_seconds", humanSeconds),
    barColumn("", ranks, row => row.caused_seconds, () => "#e2553f"),
    field("It waited: senders", "late_sender_seconds", humanSeconds),
    field("receivers", "late_receiver_seconds", humanSeconds),
    field("collectives", "late_arrival_seconds", humanSeconds),
    field("In MPI", "mpi_seconds", humanSeconds),
    field("Sent", "sent_bytes", humanBytes)], 1, row => () => {
    chooseRank(row.position);
    byId("partners").scrollIntoView({block: "nearest"});
  });
  if (ranks.length < report.summary.ranks)
    byId("ranks-hint").textContent = `the ${ranks.length} that caused most, of ${counted(report.summary.ranks, "rank")}`;

  byId("delays").hidden = waits.length === 0;
  fillTable(byId("waits"), waits, [
    column("In", row => row.region, row => row.region, "name"),
    field("Waited", "seconds", humanSeconds),
    barColumn("", waits, row => row.seconds, () => "#e2553f"),
    field("Times", "count", humanCount),
    column("For", row => row.late_rank, row => `rank ${row.label}`, "text"),
    column("Cause", row => row.cause, row => row.cause.replace("_", " "), "text")], 1,
  jumpTo(row => `The longest wait in ${row.region} for rank ${row.label}`));
  if (waits.length < report.wait_count)
    byId("waits-hint").textContent = `the ${waits.length} longest of ${humanCount(report.wait_count)}`;
}

// By its index among the processes; undefined chooses none.
function chooseRank(process) {
  if (timeline) timeline.chosenProcess = process;
  pilot?.redraw();
  byId("partners").hidden = !heatMap || process === undefined;
  if (!heatMap) return;
  heatMap.chosen = process === undefined ? undefined : Math.floor(process / heatMap.block);
  heatMap.draw();
  if (process === undefined) return;
  const {noun, block, chosen, labels} = heatMap, partners = heatMap.partnersOf(chosen);
  byId("partners-title").textContent =
    `${noun} ${labels[chosen]} ${block > 1 ? "talk" : "talks"} to${partners.length ? "" : " nobody"}`;
  byId("partner-list").hidden = partners.length === 0;
  const side = (heading, key) => [column(heading, row => row[key].bytes, row => humanBytes(row[key].bytes)),
                                  column("in messages", row => row[key].messages, row => humanCount(row[key].messages))];
  fillTable(byId("partner-list"), partners, [
    column("Partner", row => row.other, row => `${noun} ${row.label}`, "text"),
    ...side("Sent to it", "sent"), ...side("Received from it", "received")], 1, row => () => chooseRank(row.other * block));
}

function showSizes() {
  const range = row => row.max_bytes > 1 ?
    `${humanBytes(row.min_bytes)} \u2013 ${humanBytes(2 * row.min_bytes)}` : humanBytes(row.min_bytes);
  fillTable(byId("sizes"), report.sizes, [
    column("Size", row => row.min_bytes, range, "text"),
    field("Messages", "messages", humanCount),
    barColumn("", report.sizes, row => row.messages, () => "#4a90c9"),
    field("Bytes", "bytes", humanBytes)], 0);
}
