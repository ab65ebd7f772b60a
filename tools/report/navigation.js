// Moves the timeline's view. The address keeps it, as #FROM,TO in seconds, so that it can be shared
// and the browser's history can undo it.

class Navigation {
  static NARROWEST = 16;

  constructor(timeline) {
    this.timeline = timeline;
    this.followPointer();
    this.followButtonsAndKeys();
    addEventListener("resize", () => this.redraw());
    addEventListener("hashchange", () => {
      if (!history.state) history.replaceState({canUndo: true}, "");
      this.recall();
    });
    history.scrollRestoration = "manual";
    history.replaceState(history.state ?? {canUndo: false}, "");
    this.recall();
    // Opening a row may give the page a scroll bar.
    new ResizeObserver(() => timeline.canvas.clientWidth !== timeline.left + timeline.width + 1 && this.redraw()).observe(timeline.canvas);
  }

  draw() {
    this.scheduled = false;
    this.timeline.draw();
    showCaptions(this.timeline);
  }

  redraw() {
    if (!this.scheduled) requestAnimationFrame(() => this.draw());
    this.scheduled = true;
  }

  setView(from, to) {
    const {timeline} = this, span = Math.min(timeline.length, Math.max(Navigation.NARROWEST, to - from));
    timeline.from = clamp((from + to - span) / 2, 0, timeline.length - span);
    timeline.to = timeline.from + span;
    if (!this.drag?.inOverview) timeline.layOut(); // or the strip would move from under the pointer
    clearTimeout(this.gliding);
    this.gliding = null;
    this.redraw();
  }

  remember() {
    const {timeline} = this;
    const seconds = [timeline.from, timeline.to].map(time => Number(timeline.seconds(time).toPrecision(14)));
    const hash = timeline.to - timeline.from < timeline.length ? `#${seconds}` : "";
    if (hash !== location.hash) history.pushState({canUndo: true}, "", hash || "#");
    this.gliding = null;
  }

  recall() {
    const {start, unit, length} = this.timeline;
    const [from, to] = location.hash.slice(1).split(/,|%2C/i).map(seconds => (seconds.replaceAll("%20", "") - start) / unit);
    this.setView(...Number.isFinite(to - from) && from < to ? [from, to] : [0, length]);
  }

  // The many small moves of one gesture glide, and are one step of the history.
  show(from, to, glides = false) {
    if (this.gliding && !glides) this.remember();
    this.setView(from, to);
    if (glides) this.gliding = setTimeout(() => this.remember(), 400);
    else this.remember();
  }

  showAll() { this.show(0, this.timeline.length); }

  undo() {
    if (this.gliding) this.recall();
    else if (history.state?.canUndo) history.back();
    else if (location.hash) {
      history.replaceState(history.state, "", "#");
      this.recall();
    }
  }

  zoom(factor, glides, centre = (this.timeline.from + this.timeline.to) / 2) {
    this.show(centre - (centre - this.timeline.from) * factor, centre + (this.timeline.to - centre) * factor, glides);
  }

  pan(screens, glides) {
    const {from, to} = this.timeline, distance = screens * (to - from);
    this.show(from + distance, to + distance, glides);
  }

  // To a call or wait that has a `lane` or a `span_lane`, or to a moment of a `curve`.
  jump(target, title) {
    const {timeline} = this, {begin, end} = target, curve = timeline.curves[target.curve];
    const row = timeline.lanes[target.lane] ?? timeline.spanLanes.find(({after}) => after === target.span_lane);
    if (this.openedByJump) timeline.setOpen(this.openedByJump, false);
    this.openedByJump = row && !timeline.opened.has(row) ? row : null;
    if (row) timeline.setOpen(row, true);
    if (curve) timeline.shownCurves.add(curve);
    const margin = curve ? timeline.length / 20 : (end - begin) / 2;
    this.show(begin - margin, end + margin);
    timeline.focus = {...target, row, curve};
    const lasted = row ? `: ${humanSeconds((end - begin) * timeline.unit)} on ${row.label}` : "";
    timeline.focus.text = `${title}${lasted}, at ${timeline.timeText(begin)}`;
    this.draw();
    const top = timeline.canvas.getBoundingClientRect().top + scrollY;
    const y = top + (row ?? timeline.plots.find(plot => plot.curve === curve)).top;
    scrollTo(scrollX, Math.max(top - 50, y - innerHeight / 2));
  }

