// The calls of the timeline's rows, from the bytes that steps.h describes.

const STEP_ENTER = 0, STEP_LEAVE = 1, STEP_MIXTURE = 2;
const NOTE_SEND = 0, NOTE_RECEIVE = 1, NOTE_IO = 2, NOTE_SITE = 3, NOTE_MORE = 4, NOTE_PART = 5, NOTE_LASTED = 6;

// An item of a level is a call's index, or NO_CALL, or below that a mixture's index.
const NO_CALL = -1, mixtureItem = index => -2 - index;

class Bytes {
  constructor(base64) {
    const text = atob(base64);
    this.all = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) this.all[i] = text.charCodeAt(i);
    this.at = 0;
  }

  get done() { return this.at >= this.all.length; }

  number() {
    for (let value = 0, scale = 1; ; scale *= 128) {
      const byte = this.all[this.at++];
      value += (byte & 127) * scale;
      if (!(byte >= 128)) return value;
    }
  }

  real() {
    this.at += 8;
    return new DataView(this.all.buffer).getFloat64(this.at - 8, true);
  }
}

// Items that follow each other in time, and so fit on one line.
class Level {
  constructor(lane) { Object.assign(this, {lane, begins: [], ends: [], items: []}); }

  push(begin, end, item) {
    if (end <= begin) return;
    this.begins.push(begin);
    this.ends.push(end);
    this.items.push(item);
  }

  // The position of the first item that ends after that time.
  after(time) { return countUpTo(this.ends, time); }

  at(time) {
    const position = this.after(time);
    return this.begins[position] <= time ? position : undefined;
  }

  // Gives each code its part of `whole`, as it has of the time between `from` and `to`.
  addShares(from, to, whole, shares) {
    const {begins, ends, items, lane} = this;
    for (let i = this.after(from); i < items.length && begins[i] < to; i++) {
      const part = whole * (Math.min(to, ends[i]) - Math.max(from, begins[i])) / (to - from);
      if (items[i] < NO_CALL) lane.addMixture(mixtureItem(items[i]), part, shares);
      else shares.add(items[i] === NO_CALL ? OUTSIDE : lane.codes[items[i]], part);
    }
  }
}

// A row. Its calls are in the order of their beginnings, and `innermost` is what it shows closed.
class Lane {
  constructor({steps, ...description}) {
    Object.assign(this, description, {begins: [], ends: [], codes: [], callers: [], notesAt: [], depth: 0});
    this.mixtures = {begins: [], ends: [], calls: [], callers: [], masksAt: []};
    this.innermost = new Level(this);
    this.bytes = new Bytes(steps);
    this.decode();
  }

  decode() {
    const {bytes, mixtures, innermost} = this;
    let time = 0, open = NO_CALL, depth = 0;
    while (!bytes.done) {
      const at = bytes.at, head = bytes.number(), kind = head % 4, value = (head - kind) / 4;
      if (kind > STEP_MIXTURE) {
        this.notesAt[open] ||= at;
        for (let count = value >> 3; count > 0; count--) bytes.number();
        continue;
      }
      innermost.push(open === NO_CALL ? Math.max(time, this.begin) : time, time += value, open);
      if (kind === STEP_LEAVE) {
        this.ends[open] = time;
        open = this.callers[open];
        depth--;
        continue;
      }
      this.depth = Math.max(this.depth, depth + 1);
      if (kind === STEP_ENTER) {
        this.callers.push(open);
        open = this.begins.push(time) - 1;
        this.ends.push(time);
        this.notesAt.push(0);
        this.codes.push(bytes.number());
        depth++;
        continue;
      }
      const index = mixtures.begins.push(time) - 1;
      innermost.push(time, time += bytes.number(), mixtureItem(index));
      mixtures.ends.push(time);
      mixtures.callers.push(open);
      mixtures.calls.push(bytes.number());
      mixtures.masksAt.push(bytes.at);
      for (let mask = bytes.number(); mask; mask &= mask - 1) bytes.at++;
    }
    innermost.push(Math.max(time, this.begin), this.end, NO_CALL);
  }

