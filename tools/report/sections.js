// The sections that are tables.

const orBlank = format => value => value ? format(value) : "";
const nameColumn = (heading, key) => column(heading, row => row[key] ?? "", row => row[key] ?? "", "name");

// Shows a table's section if it is worth it, and says if the rows are only the first.
function showSection(table, isWorthIt, columns, firstSort, actionOf, first = "costliest") {
  const rows = report[table], count = report.row_counts[table], section = byId(table).closest("section");
  section.hidden = rows.length === 0 || !isWorthIt;
  if (section.hidden) return;
  fillTable(byId(table), rows, columns, firstSort, actionOf);
  if (rows.length < count)
    section.querySelector(".hint").textContent = `the ${rows.length} ${first} of ${humanCount(count)}`;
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
    column("Ranks' spread", row => row.max_seconds - row.mean_seconds, spread, "chart"),
    column("Most on", row => row.max_rank, row => rankName(row.labels.max_rank))];
  const filter = fillTable(byId("regions"), rows, [
    column("Region", row => row.region, row => [swatch(colour.get(row)), row.region], "name"),
    field("Exclusive", "exclusive_seconds", humanSeconds),
    barColumn("", rows, exclusive, row => colour.get(row)),
    field("Share", "exclusive_seconds", seconds => percent(seconds, total)),
    field("Inclusive", "inclusive_seconds", humanSeconds),
    field("Calls", "calls", humanCount),
    field("Longest", "longest_seconds", humanSeconds),
    ...report.summary.ranks > 1 ? overRanks : []], 1, jumpTo(row => `The longest call of ${row.region}`));
  byId("profile-filter").addEventListener("input", ({target}) =>
    filter(row => row.region.toLowerCase().includes(target.value.trim().toLowerCase())));
  byId("profile-hint").textContent = rows.length === 0 ? "no region was entered" :
    rows.length < report.row_counts.regions ? `the ${humanCount(rows.length)} costliest of ${counted(report.row_counts.regions, "region")}` :
      `summed over all ranks; ${percent(report.summary.outside_seconds, total)} of the time is ${nameOf(OUTSIDE)}`;
}

