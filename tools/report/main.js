// Puts the page together.

function showHeader() {
  document.title = `${report.title} \u2013 tarc report`;
  byId("title").textContent = report.title;
  byId("state").textContent = byId("state").className = report.summary.state;
  const date = report.date?.replace("T", " ").replace("Z", " UTC");
  byId("origin").textContent = [date, report.creator].filter(Boolean).join(" \u00b7 ");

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
  const [latest] = report.ranks, [costliest] = report.regions;
  const tiles = [
    ["Length", humanSeconds(summary.seconds), `${counted(summary.ranks, "rank")}, ${counted(summary.events, "event")}`]];
  if (summary.mpi_seconds > 0)
    tiles.push(["In MPI", percent(summary.mpi_seconds, total),
                `${humanSeconds(summary.mpi_seconds)} of ${humanSeconds(total)} on all ranks`]);
  else if (costliest)
    tiles.push(["In regions", percent(total - summary.outside_seconds, total), `of ${humanSeconds(total)} on all threads`]);
  if (waited > 0)
    tiles.push(["Waiting for another rank", percent(waited, total),
                `${percent(summary.late_arrival_seconds, total)} in collectives`],
               ["Main cause of waiting", `rank ${latest.label}`, `${percent(latest.caused_seconds, waited)} of all waiting`]);
  if (summary.messages > 0)
    tiles.push(["Traffic", humanBytes(summary.bytes), `in ${counted(summary.messages, "message")}`]);
  byId("summary").append(...tiles.map(
    ([name, value, detail]) => element("div", "tile", name, element("b", "", value), detail)));
}

function showTimeline() {
  const {lanes, length, threads_in_lane} = report.timeline;
  byId("timeline").hidden = lanes.length === 0 || length === 0;
  if (byId("timeline").hidden) return null;
  const timeline = new Timeline(byId("lanes"), report.timeline);
  addNavigation(timeline);
  addTooltip(timeline.canvas, (x, y) => timeline.describe(x, y));
  byId("show-waits").hidden = timeline.waits.length === 0;
  byId("timeline-hint").textContent = (threads_in_lane > 1 ? `${threads_in_lane} threads a row \u00b7 ` : "") +
    "drag to zoom \u00b7 Shift and drag to move \u00b7 double-click for all";

  const used = new Set([...report.summary.outside_seconds > 0 ? [OUTSIDE] : [],
                        ...report.regions.map((_, i) => categoryOf(FIRST_REGION + i))]);
  byId("legend").append(...[...used].map(
    category => element("span", "", swatch(colours[category]), nameOf(category))));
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
  addEventListener("resize", () => map.draw());
  map.draw();
  return map;
}

byId("traffic").hidden = byId("histogram").hidden = report.summary.messages === 0;
byId("traffic").parentElement.classList.toggle("single", report.summary.messages === 0);
byId("lateness").hidden = report.summary.ranks < 2 && report.summary.messages === 0;
showHeader();
showSummary();
showProfile();
showLateness();
showSizes();
// The canvases come last, when the page has its scroll bar and their width is final.
const timeline = showTimeline(), heatMap = showTraffic();
