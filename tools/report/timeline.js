// Lays out and draws the timeline: a strip for each row, more for those that are open, and curves.

class Timeline {
  static AXIS = 22;
  static OVERVIEW = 18;
  static SHORTEST_ARROW = 14;
  static MOST_ARROWS = 150;
  static FIRST_CURVES = 6;
  static TALLEST = 6000; // browsers limit a canvas

  constructor(canvas, {lanes, span_lanes, curves, length, unit_seconds, start_seconds, waits, strangers}) {
    Object.assign(this, {canvas, length, unit: unit_seconds, start: start_seconds, from: 0, to: length, showsWaits: true});
    this.lanes = lanes.map(lane => new Lane(lane));
    this.spanLanes = span_lanes.map(lane => new SpanLane(lane));
    this.rows = this.lanes.flatMap((lane, index) => [lane, ...this.spanLanes.filter(({after}) => after === index)]);
    this.curves = curves.map(curve => new Curve(curve, unit_seconds, curves.filter(({name}) => name === curve.name).length > 1));
    this.firstCurves = mostTelling(this.curves, Timeline.FIRST_CURVES);
    this.shownCurves = new Set(this.firstCurves);
    const culprits = [...this.lanes, ...strangers.map(rank => ({label: rankName(rank)}))];
    this.waits = [];
    for (let i = 0; i < waits.length; i += 5) {
      const [kind, waiter, culprit, begin, duration] = waits.slice(i, i + 5);
      this.waits.push({kind, waiter: this.lanes[waiter], culprit: culprits[culprit], begin, end: begin + duration});
    }
    this.pitch = clamp(Math.floor(520 / this.rows.length), 2, this.rows.length > 4 ? 24 : 34);
    this.gap = this.pitch >= 20 ? 4 : this.pitch >= 8 ? 1 : 0;
    const worthOpening = this.rows.length <= 3 ? this.rows : this.spanLanes.length === 1 ? this.spanLanes : [];
    this.opened = new Set(worthOpening.filter(row => row.depth > 1));
    this.layOut();
  }

  x(time) { return this.left + (time - this.from) / (this.to - this.from) * this.width; }
  timeAt(x) { return this.from + (x - this.left) / this.width * (this.to - this.from); }
  seconds(time) { return this.start + time * this.unit; }

  static levelPitch(depth) { return clamp(Math.floor(400 / depth), 3, 17); }

  levelsInView({levels}) {
    return levels.slice(0, 1 + Math.max(0, levels.findLastIndex(level => level.begins[level.after(this.from)] < this.to)));
  }

  layOut() {
    let y = Timeline.AXIS;
    this.strips = [];
    const add = (row, level, height, gap) => {
      this.strips.push({row, level, top: y, height, bottom: y += height + gap});
    };
    for (const row of this.rows) {
      const isOpen = this.opened.has(row), levels = isOpen ? this.levelsInView(row) : [];
      const pitch = Timeline.levelPitch(levels.length);
      row.top = y;
      row.height = Math.max(this.pitch - this.gap, isOpen ? 14 : 0);
      add(row, row.innermost, row.height, isOpen ? 3 : this.gap);
      for (const level of levels)
        if (level !== row.innermost) add(row, level, pitch - 1, 1);
      if (isOpen) y += 6;
    }
    this.plots = this.curves.filter(curve => this.shownCurves.has(curve)).map(
      curve => ({curve, top: y, bottom: y += Curve.HEIGHT}));
    this.bottom = y;
    this.paintedView = null;
  }

  setOpen(row, isOpen) {
    this.opened[isOpen && row.depth > 1 ? "add" : "delete"](row);
    this.layOut();
    const tallest = [...this.opened].reduce((sum, {depth}) => sum + depth * Timeline.levelPitch(depth), 0);
    if (tallest > Timeline.TALLEST) this.setOpen([...this.opened][0], false);
  }

