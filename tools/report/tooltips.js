// What the timeline says of the place under the pointer.

const codeLine = (code, text) => [swatch(colours[code]), `${nameOf(code)}: ${text}`];

function messageText(verb, [world, rank, tag, bytes]) {
  const peer = rank === 0 ? "an unknown rank" : `rank ${report.several_worlds ? `${world - 1}:` : ""}${rank - 1}`;
  return `${verb} ${peer}, tag ${tag}, ${counted(bytes, "byte")}`;
}

function noteText([kind, ...numbers]) {
  const phrase = number => report.timeline.phrases[number - 1];
  switch (kind) {
    case NOTE_SEND: return messageText("sent to", numbers);
    case NOTE_RECEIVE: return messageText("received from", numbers);
    case NOTE_IO: {
      const [file, mode, bytes] = numbers, name = phrase(file) ?? "a file";
      return [`read ${counted(bytes, "byte")} from ${name}`, `wrote ${counted(bytes, "byte")} to ${name}`][mode] ?? `flushed ${name}`;
    }
    case NOTE_SITE: return phrase(numbers[0]);
    case NOTE_MORE: return `and ${humanCount(numbers[0])} more`;
    case NOTE_PART: return ["one turn of a call that was suspended", "not left when its thread's events end",
                            "too deep to nest: this is only the time for which it was innermost", "one turn of a task"][numbers[0]];
    default: return null;
  }
}

function describeCall(timeline, {begin, end, code, caller, notes}) {
  const lasted = notes.find(([kind]) => kind === NOTE_LASTED)?.[1];
  return [codeLine(code, humanSeconds((lasted ?? end - begin) * timeline.unit)),
          lasted === undefined ? `from ${timeline.timeText(begin)} to ${timeline.timeText(end)}` : "it reaches beyond the times chosen",
          caller === undefined ? null : `inside ${nameOf(caller)}`,
          ...notes.sort((a, b) => (b[0] === NOTE_SITE) - (a[0] === NOTE_SITE)).map(noteText)].filter(Boolean);
}

function describeShares(level, from, to) {
  const shares = new Shares();
  level.addShares(from, to, 1, shares);
  return shares.largestFirst().filter(code => shares.of[code] >= 0.001).slice(0, 12).map(
    code => codeLine(code, percent(shares.of[code], 1)));
}

function describeStrip(timeline, {row, level}, time, next) {
  const position = level.at(time), item = level.items[position], {focus} = timeline;
  const length = level.ends[position] - level.begins[position];
  if (focus?.code !== undefined && focus.row === row && level === row.innermost &&
      focus.begin <= time && time < focus.end && !timeline.stripOfFocus())
    return describeCall(timeline, {notes: focus.site ? [[NOTE_SITE, focus.site]] : [], ...focus});
  if (item < NO_CALL) {
    const {calls, callers} = row.mixtures, caller = row.codes[callers[mixtureItem(item)]];
    return [...describeShares(level, time, next), length < next - time ? "averaged" :
      `${counted(calls[mixtureItem(item)], "call")} averaged over ${humanSeconds(length * timeline.unit)}` +
      (caller === undefined ? "" : `, inside ${nameOf(caller)}`)];
  }
  if (!(length >= next - time)) return describeShares(level, time, next);
  return item === NO_CALL ? [codeLine(OUTSIDE, humanSeconds(length * timeline.unit))] : describeCall(timeline, row.call(item));
}

function describePlace(timeline, x, y) {
  const strip = timeline.stripAt(y), plot = timeline.plots.find(({top, bottom}) => top <= y && y < bottom);
  if (timeline.selection) return [];
  if (x < timeline.left)
    return !strip ? [] : [strip.row.label, ...strip.row.depth > 1 ? [`click to ${timeline.opened.has(strip.row) ? "close" : "open"}`] : []];
  const time = timeline.timeAt(x), next = timeline.timeAt(x + 1);
  if (plot) return [`${plot.curve.label} at ${timeline.timeText(time)}`, ...plot.curve.describe(time, next)];
  const lines = strip ? describeStrip(timeline, strip, time, next) : [];
  if (lines.length === 0) return [];
  const wait = timeline.waits.find(wait => wait.waiter === strip.row && wait.begin <= time && time < wait.end);
  if (wait)
    lines.push(`waited ${humanSeconds((wait.end - wait.begin) * timeline.unit)} for ` +
               `${wait.culprit.label} to ${["send", "receive", "arrive"][wait.kind]}`);
  return [`${strip.row.label} at ${timeline.timeText(time)}`, ...lines];
}