  // One for each depth, outermost first.
  get levels() {
    if (this.nested) return this.nested;
    const {begins, ends, callers, mixtures} = this, depths = new Uint8Array(begins.length);
    const depthIn = caller => caller === NO_CALL ? 0 : depths[caller] + 1;
    this.nested = Array.from({length: this.depth}, () => new Level(this));
    callers.forEach((caller, call) => { depths[call] = depthIn(caller); });
    for (let call = 0, mixture = 0; call < begins.length || mixture < mixtures.begins.length;) {
      if (call === begins.length || mixtures.begins[mixture] < begins[call])
        this.nested[depthIn(mixtures.callers[mixture])].push(mixtures.begins[mixture], mixtures.ends[mixture], mixtureItem(mixture++));
      else
        this.nested[depths[call]].push(begins[call], ends[call], call++);
    }
    return this.nested;
  }

  addMixture(index, part, shares) {
    const {bytes} = this, {all} = bytes;
    bytes.at = this.mixtures.masksAt[index];
    const mask = bytes.number();
    let total = 0;
    for (let left = mask, at = bytes.at; left; left &= left - 1) total += all[at++];
    for (let left = mask, at = bytes.at; left; left &= left - 1)
      shares.add(31 - Math.clz32(left & -left), part * all[at++] / total);
  }

  // Each note is its kind, and then its numbers.
  call(index) {
    const {bytes} = this, notes = [];
    bytes.at = this.notesAt[index];
    for (let head; bytes.at > 0 && (head = bytes.number()) % 4 !== STEP_LEAVE;)
      notes.push([head >> 2 & 7, ...Array.from({length: head >> 5}, () => bytes.number())]);
    return {begin: this.begins[index], end: this.ends[index], code: this.codes[index],
            caller: this.codes[this.callers[index]], notes};
  }

  // About how many calls begin between two times, and how many of those are in mixtures.
  census(from, to) {
    const {begins, ends, calls} = this.mixtures;
    let mixed = 0;
    for (let i = countUpTo(ends, from); i < begins.length && begins[i] < to; i++)
      mixed += Math.max(1, calls[i] * (Math.min(to, ends[i]) - Math.max(from, begins[i])) / (ends[i] - begins[i] || 1));
    return {mixed, all: mixed + countUpTo(this.begins, to) - countUpTo(this.begins, from)};
  }
}

// The spans of a rank. They overlap, so each takes the first level that is free, longest first.
class SpanLane {
  static MOST_LEVELS = 24;

  // `spans` has a code, a beginning and a length for each. Of `count`, the shortest may be missing.
  constructor({spans, ...description}) {
    Object.assign(this, description, {begins: [], ends: [], codes: [], levels: []});
    this.label = this.rank ? `spans of ${rankName(this.rank)}` : "spans";
    for (let i = 0; i < spans.length; i += 3) this.place(spans[i], spans[i + 1], spans[i + 1] + spans[i + 2]);
    this.depth = this.levels.length;
    this.innermost = this.levels[0];
    if (this.codes.length < this.count) this.label += ` (${humanCount(this.codes.length)} of ${humanCount(this.count)})`;
  }

  place(code, begin, end) {
    let level = this.levels.find(({begins, ends}) => !(begins[countUpTo(ends, begin)] < end));
    if (!level && this.levels.length === SpanLane.MOST_LEVELS) return;
    if (!level) this.levels.push(level = new Level(this));
    const position = level.after(begin);
    level.begins.splice(position, 0, begin);
    level.ends.splice(position, 0, end);
    level.items.splice(position, 0, this.codes.push(code) - 1);
    this.begins.push(begin);
    this.ends.push(end);
  }

  call(index) { return {begin: this.begins[index], end: this.ends[index], code: this.codes[index], notes: []}; }
}