  stripAt(y) { return this.strips.find(({top, bottom}) => top <= y && y < bottom); }

  draw() {
    const pen = prepareCanvas(this.canvas, this.bottom + Timeline.OVERVIEW + 6);
    const widest = Math.max(0, ...this.rows.map(row => pen.measureText(this.labelOf(row)).width));
    this.left = Math.ceil(clamp(widest, 52, this.canvas.clientWidth / 5)) + 10;
    this.width = Math.max(1, this.canvas.clientWidth - this.left - 1);
    this.drawAxis(pen);
    this.drawLabels(pen);
    this.drawOverview(pen);
    this.drawStrips(pen);
    for (const {curve, top} of this.plots) curve.draw(pen, this, top);

    pen.beginPath();
    pen.rect(this.left, Timeline.AXIS - 2, this.width, this.bottom - Timeline.AXIS + 2);
    pen.clip();
    for (const strip of this.strips) if (strip.height >= 4) decorateStrip(pen, this, strip);
    if (this.focus) this.drawFocus(pen);
    if (this.showsWaits) this.drawWaits(pen);
    if (this.selection) {
      pen.fillStyle = "#1c253048";
      pen.fillRect(this.selection[0], 0, this.selection[1] - this.selection[0], this.bottom);
    }
  }

  drawStrips(pen) {
    const view = `${this.from} ${this.to} ${this.width} ${devicePixelRatio}`;
    if (this.paintedView !== view) {
      this.seen = new Shares();
      for (const strip of this.strips)
        strip.image = paintLevels([strip.level], this.from, this.to, this.width, strip.height, this.seen);
    }
    this.paintedView = view;
    for (const {image, top} of this.strips) this.place(pen, image, top);
  }

  place(pen, image, y) {
    pen.putImageData(image, Math.round(this.left * devicePixelRatio), Math.round(y * devicePixelRatio));
  }

  // With just enough digits to tell apart times that are `step` seconds from each other.
  clockText(seconds, step) {
    const [size, name] = timeUnit(this.seconds(this.to));
    const decimals = clamp(Math.ceil(-Math.log10(step / size) - 1e-9), 0, 12);
    return `${(seconds / size).toFixed(decimals)} ${name}`;
  }

  // The same for a time of the axis, to a pixel.
  timeText(time) { return this.clockText(this.seconds(time), (this.to - this.from) * this.unit / this.width); }

  drawAxis(pen) {
    const least = (this.to - this.from) * this.unit * 100 / this.width;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find(factor => factor * power >= least);
    const first = Math.ceil(this.seconds(this.from) / step);
    for (let n = 0; n <= this.width / 100; n++) {
      const seconds = (first + n) * step, text = this.clockText(seconds, step);
      const x = Math.round(this.x((seconds - this.start) / this.unit));
      pen.fillStyle = "#c3cad2";
      pen.fillRect(x, 4, 1, Timeline.AXIS - 6);
      pen.fillStyle = FAINT;
      if (x + 4 + pen.measureText(text).width < this.left + this.width) pen.fillText(text, x + 4, 10);
    }
  }

  labelOf(row) { return (row.depth < 2 ? "" : this.opened.has(row) ? "\u25be " : "\u25b8 ") + row.label; }

