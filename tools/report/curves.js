// A counter over time, from the bytes that curves.h describes. A value holds until the next.

class Curve {
  static HEIGHT = 46;

  constructor({points, ...description}) {
    Object.assign(this, description, {begins: [], ends: [], lows: [], highs: []});
    const bytes = new Bytes(points);
    for (let time = 0; !bytes.done;) {
      const head = bytes.number(), isRange = head % 2;
      this.begins.push(time += (head - isRange) / 2);
      this.ends.push(time += bytes.number());
      this.lows.push(bytes.real());
      this.highs.push(isRange ? bytes.real() : this.lows.at(-1));
    }
  }

  get varies() { return this.highs.some(high => high !== this.lows[0]); }
  text(value) { return humanValue(value, this.unit); }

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

  draw(pen, view, top) {
    const head = 14, height = Curve.HEIGHT - head - 3, bottom = top + head + height;
    const scale = this.range(view.from, view.to), size = scale && scale.high / 2 - scale.low / 2;
    const y = value => bottom - 1.5 - (size > 0 ? (value / 2 - scale.low / 2) / size : 0.5) * (height - 1.5);
    pen.fillStyle = "#f7f9fb";
    pen.fillRect(view.left, top + head, view.width, height);
    for (let x = view.left; scale && x < view.left + view.width; x++) {
      const range = this.range(view.timeAt(x), Math.min(view.to, view.timeAt(x + 1)));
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
    for (const [value, at] of marks) pen.fillText(humanValue(value, ""), view.left - 6, at, view.left - 6);
    pen.textAlign = "left";
  }

  describe(from, to) {
    const range = this.range(from, to), exact = value => `${Number(value.toPrecision(10)).toLocaleString("en-US", {maximumSignificantDigits: 10})}`;
    if (!range) return ["no sample"];
    const unit = this.unit ? ` ${this.unit}` : "";
    return [range.low === range.high ? exact(range.low) + unit : `${exact(range.low)} to ${exact(range.high)}${unit}`];
  }
}