  followDrag({offsetX}) {
    const {timeline, drag} = this;
    if (drag.inOverview) {
      const centre = (offsetX - timeline.left) / timeline.width * timeline.length;
      this.pan((centre - (timeline.from + timeline.to) / 2) / (timeline.to - timeline.from), true);
    } else if (drag.pans) {
      this.pan((drag.x - offsetX) / timeline.width, true);
      drag.x = offsetX;
    } else {
      timeline.selection = [Math.min(drag.x, offsetX), Math.max(drag.x, offsetX)];
      this.redraw();
    }
  }

  endDrag(event) {
    const {timeline, drag} = this, [from, to] = timeline.selection ?? [0, 0];
    this.drag = timeline.selection = null;
    if (drag?.inOverview) timeline.layOut();
    const row = drag && timeline.stripAt(drag.y)?.row;
    if (event.type === "pointerup" && to - from > 3) {
      this.show(...[from, to].map(x => clamp(timeline.timeAt(x), timeline.from, timeline.to)));
    } else if (event.type === "pointerup" && row && !drag.pans && drag.x < timeline.left) {
      timeline.setOpen(row, !timeline.opened.has(row));
      chooseRank(row.process);
    }
    this.redraw();
  }

  followPointer() {
    const {timeline} = this, {canvas} = timeline;
    canvas.addEventListener("pointerdown", event => {
      if (event.button !== 0) return;
      canvas.setPointerCapture(event.pointerId);
      this.drag = {x: event.offsetX, y: event.offsetY, pans: event.shiftKey, inOverview: event.offsetY > timeline.bottom};
      this.followDrag(event);
    });
    canvas.addEventListener("pointermove", event => {
      canvas.classList.toggle("over-name", event.offsetX < timeline.left && Boolean(timeline.stripAt(event.offsetY)));
      if (this.drag) this.followDrag(event);
    });
    canvas.addEventListener("pointerup", event => this.endDrag(event));
    canvas.addEventListener("pointercancel", event => this.endDrag(event));
    canvas.addEventListener("dblclick", event => event.offsetX >= timeline.left && this.showAll());

    // A plain turn of the wheel is left to scroll the page. Pinching comes with ctrlKey set.
    canvas.addEventListener("wheel", event => {
      if (event.ctrlKey || event.metaKey)
        this.zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), true, timeline.timeAt(event.offsetX));
      else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
        this.pan((event.deltaX || event.deltaY) / timeline.width, true);
      else
        return;
      event.preventDefault();
    }, {passive: false});
  }

  followButtonsAndKeys() {
    const {timeline} = this, actions = [
      ["zoom-in", ["+", "="], held => this.zoom(0.5, held)], ["zoom-out", ["-"], held => this.zoom(2, held)],
      ["pan-left", ["ArrowLeft"], held => this.pan(-0.25, held)], ["pan-right", ["ArrowRight"], held => this.pan(0.25, held)],
      ["zoom-back", ["Escape"], held => held || this.undo()], ["zoom-all", ["0"], () => this.showAll()]];
    for (const [button, keys, act] of actions) {
      byId(button).addEventListener("click", () => act(false));
      addEventListener("keydown", event => {
        if (keys.includes(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey && event.target.type !== "search")
          act(event.repeat);
      });
    }
    const toggle = (id, change) => byId(id).addEventListener("click", ({target}) => {
      const pressed = target.getAttribute("aria-pressed") !== "true";
      target.setAttribute("aria-pressed", pressed);
      change(pressed);
      timeline.layOut();
      this.redraw();
    });
    toggle("show-waits", pressed => { timeline.showsWaits = pressed; });
    toggle("show-curves", pressed => { timeline.shownCurves = new Set(pressed ? timeline.curves : timeline.firstCurves); });
  }
}