  // Rows that are thinner than a line of text leave some labels out, but not those of open rows.
  drawLabels(pen) {
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(14 / this.pitch)));
    const isChoice = this.lanes.at(-1)?.last_process > this.lanes[0]?.process;
    const isChosen = row => isChoice && row.process <= this.chosenProcess && this.chosenProcess <= row.last_process;
    const openTops = [...this.opened].map(row => row.top + row.height / 2);
    this.rows.forEach((row, index) => {
      const y = row.top + row.height / 2;
      if (!this.opened.has(row) && (index % every > 0 || openTops.some(top => Math.abs(top - y) < 12))) return;
      pen.fillStyle = isChosen(row) ? "#1f66c1" : INK;
      pen.fillText(fitted(pen, this.labelOf(row), this.left - 8), 0, y);
    });
    pen.fillStyle = "#1f66c1";
    for (const row of this.rows.filter(isChosen)) pen.fillRect(this.left - 4, row.top, 2, row.height);
  }

  drawOverview(pen) {
    const y = this.bottom + 4, height = Timeline.OVERVIEW, size = this.width * devicePixelRatio;
    if (this.overviewSize !== size)
      this.overview = paintLevels(this.lanes.map(lane => lane.innermost), 0, this.length, this.width, height);
    this.overviewSize = size;
    this.place(pen, this.overview, y);
    pen.fillStyle = FAINT;
    pen.fillText(report.times_chosen ? "whole part" : "whole run", 0, y + height / 2);
    if (this.to - this.from >= this.length) return;
    const [from, to] = [this.from, this.to].map(time => this.left + time / this.length * this.width);
    pen.strokeStyle = INK;
    pen.lineWidth = 2;
    pen.strokeRect(from, y - 1, Math.max(1, to - from), height + 2);
  }

  // The strip that has the call in focus as an item of its own, if any has.
  stripOfFocus() {
    const {row, begin, end, code} = this.focus;
    return this.strips.findLast(({row: own, level}) => {
      const position = own === row ? level.at(begin) : undefined;
      return level.begins[position] === begin && level.ends[position] === end && row.codes[level.items[position]] === code;
    });
  }

  // What a table has led to: a moment of a curve, a wait, or a call. One that was averaged is drawn
  // over its mixture.
  drawFocus(pen) {
    const {row, curve, begin, end, code} = this.focus;
    const from = Math.max(0, this.x(begin)), to = Math.min(this.left + this.width + 4, this.x(end));
    const plot = this.plots.find(plot => plot.curve === curve), strip = row && this.stripOfFocus();
    const {top, height} = plot ? {top: plot.top + 13, height: Curve.HEIGHT - 15} : strip ?? row ?? {};
    if (top === undefined || to < from) return;
    if (code !== undefined && !strip) {
      pen.fillStyle = colours[code];
      pen.fillRect(from, top, to - from, height);
      if (height >= 12) drawName(pen, code, Math.max(this.left, from), to, top + height / 2 + 0.5);
    }
    pen.strokeStyle = INK;
    pen.lineWidth = 2;
    pen.strokeRect(from - 1, top - 1, to - from + 2, height + 2);
  }

  // A line under the wait, and an arrow from the rank whose arrival ended it. Longest come first.
  drawWaits(pen) {
    const visible = this.waits.filter(wait => wait.end > this.from && wait.begin < this.to &&
      this.x(wait.end) - this.x(wait.begin) >= Timeline.SHORTEST_ARROW);
    const head = clamp((this.pitch - this.gap) / 5, 1.5, 3.5);
    pen.fillStyle = INK;
    for (const {waiter, culprit, ...wait} of visible.slice(0, Timeline.MOST_ARROWS)) {
      const begin = Math.max(this.left, this.x(wait.begin));
      const end = Math.round(Math.min(this.left + this.width + 10, this.x(wait.end)));
      const from = culprit.top + culprit.height / 2, to = waiter.top + waiter.height / 2;
      if (waiter.height >= 7) pen.fillRect(begin, waiter.top + waiter.height - 2, end - begin, 2);
      if (from === to || culprit.top === undefined) continue;
      const back = to + Math.sign(from - to) * 2 * head;
      pen.fillRect(end, Math.min(from, to), 1, Math.abs(to - from));
      pen.beginPath();
      pen.arc(end + 0.5, from, head * 0.8, 0, 2 * Math.PI);
      pen.moveTo(end + 0.5, to);
      pen.lineTo(end + 0.5 - head, back);
      pen.lineTo(end + 0.5 + head, back);
      pen.fill();
    }
  }
}
