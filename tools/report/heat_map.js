// The traffic from each rank, or block of ranks, to each other.

class HeatMap {
  static RAMP = ["#e3eef8", "#9cc6e6", "#4a90c9", "#225a9c", "#132c57"].map(channels);

  constructor(canvas, {labels, routes, ranks_in_block}) {
    Object.assign(this, {canvas, labels, block: ranks_in_block, measure: "bytes", noun: ranks_in_block > 1 ? "ranks" : "rank"});
    this.routes = new Map();
    for (let i = 0; i < routes.length; i += 4) {
      const [from, to, messages, bytes] = routes.slice(i, i + 4);
      this.routes.set(from * labels.length + to, {from, to, messages, bytes});
    }
  }

  static shade(level) {
    const at = level * (HeatMap.RAMP.length - 1), low = Math.min(Math.floor(at), HeatMap.RAMP.length - 2);
    return blend(HeatMap.RAMP[low], HeatMap.RAMP[low + 1], at - low);
  }

  // Linear from zero, unless the values span so much that this would hide the small ones.
  chooseScale() {
    const values = [...this.routes.values()].map(route => route[this.measure]).filter(value => value > 0);
    const most = values.reduce((a, b) => Math.max(a, b), 1), least = values.reduce((a, b) => Math.min(a, b), most);
    if (most < 100 * least) return {least: 0, most, note: "", level: value => value / most};
    return {least, most, note: "logarithmic",
            level: value => Math.log(Math.max(1, value / least)) / Math.log(most / least)};
  }

  draw() {
    const count = this.labels.length, SCALE = 32;
    this.left = 22 + 6.5 * Math.max(...this.labels.map(label => label.split("-")[0].length));
    this.top = 30;
    this.side = clamp(this.canvas.clientWidth - this.left - 4, 1, 268);
    this.left += (this.canvas.clientWidth - this.left - this.side) / 2;
    this.cell = this.side / count;
    const pen = prepareCanvas(this.canvas, this.top + this.side + SCALE);
    const scale = this.chooseScale(), text = this.measure === "bytes" ? humanBytes : humanCount;
    const edge = (start, index) => Math.round((start + index * this.cell) * devicePixelRatio) / devicePixelRatio;
    const gap = this.cell >= 12 ? 1 : 0;

    pen.fillStyle = "#f7f9fb";
    pen.fillRect(this.left, this.top, this.side, this.side);
    pen.textAlign = "center";
    for (const route of this.routes.values()) {
      const rgb = HeatMap.shade(scale.level(route[this.measure])), value = text(route[this.measure]);
      const x = edge(this.left, route.to), y = edge(this.top, route.from);
      pen.fillStyle = `rgb(${rgb})`;
      pen.fillRect(x, y, edge(this.left, route.to + 1) - x - gap, edge(this.top, route.from + 1) - y - gap);
      pen.fillStyle = inkOn(rgb);
      if (this.cell >= 56) pen.fillText(value, x + this.cell / 2, y + this.cell / 2, this.cell - 6);
    }
    if (this.chosen !== undefined) {
      pen.strokeStyle = INK;
      pen.strokeRect(this.left, this.top + this.chosen * this.cell, this.side, this.cell);
      pen.strokeRect(this.left + this.chosen * this.cell, this.top, this.cell, this.side);
    }
    this.drawAxes(pen);
    this.drawScale(pen, scale, text);
  }

  drawAxes(pen) {
    const firsts = this.labels.map(label => label.split("-")[0]);
    const widest = Math.max(...firsts.map(label => pen.measureText(label).width));
    const every = 2 ** Math.max(0, Math.ceil(Math.log2((widest + 10) / this.cell)));
    pen.fillStyle = INK;
    for (let i = 0; i < firsts.length; i += every) {
      pen.textAlign = "center";
      pen.fillText(firsts[i], this.left + (i + 0.5) * this.cell, this.top - 8);
      pen.textAlign = "right";
      pen.fillText(firsts[i], this.left - 5, this.top + (i + 0.5) * this.cell);
    }
    pen.fillStyle = FAINT;
    pen.textAlign = "center";
    pen.fillText("receiver", this.left + this.side / 2, 7);
    pen.save();
    pen.translate(this.left - widest - 15, this.top + this.side / 2);
    pen.rotate(-Math.PI / 2);
    pen.fillText("sender", 0, 0);
    pen.restore();
  }

  drawScale(pen, scale, text) {
    const y = this.top + this.side + 8;
    const ramp = pen.createLinearGradient(this.left, 0, this.left + this.side, 0);
    HeatMap.RAMP.forEach((rgb, i) => ramp.addColorStop(i / (HeatMap.RAMP.length - 1), `rgb(${rgb})`));
    pen.fillStyle = ramp;
    pen.fillRect(this.left, y, this.side, 7);
    pen.fillStyle = FAINT;
    [["left", text(scale.least)], ["center", scale.note], ["right", text(scale.most)]].forEach(([align, label], i) => {
      pen.textAlign = align;
      pen.fillText(label, this.left + i * this.side / 2, y + 17);
    });
  }

  senderAt(y) { return Math.floor((y - this.top) / this.cell); }

  // What a rank, or block, has sent to and received from each that it talks to.
  partnersOf(own) {
    const none = {messages: 0, bytes: 0}, route = (from, to) => this.routes.get(from * this.labels.length + to) ?? none;
    return this.labels.map((label, other) => ({label, other, sent: route(own, other), received: route(other, own)}))
      .filter(({sent, received}) => sent.messages + received.messages > 0);
  }

  describe(x, y) {
    const from = this.senderAt(y), to = Math.floor((x - this.left) / this.cell);
    if (!this.labels[from] || !this.labels[to]) return [];
    const route = this.routes.get(from * this.labels.length + to);
    return [`${this.noun} ${this.labels[from]} to ${this.noun} ${this.labels[to]}`,
            route ? `${humanBytes(route.bytes)} in ${counted(route.messages, "message")}` : "no messages"];
  }
}
