// What the parts of the page share. Text from the archive only ever becomes text nodes.

const byId = id => document.getElementById(id);
const report = JSON.parse(byId("contents").textContent);

const INK = "#1c2530", FAINT = "#66717f";
const clamp = (value, least, most) => Math.max(least, Math.min(most, value));

// How many of the ascending values are at most `limit`.
function countUpTo(values, limit) {
  let low = 0, high = values.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (values[middle] <= limit) low = middle + 1;
    else high = middle;
  }
  return low;
}

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function swatch(colour) {
  const made = element("span", "swatch");
  made.style.background = colour;
  return made;
}

const threeDigits = number => number.toFixed(number < 9.995 ? 2 : number < 99.95 ? 1 : 0);
const humanCount = count => count.toLocaleString("en-US");
const counted = (count, noun) => `${humanCount(count)} ${noun}${count === 1 ? "" : "s"}`;
const rankName = label => /^[\d:?]+$/.test(label) ? `rank ${label}` : label; // others go by a name
const percent = (part, whole) => `${(whole > 0 ? 100 * part / whole : 0).toFixed(1)}%`;

function timeUnit(seconds) {
  const units = [[1, "s"], [1e-3, "ms"], [1e-6, "\u00b5s"]];
  return units.find(([size]) => seconds >= 0.9995 * size) ?? [1e-9, "ns"];
}

function humanSeconds(seconds) {
  if (seconds === 0) return "0 s";
  if (seconds >= 7200) return `${threeDigits(seconds / 3600)} h`;
  if (seconds >= 120) return `${threeDigits(seconds / 60)} min`;
  const [size, name] = timeUnit(seconds);
  return `${threeDigits(seconds / size)} ${name}`;
}

function humanBytes(bytes) {
  let unit = 0;
  for (; bytes >= 1023.5; unit++) bytes /= 1024;
  const number = Number.isInteger(bytes) ? bytes : threeDigits(bytes);
  return `${number} ${["B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"][unit]}`;
}

// A counter's value, to four digits, and to ten.
function humanValue(value) {
  const size = Math.abs(value), thousands = size < 1e4 ? 0 : Math.floor(Math.log10(size) / 3);
  return thousands > 6 || (size < 1e-3 && size > 0) ? value.toExponential(2) :
    Number((value / 1000 ** thousands).toPrecision(4)) + ["", "k", "M", "G", "T", "P", "E"][thousands];
}

const hasUnit = unit => Boolean(unit) && unit !== "#";
const exactValue = (value, unit) =>
  value.toLocaleString("en-US", {maximumSignificantDigits: Number.isSafeInteger(value) ? 21 : 10}) + (hasUnit(unit) ? ` ${unit}` : "");

const channels = colour => [1, 3, 5].map(at => parseInt(colour.slice(at, at + 2), 16));
const blend = (from, to, part) => from.map((value, i) => Math.round(value + (to[i] - value) * part));
const inkOn = ([red, green, blue]) => 0.3 * red + 0.59 * green + 0.11 * blue > 150 ? INK : "#fff";

// Sizes a canvas for the screen. Drawing is then in CSS pixels.
function prepareCanvas(canvas, height) {
  canvas.style.height = `${height}px`;
  canvas.width = Math.round(canvas.clientWidth * devicePixelRatio);
  canvas.height = Math.round(height * devicePixelRatio);
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;
  pen.textBaseline = "middle";
  return pen;
}

// The text, shortened to fit, or "" if too little would be left.
function fitted(pen, text, width) {
  const full = pen.measureText(text).width;
  if (full <= width) return text;
  const kept = Math.floor(text.length * width / full) - 2;
  return kept >= 6 ? `${text.slice(0, kept)}\u2026` : "";
}

// `describe` gets a position in the canvas, and returns lines, each a text or a list of nodes.
function addTooltip(canvas, describe) {
  const tooltip = byId("tooltip");
  canvas.addEventListener("pointermove", event => {
    const lines = describe(event.offsetX, event.offsetY);
    tooltip.hidden = lines.length === 0;
    tooltip.replaceChildren(...lines.map(line => element("div", "", ...[line].flat())));
    tooltip.style.left = "0";
    const room = document.documentElement;
    const place = (at, size, limit) => at + size + 24 < limit ? at + 14 : Math.max(0, at - size - 14);
    tooltip.style.top = `${place(event.clientY, tooltip.offsetHeight, room.clientHeight)}px`;
    tooltip.style.left = `${place(event.clientX, tooltip.offsetWidth, room.clientWidth)}px`;
  });
  canvas.addEventListener("pointerleave", () => { tooltip.hidden = true; });
}
