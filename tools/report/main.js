// Puts the page together.

function showHeader() {
  document.title = `${report.title} \u2013 tarc report`;
  byId("title").textContent = report.title;
  byId("state").textContent = byId("state").className = report.summary.state;
  const date = report.date?.replace("T", " ").replace("Z", " UTC");
  const {start_seconds, length, unit_seconds} = report.timeline;
  const times = `only ${humanSeconds(length * unit_seconds)} from ${Number(start_seconds.toFixed(9))} s on`;
  byId("origin").textContent = [report.times_chosen && times, report.choice.join(" "), date, report.creator]
    .filter(Boolean).join(" \u00b7 ");

  byId("notes").append(...report.notes.map(note => element("li", "", note)));
  byId("notes").hidden = report.notes.length === 0;
  byId("stuck").hidden = report.stuck_threads === undefined;
  byId("stuck-causes").textContent = report.stuck_causes;
  byId("stuck-threads").textContent = report.stuck_threads;
}

function showSummary() {
  const {summary} = report, total = summary.thread_seconds;
  const forMessages = summary.late_sender_seconds + summary.late_receiver_seconds;
  const waited = forMessages + summary.late_arrival_seconds;
  const [costliest] = report.regions;
  const tiles = [
    ["Length", humanSeconds(summary.seconds), `${counted(summary.ranks, "rank")}, ${counted(summary.events, "event")}`]];
  if (summary.mpi_seconds > 0)
    tiles.push(["In MPI", percent(summary.mpi_seconds, total),
                `${humanSeconds(summary.mpi_seconds)} of ${humanSeconds(total)} in all`]);
  else if (costliest)
    tiles.push(["In regions", percent(total - summary.outside_seconds, total), `of ${humanSeconds(total)} on all threads`]);
  if (waited > 0)
    tiles.push(["Waiting for another rank", percent(waited, total),
                `${percent(summary.late_arrival_seconds, total)} in collectives`],
               ["Main cause of waiting", rankName(summary.labels.late_rank), `${percent(summary.caused_seconds, waited)} of all waiting`]);
  if (report.advice)
    tiles.push(["Parallel efficiency", percent(summary.parallel_efficiency, 1),
                `balance ${percent(summary.load_balance, 1)}, communication ${percent(summary.communication_efficiency, 1)}`]);
  byId("advice").hidden = !report.advice;
  byId("advice").textContent = report.advice?.replace(/./, first => first.toUpperCase()) + ".";
  if (summary.messages > 0)
    tiles.push(["Traffic", humanBytes(summary.bytes), `in ${counted(summary.messages, "message")}`]);
  byId("summary").append(...tiles.map(
    ([name, value, detail]) => element("div", "tile", name, element("b", "", value), detail)));
}

function showTimeline() {
  const {lanes, curves, length} = report.timeline;
  byId("timeline").hidden = lanes.length + curves.length === 0 || length === 0;
  if (byId("timeline").hidden) return null;
  const timeline = new Timeline(byId("lanes"), report.timeline);
  addTooltip(timeline.canvas, (x, y) => describePlace(timeline, x, y));
  byId("show-waits").hidden = timeline.waits.length === 0;
  byId("show-curves").hidden = curves.length === timeline.firstCurves.length;
  byId("show-curves").textContent = `All curves (${curves.length})`;
  byId("timeline-hint").textContent = "drag to zoom \u00b7 Shift and drag to move \u00b7 Escape to go back" +
    (timeline.rows.some(row => row.depth > 1) ? " \u00b7 click a row's name for its nested calls" : "");
  return timeline;
}

function showTraffic() {
  if (byId("traffic").hidden) return null;
  const map = new HeatMap(byId("heat-map"), report.traffic), measures = ["bytes", "messages"];
  for (const measure of measures)
    byId(`by-${measure}`).addEventListener("click", () => {
      measures.forEach(other => byId(`by-${other}`).setAttribute("aria-pressed", other === measure));
      map.measure = measure;
      map.draw();
    });
  addTooltip(map.canvas, (x, y) => map.describe(x, y));
  map.canvas.addEventListener("click", ({offsetY}) => {
    if (!map.labels[map.senderAt(offsetY)]) return;
    chooseRank(map.senderAt(offsetY) * map.block);
    byId("partners").scrollIntoView({block: "nearest"});
  });
  byId("close-partners").addEventListener("click", () => chooseRank(undefined));
  addEventListener("resize", () => map.draw());
  map.draw();
  return map;
}

byId("traffic").hidden = byId("histogram").hidden = report.summary.messages === 0;
byId("traffic").parentElement.classList.toggle("single", report.summary.messages === 0);
byId("lateness").hidden = report.summary.ranks < 2 && report.summary.messages === 0;
showHeader();
showSummary();
const timeline = showTimeline(), pilot = timeline && new Navigation(timeline);
for (const show of [showProfile, showLateness, showSizes, showSites, showPaths, showTasks, showCounters, showFiles, showThreads])
  show();
// Now the page has its scroll bar, and the width of the canvases is final.
pilot?.draw();
const heatMap = showTraffic();
