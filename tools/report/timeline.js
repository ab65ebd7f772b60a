// Draws the timeline. Where a pixel covers several regions, it is divided in their proportions.

class Timeline {
  static AXIS = 22;
  static OVERVIEW = 18;
  static SHORTEST_ARROW = 14;
  static MOST_ARROWS = 150;

  constructor(canvas, {lanes, length, unit_seconds, waits}) {
    Object.assign(this, {canvas, length, unit: unit_seconds, from: 0, to: length, showsWaits: true});
    this.lanes = lanes.map(lane => new Lane(lane));
    this.waits = [];
    for (let i = 0; i < waits.length; i += 5) {
      const [kind, waiter, culprit, begin, duration] = waits.slice(i, i + 5);
      this.waits.push({kind, waiter, culprit, begin, end: begin + duration});
    }
    this.pitch = clamp(Math.floor(520 / lanes.length), 2, lanes.length > 4 ? 28 : 46);
    this.gap = this.pitch >= 20 ? 4 : this.pitch >= 8 ? 1 : 0;
    this.bottom = this.top(lanes.length);
    this.rgb = colours.map(channels);
    // From the bottom of a lane up: MPI, then the program, then nothing.
    const isMpi = category => category === OTHER_MPI || report.regions[category - FIRST_REGION]?.mpi;
    const level = category => category <= OUTSIDE ? 3 - category : isMpi(category) ? 0 : 1;
    this.stacking = [...colours.keys()].sort((a, b) => level(a) - level(b));
  }

  top(lane) { return Timeline.AXIS + lane * this.pitch; }
  x(time) { return this.left + (time - this.from) / (this.to - this.from) * this.width; }
  timeAt(x) { return this.from + (x - this.left) / this.width * (this.to - this.from); }

  draw() {
    const pen = prepareCanvas(this.canvas, this.bottom + Timeline.OVERVIEW + 6);
    const widest = Math.max(...this.lanes.map(lane => pen.measureText(lane.label).width));
    this.left = Math.ceil(clamp(widest, 48, this.canvas.clientWidth / 5)) + 10;
    this.width = Math.max(1, this.canvas.clientWidth - this.left - 1);
    this.drawAxis(pen);
    this.drawLabels(pen);
    this.drawOverview(pen);
    this.drawLanes(pen);

    pen.beginPath();
    pen.rect(this.left, Timeline.AXIS, this.width, this.bottom - Timeline.AXIS);
    pen.clip();
    if (this.pitch >= 14) this.lanes.forEach((lane, index) => this.drawNames(pen, lane, index));
    if (this.showsWaits) this.drawWaits(pen);
    if (this.selection) {
      pen.fillStyle = "#1c253048";
      pen.fillRect(this.selection[0], 0, this.selection[1] - this.selection[0], this.bottom);
    }
  }

  drawLanes(pen) {
    const view = `${this.from} ${this.to} ${this.width} ${devicePixelRatio}`;
    if (this.paintedView !== view)
      this.images = this.lanes.map(lane => this.paint([lane], this.from, this.to, this.pitch - this.gap));
    this.paintedView = view;
    this.images.forEach((image, index) => this.place(pen, image, this.top(index)));
  }

  place(pen, image, y) {
    pen.putImageData(image, Math.round(this.left * devicePixelRatio), Math.round(y * devicePixelRatio));
  }

  // An image of the mean of some lanes.
  paint(lanes, from, to, cssHeight) {
    const scaled = size => Math.max(1, Math.ceil(size * devicePixelRatio));
    const image = new ImageData(scaled(this.width), scaled(cssHeight));
    const {width, height, data} = image, span = (to - from) / width;
    const heights = new Float64Array(CATEGORIES), column = new Float64Array(3 * height);
    for (let x = 0; x < width; x++) {
      heights.fill(0);
      for (const lane of lanes)
        lane.addShares(from + x * span, from + (x + 1) * span, height / lanes.length, heights);
      this.stack(heights, column);
      for (let y = 0; y < height; y++) {
        const at = 4 * ((height - 1 - y) * width + x);
        for (let channel = 0; channel < 3; channel++) data[at + channel] = column[3 * y + channel];
        data[at + 3] = 255;
      }
    }
    return image;
  }

  // A pixel that two categories share gets a blend, so that thin lanes still show proportions.
  stack(heights, column) {
    column.fill(0);
    let low = 0;
    for (const category of this.stacking) {
      if (heights[category] === 0) continue;
      const high = Math.min(low + heights[category], column.length / 3), rgb = this.rgb[category];
      for (let y = Math.floor(low); y < high; y++) {
        const cover = Math.min(high, y + 1) - Math.max(low, y);
        for (let channel = 0; channel < 3; channel++) column[3 * y + channel] += cover * rgb[channel];
      }
      low = high;
    }
  }

  // With just enough digits to tell apart times that are `step` seconds from each other.
  clockText(seconds, step) {
    const [size, name] = timeUnit(this.to * this.unit);
    const decimals = clamp(Math.ceil(-Math.log10(step / size) - 1e-9), 0, 12);
    return `${(seconds / size).toFixed(decimals)} ${name}`;
  }

