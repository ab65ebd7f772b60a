// A counter over time, from the bytes that curves.h describes. A value holds until the next.

class Series {
  constructor() { Object.assign(this, {begins: [], ends: [], lows: [], highs: []}); }

  push(begin, end, low, high) {
    this.begins.push(begin);
    this.ends.push(end);
    this.lows.push(low);
    this.highs.push(high);
  }

  // The least and the most between two times, or null.
  range(from, to) {
    if (from > this.ends.at(-1)) return null;
    let low = Infinity, high = -Infinity;
    for (let i = Math.max(0, countUpTo(this.begins, from) - 1); this.begins[i] <= to; i++) {
      low = Math.min(low, this.lows[i]);
      high = Math.max(high, this.highs[i]);
    }
    return low <= high ? {low, high} : null;
  }

  get onlyGrows() { return this.lows.every((low, i) => i === 0 || low >= this.highs[i - 1]) && this.highs.at(-1) > this.lows[0]; }

  // The slope from each point's end to the next, where a unit of time is so many seconds.
  slopes(seconds) {
    const slopes = new Series();
    let time = this.begins[0], value = this.lows[0];
    const reach = (nextTime, nextValue) => {
      if (nextTime === time) return;
      const slope = (nextValue - value) / ((nextTime - time) * seconds);
      slopes.push(time, nextTime, slope, slope);
      [time, value] = [nextTime, nextValue];
    };
    this.begins.forEach((begin, i) => {
      if (this.lows[i] === this.highs[i]) reach(begin, this.lows[i]);
      reach(this.ends[i], this.highs[i]);
    });
    return slopes;
  }
}

class Curve {
  static HEIGHT = 46;

  constructor({points, ...description}, unitSeconds, hasNamesakes) {
    Object.assign(this, description, {values: new Series()});
    const bytes = new Bytes(points);
    for (let time = 0; !bytes.done;) {
      const head = bytes.number(), isRange = head % 2, begin = time + (head - isRange) / 2;
      time = begin + bytes.number();
      const low = bytes.real();
      this.values.push(begin, time, low, isRange ? bytes.real() : low);
    }
    // A total would be a ramp. Some tracers also call what goes up and down a total.
    this.isRate = this.is_total && this.values.onlyGrows;
    this.drawn = this.isRate ? this.values.slopes(unitSeconds) : this.values;
    const unit = [hasUnit(this.unit) && this.unit, this.isRate && "a second"].filter(Boolean).join(" ");
    this.label = this.name + (unit && ` (${unit})`) + (hasNamesakes ? `, ${this.place ?? rankName(this.rank)}` : "");
  }

  draw(pen, view, top) {
    const head = 14, height = Curve.HEIGHT - head - 3, bottom = top + head + height;
    const scale = this.drawn.range(view.from, view.to), size = scale && scale.high / 2 - scale.low / 2;
    const y = value => bottom - 1.5 - (size > 0 ? (value / 2 - scale.low / 2) / size : 0.5) * (height - 1.5);
    pen.fillStyle = "#f7f9fb";
    pen.fillRect(view.left, top + head, view.width, height);
    for (let x = view.left; scale && x < view.left + view.width; x++) {
      const range = this.drawn.range(view.timeAt(x), Math.min(view.to, view.timeAt(x + 1)));
      if (!range) continue;
      pen.fillStyle = "#d3e3f3";
      pen.fillRect(x, y(range.low), 1, bottom - y(range.low));
      pen.fillStyle = "#2f6fb3";
      pen.fillRect(x, y(range.high), 1, y(range.low) - y(range.high) + 1.5);
    }
    pen.fillStyle = INK;
    pen.fillText(fitted(pen, this.label, view.width), view.left, top + head / 2 + 1);
    if (!scale) return;
    pen.fillStyle = FAINT;
    pen.textAlign = "right";
    const marks = size > 0 ? [[scale.high, top + head + 5], [scale.low, bottom - 5]] : [[scale.low, y(scale.low)]];
    for (const [value, at] of marks) pen.fillText(humanValue(value), view.left - 6, at, view.left - 6);
    pen.textAlign = "left";
  }

  describe(from, to) {
    const text = (series, after = "") => {
      const range = series.range(from, to);
      return range && (range.low < range.high ? `${exactValue(range.low)} to ` : "") + exactValue(range.high, this.unit) + after;
    };
    return (this.isRate ? [text(this.drawn, " a second"), text(this.values, " in all")] : [text(this.values) ?? "no sample"]).filter(Boolean);
  }
}

// Those that change often and by much. Of a family, such as one sensor of several devices, the one
// that changes most comes before any second of another.
function mostTelling(curves, count) {
  const rated = curves.map(curve => {
    const {low, high} = curve.drawn.range(0, Infinity) ?? {low: 0, high: 0}, change = high / 2 - low / 2;
    const weight = change && change / Math.max(-low, high) * Math.log(Math.min(100, 1 + curve.drawn.lows.length));
    return {curve, change, weight, family: curve.name.replace(/\d+/g, "")};
  }).sort((a, b) => b.change - a.change);
  rated.forEach((own, i) => { own.place = rated.slice(0, i).filter(({family}) => family === own.family).length; });
  return rated.filter(({weight}) => weight > 0).sort((a, b) => a.place - b.place || b.weight - a.weight).slice(0, count).map(({curve}) => curve);
}
