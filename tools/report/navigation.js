// Moves the timeline's view. The address keeps it, as #FROM,TO in seconds, so that it can be shared.

function addNavigation(timeline) {
  const {canvas} = timeline, NARROWEST = 16;
  let scheduled = false, remembering, drag;

  function draw() {
    scheduled = false;
    timeline.draw();
    const [shown, all] = [timeline.to - timeline.from, timeline.length].map(time => time * timeline.unit);
    byId("timeline-range").textContent = shown < all ? `${humanSeconds(shown)} of ${humanSeconds(all)}` : "";
  }

  function redraw() {
    if (!scheduled) requestAnimationFrame(draw);
    scheduled = true;
  }

  function remember() {
    const seconds = [timeline.from, timeline.to].map(time => Number((time * timeline.unit).toPrecision(12)));
    history.replaceState(null, "", timeline.to - timeline.from < timeline.length ? `#${seconds}` : "#");
  }

  function show(from, to) {
    const span = Math.min(timeline.length, Math.max(NARROWEST, to - from));
    timeline.from = clamp((from + to - span) / 2, 0, timeline.length - span);
    timeline.to = timeline.from + span;
    clearTimeout(remembering);
    remembering = setTimeout(remember, 200);
    redraw();
  }

  function recall() {
    const [from, to] = location.hash.slice(1).split(",").map(seconds => seconds / timeline.unit);
    if (Number.isFinite(to - from) && from < to) show(from, to);
  }

  const showAll = () => show(0, timeline.length);

  function zoom(factor, centre = (timeline.from + timeline.to) / 2) {
    show(centre - (centre - timeline.from) * factor, centre + (timeline.to - centre) * factor);
  }

  function pan(screens) {
    const distance = screens * (timeline.to - timeline.from);
    show(timeline.from + distance, timeline.to + distance);
  }

  function follow({offsetX}) {
    if (drag.inOverview) {
      const centre = (offsetX - timeline.left) / timeline.width * timeline.length;
      pan((centre - (timeline.from + timeline.to) / 2) / (timeline.to - timeline.from));
    } else if (drag.pans) {
      pan((drag.x - offsetX) / timeline.width);
      drag.x = offsetX;
    } else {
      timeline.selection = [Math.min(drag.x, offsetX), Math.max(drag.x, offsetX)];
      redraw();
    }
  }

  function endDrag(event) {
    const [from, to] = timeline.selection ?? [0, 0];
    drag = timeline.selection = null;
    if (event.type === "pointerup" && to - from > 3)
      show(...[from, to].map(x => clamp(timeline.timeAt(x), timeline.from, timeline.to)));
    redraw();
  }

  canvas.addEventListener("pointerdown", event => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    drag = {x: event.offsetX, pans: event.shiftKey, inOverview: event.offsetY > timeline.bottom};
    follow(event);
  });
  canvas.addEventListener("pointermove", event => drag && follow(event));
  canvas.addEventListener("pointerup", endDrag);
  canvas.addEventListener("pointercancel", endDrag);
  canvas.addEventListener("dblclick", showAll);

  // A plain turn of the wheel is left to scroll the page. Pinching comes with ctrlKey set.
  canvas.addEventListener("wheel", event => {
    if (event.ctrlKey || event.metaKey)
      zoom(Math.exp(clamp(event.deltaY, -40, 40) / 100), timeline.timeAt(event.offsetX));
    else if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
      pan((event.deltaX || event.deltaY) / timeline.width);
    else
      return;
    event.preventDefault();
  }, {passive: false});

  const actions = [
    ["zoom-in", ["+", "="], () => zoom(0.5)], ["zoom-out", ["-"], () => zoom(2)],
    ["pan-left", ["ArrowLeft"], () => pan(-0.25)], ["pan-right", ["ArrowRight"], () => pan(0.25)],
    ["zoom-all", ["0", "Escape"], showAll]];
  for (const [button, keys, act] of actions) {
    byId(button).addEventListener("click", act);
    canvas.addEventListener("keydown", event => {
      if (keys.includes(event.key) && !event.ctrlKey && !event.metaKey && !event.altKey) act();
    });
  }
  byId("show-waits").addEventListener("click", event => {
    event.target.setAttribute("aria-pressed", timeline.showsWaits = !timeline.showsWaits);
    redraw();
  });
  addEventListener("resize", redraw);
  addEventListener("hashchange", recall);
  recall();
  draw();
}