  drawAxis(pen) {
    const least = (this.to - this.from) * this.unit * 100 / this.width;
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * [1, 2, 5, 10].find(factor => factor * power >= least);
    for (let n = Math.ceil(this.from * this.unit / step); n * step <= this.to * this.unit; n++) {
      const x = Math.round(this.x(n * step / this.unit)), text = this.clockText(n * step, step);
      pen.fillStyle = "#c3cad2";
      pen.fillRect(x, 4, 1, Timeline.AXIS - 6);
      pen.fillStyle = FAINT;
      if (x + 4 + pen.measureText(text).width < this.left + this.width) pen.fillText(text, x + 4, 10);
    }
  }

  drawLabels(pen) {
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(14 / this.pitch)));
    pen.fillStyle = INK;
    for (let index = 0; index < this.lanes.length; index += every)
      pen.fillText(fitted(pen, this.lanes[index].label, this.left - 8), 0,
                   this.top(index) + (this.pitch - this.gap) / 2);
  }

  drawOverview(pen) {
    const y = this.bottom + 4, height = Timeline.OVERVIEW, size = this.width * devicePixelRatio;
    if (this.overviewSize !== size) this.overview = this.paint(this.lanes, 0, this.length, height);
    this.overviewSize = size;
    this.place(pen, this.overview, y);
    pen.fillStyle = FAINT;
    pen.fillText("whole run", 0, y + height / 2);
    if (this.to - this.from >= this.length) return;
    const [from, to] = [this.from, this.to].map(time => this.left + time / this.length * this.width);
    pen.strokeStyle = INK;
    pen.lineWidth = 2;
    pen.strokeRect(from, y - 1, Math.max(1, to - from), height + 2);
  }

  drawNames(pen, lane, index) {
    const PROBE = 30, y = this.top(index) + (this.pitch - this.gap) / 2;
    for (let x = this.left, named = -1; x < this.left + this.width; x += PROBE) {
      const step = lane.stepAt(this.timeAt(x)), code = lane.codes[step];
      if (step === named || code < FIRST_REGION) continue;
      named = step;
      const from = Math.max(this.left, this.x(lane.edges[step]));
      const to = Math.min(this.left + this.width, this.x(lane.edges[step + 1]));
      pen.fillStyle = inkOn(this.rgb[categoryOf(code)]);
      pen.fillText(fitted(pen, nameOf(code), to - from - 8), from + 4, y);
    }
  }

  // A line under the wait, and an arrow from the rank whose arrival ended it. Longest come first.
  drawWaits(pen) {
    const visible = this.waits.filter(wait => wait.end > this.from && wait.begin < this.to &&
      this.x(wait.end) - this.x(wait.begin) >= Timeline.SHORTEST_ARROW);
    const height = this.pitch - this.gap, head = clamp(height / 5, 1.5, 3.5);
    pen.fillStyle = INK;
    for (const wait of visible.slice(0, Timeline.MOST_ARROWS)) {
      const begin = Math.max(this.left, this.x(wait.begin));
      const end = Math.round(Math.min(this.left + this.width + 10, this.x(wait.end)));
      const from = this.top(wait.culprit) + height / 2, to = this.top(wait.waiter) + height / 2;
      if (height >= 7) pen.fillRect(begin, this.top(wait.waiter) + height - 2, end - begin, 2);
      if (from === to) continue;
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

  describe(x, y) {
    const index = Math.floor((y - Timeline.AXIS) / this.pitch), lane = this.lanes[index];
    if (!lane || x < this.left || this.selection) return [];
    const time = this.timeAt(x), next = this.timeAt(x + 1), step = lane.stepAt(time);
    const lines = [`${lane.label} at ${this.clockText(time * this.unit, (next - time) * this.unit)}`];
    const line = (code, text) => [swatch(colours[categoryOf(code)]), `${nameOf(code)}: ${text}`];
    if (lane.codes[step] !== MIXED && lane.edges[step + 1] - lane.edges[step] >= next - time) {
      lines.push(line(lane.codes[step], humanSeconds((lane.edges[step + 1] - lane.edges[step]) * this.unit)));
    } else {
      const shares = new Float64Array(CATEGORIES);
      lane.addShares(time, next, 1, shares);
      const found = [...shares.keys()].filter(category => shares[category] >= 0.001);
      found.sort((a, b) => shares[b] - shares[a]);
      lines.push(...found.map(category => line(category, percent(shares[category], 1))));
      if (lane.codes[step] === MIXED)
        lines.push(`averaged over ${humanSeconds(Math.max(next - time, lane.edges[step + 1] - lane.edges[step]) * this.unit)}`);
    }
    const wait = this.waits.find(wait => wait.waiter === index && wait.begin <= time && time < wait.end);
    if (wait)
      lines.push(`waited ${humanSeconds((wait.end - wait.begin) * this.unit)} for ` +
                 `${this.lanes[wait.culprit].label} to ${["send", "receive", "arrive"][wait.kind]}`);
    return lines;
  }
}