function showLateness() {
  const {ranks, waits} = report;
  fillTable(byId("ranks"), ranks, [
    column("Rank", row => row.position, row => row.labels.rank, "text"),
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
    nameColumn("In", "region"),
    field("Waited", "seconds", humanSeconds),
    barColumn("", waits, row => row.seconds, () => "#e2553f"),
    field("Times", "count", humanCount),
    column("For", row => row.late_rank, row => rankName(row.labels.late_rank), "text"),
    column("Cause", row => row.cause, row => row.cause.replace("_", " "), "text")], 1,
  jumpTo(row => `The longest wait ${row.region ? `in ${row.region} ` : ""}for ${rankName(row.labels.late_rank)}`));
  if (waits.length < report.row_counts.waits)
    byId("waits-hint").textContent = `the ${waits.length} longest of ${humanCount(report.row_counts.waits)}`;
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

const timeBar = (rows, key) => barColumn("", rows, row => row[key], () => "#4a90c9");

function showSites() {
  const at = row => row.file ? `${row.file.split("/").at(-1)}:${row.line}` : "";
  showSection("sites", report.sites.some(row => row.caller), [
    nameColumn("Region", "region"), column("At", at, at, "text"), nameColumn("Caller", "caller"),
    field("Exclusive", "exclusive_seconds", humanSeconds), timeBar(report.sites, "exclusive_seconds"),
    field("Calls", "calls", humanCount)], 3,
  jumpTo(row => `The longest call of ${row.region}${row.file ? ` at ${at(row)}` : row.caller ? ` by ${row.caller}` : ""}`));
}

function showPaths() {
  const {paths} = report, sampled = paths.some(row => row.samples > 0);
  const callers = ({path}) => path.slice(0, -1).reverse().map(name => ` \u2039 ${name}`).join("");
  showSection("paths", sampled || paths.some(({path}) => path.length > 1), [
    column("Call, and its callers", row => row.path.join(" "),
           row => [row.path.at(-1), element("span", "faint", callers(row))], "name wide"),
    field("Exclusive", "exclusive_seconds", humanSeconds), timeBar(paths, "exclusive_seconds"),
    field("Inclusive", "inclusive_seconds", humanSeconds), field("Calls", "calls", humanCount),
    ...sampled ? [field("Samples", "samples", humanCount)] : []], 1,
  jumpTo(({path}) => `The longest call of ${path.slice(-3).join(" > ")}`));
}

function showTasks() {
  const regions = new Map(report.regions.map(row => [row.region, row]));
  const toTurn = jumpTo(row => `The longest turn of ${row.region}`), toTask = jumpTo(() => "The longest such task");
  showSection("tasks", true, [
    nameColumn("Task", "task"), field("Running", "running_seconds", humanSeconds), timeBar(report.tasks, "running_seconds"),
    field("Tasks", "tasks", humanCount), field("Mean", "mean_seconds", orBlank(humanSeconds)),
    field("Longest", "longest_seconds", orBlank(humanSeconds)),
    ...report.tasks.some(row => row.mean_delay_seconds !== null) ?
      [field("Mean delay to start", "mean_delay_seconds", orBlank(humanSeconds))] : [],
    field("Turns", "turns", humanCount), field("Moves", "moves", humanCount)], 1,
  row => regions.has(row.task) ? toTurn(regions.get(row.task)) : toTask(row));
}

function showCounters() {
  const value = (heading, key) => field(heading, key, value => value === null ? "" : humanValue(value));
  const place = row => row.labels.max_location, unit = row => hasUnit(row.unit) ? row.unit : "";
  const rate = row => timeline?.curves[row.curve]?.is_total && !timeline.curves[row.curve].isRate ? null : row.rate;
  const toPeak = row => row.curve !== undefined && (() => {
    const time = (row.max_at_seconds - timeline.start) / timeline.unit;
    pilot.jump({curve: row.curve, begin: time, end: time}, `The peak of ${row.counter}: ${exactValue(row.max, row.unit)}`);
  });
  showSection("counters", true, [
    nameColumn("Counter", "counter"), value("Least", "min"), value("Mean", "mean"), value("Most", "max"),
    field("At", "max_at_seconds", humanSeconds),
    ...report.counters.some(row => !/^location \d+$/.test(place(row))) ? [column("On", place, place, "text")] : [],
    ...report.counters.some(rate) ? [column("A second", rate, row => orBlank(humanValue)(rate(row)))] : [],
    column("Unit", unit, unit, "text"), field("Samples", "samples", humanCount)],
  0, row => pilot && toPeak(row), "first");
}

function showFiles() {
  showSection("io", true, [
    column("File", row => row.file, row => row.file, "name wide"),
    column("Through", row => row.interface ?? "", row => row.interface ?? "", "text"),
    field("Time", "seconds", humanSeconds), timeBar(report.io, "seconds"), field("Operations", "operations", humanCount),
    field("Read", "read_bytes", orBlank(humanBytes)), field("Written", "written_bytes", orBlank(humanBytes)),
    field("Bandwidth", "bytes_per_second", orBlank(bytes => `${humanBytes(Math.round(bytes))}/s`))], 2,
  jumpTo(row => `The longest operation on ${row.file}`));
}

function showThreads() {
  const {threads} = report, ranks = new Set(threads.map(row => row.labels.rank));
  showSection("threads", ranks.size < threads.length, [
    column("Thread", row => threads.indexOf(row), row => row.name || `location ${row.location}`, "text"),
    ...ranks.size > 1 ? [column("Of", row => row.rank, row => rankName(row.labels.rank), "text")] : [],
    field("Busy", "busy_seconds", humanSeconds), timeBar(threads, "busy_seconds"),
    field("In MPI", "mpi_seconds", humanSeconds), field("Idle", "idle_seconds", humanSeconds),
    field("Thread time", "thread_seconds", humanSeconds)], 0, undefined, "first");
}
