// What stands under the timeline, and changes with its view.

function showLegend({seen}) {
  const MOST = 24, found = seen.largestFirst().filter(code => code !== ABSENT && seen.of[code] >= 1);
  const entries = found.slice(0, MOST).sort((a, b) => a - b).map(code =>
    Object.assign(element("span", "", swatch(colours[code]), nameOf(code)), {title: nameOf(code)}));
  byId("legend").replaceChildren(...entries,
    ...found.length > MOST ? [element("span", "faint", `and ${humanCount(found.length - MOST)} more`)] : []);
}

const forShell = word => /^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`;

// Of the view, rounded outwards. `choice` is the options that pick locations.
function commandFor(timeline, choice) {
  const decimals = clamp(Math.ceil(-Math.log10((timeline.to - timeline.from) * timeline.unit / 100)), 0, 9);
  const time = (round, at) => `${(round(timeline.seconds(at) * 10 ** decimals) / 10 ** decimals).toFixed(decimals)}s`;
  return ["tarc", "report", "--from", time(Math.floor, timeline.from), "--to", time(Math.ceil, timeline.to),
          ...choice, "-f", "-o", "part.html", report.archive].map(forShell).join(" ");
}

function showAveraging(timeline) {
  const {threads_in_lane, calls_that_fit} = report.timeline;
  const census = lanes => lanes.map(lane => lane.census(timeline.from, timeline.to)).reduce(
    (a, b) => ({mixed: a.mixed + b.mixed, all: a.all + b.all}), {mixed: 0, all: 0});
  const {mixed, all} = census(timeline.lanes), shared = threads_in_lane > 1;
  byId("averaged").hidden = mixed === 0;
  if (mixed === 0) return;
  const chosen = timeline.lanes.find(lane => lane.process <= timeline.chosenProcess && timeline.chosenProcess <= lane.last_process);
  const advice =
    shared && !chosen ? ["Click a row's name for the command that shows it exactly."] :
    (shared ? census([chosen]).all : all) > calls_that_fit ? ["Zoom in for the command that shows a stretch exactly."] :
    [`To see ${shared ? `${chosen.label} in ` : ""}this stretch exactly: `,
     element("code", "", commandFor(timeline, shared ? chosen.choice : report.choice))];
  byId("averaged").replaceChildren(
    shared ? `Each row is the average of ${threads_in_lane} threads. ` :
      `About ${counted(Math.round(mixed), "short call")} of ${humanCount(Math.round(all))} in view ${Math.round(mixed) === 1 ? "is" : "are"} averaged. `,
    ...advice);
}

function showCaptions(timeline) {
  const [shown, all] = [timeline.to - timeline.from, timeline.length].map(time => time * timeline.unit);
  byId("timeline-range").textContent = shown < all ? `${humanSeconds(shown)} of ${humanSeconds(all)}` : "";
  const {focus} = timeline;
  byId("focus").hidden = !focus || focus.end < timeline.from || focus.begin > timeline.to;
  byId("focus").textContent = focus?.text;
  showLegend(timeline);
  showAveraging(timeline);
}
