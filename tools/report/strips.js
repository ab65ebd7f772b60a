// Draws one level of calls. Where a pixel covers several regions, it is divided in their proportions.

// From the bottom of a strip up: MPI, then the program, then nothing.
const stackingOrder = colours.map((_, code) => code + colours.length * (code <= OUTSIDE ? 3 - code : isMpi(code) ? 0 : 1));

// A pixel that two codes share gets a blend, so that thin strips still show proportions.
function stackShares(shares, column) {
  column.fill(255);
  if (shares.codes.length > 1) shares.codes.sort((a, b) => stackingOrder[a] - stackingOrder[b]);
  let low = 0;
  for (const code of shares.codes) {
    const high = Math.min(low + shares.of[code], column.length / 3), rgb = rgbOf[code];
    for (let y = Math.floor(low); y < high; y++) {
      const cover = Math.min(high, y + 1) - Math.max(low, y);
      for (let channel = 0; channel < 3; channel++) column[3 * y + channel] -= cover * (255 - rgb[channel]);
    }
    low = high;
  }
}

// An image of the mean of some levels. `seen` gets the pixels that each code has in it.
function paintLevels(levels, from, to, cssWidth, cssHeight, seen) {
  const scaled = size => Math.max(1, Math.ceil(size * devicePixelRatio));
  const image = new ImageData(scaled(cssWidth), scaled(cssHeight));
  const {width, height, data} = image, span = (to - from) / width;
  const shares = new Shares(), column = new Float64Array(3 * height);
  for (let x = 0; x < width; x++) {
    shares.clear();
    for (const level of levels) level.addShares(from + x * span, from + (x + 1) * span, height / levels.length, shares);
    for (const code of shares.codes) seen?.add(code, shares.of[code]);
    stackShares(shares, column);
    for (let y = 0; y < height; y++) {
      const at = 4 * ((height - 1 - y) * width + x);
      for (let channel = 0; channel < 3; channel++) data[at + channel] = column[3 * y + channel];
      data[at + 3] = 255;
    }
  }
  return image;
}

function drawName(pen, code, from, to, y) {
  if (to - from < 30) return;
  pen.fillStyle = inkOn(rgbOf[code]);
  pen.fillText(fitted(pen, nameOf(code), to - from - 8), from + 4, y);
}

// What a strip's wider items get on top of its image: a border where a call begins, a name, and for
// a mixture, hatching.
function decorateStrip(pen, view, {level, top, height}) {
  const NARROWEST = 4, {lane} = level, right = view.left + view.width;
  for (let x = view.left, done = -1; x < right; x += NARROWEST) {
    const position = level.at(view.timeAt(x));
    if (position === undefined || position === done) continue;
    done = position;
    const item = level.items[position], begin = view.x(level.begins[position]);
    const from = Math.max(view.left, begin), to = Math.min(right, view.x(level.ends[position]));
    if (item === NO_CALL || to - from < NARROWEST) continue;
    pen.fillStyle = "#ffffffd0";
    if (item < NO_CALL) {
      pen.fillStyle = hatching(pen);
      pen.fillRect(from, top, to - from, height);
      continue;
    }
    if (begin === from && level.begins[position] === lane.begins[item]) pen.fillRect(Math.round(from), top, 1, height);
    if (height >= 12) drawName(pen, lane.codes[item], from, to, top + height / 2 + 0.5);
  }
}

function hatching(pen) {
  if (hatching.pattern) return hatching.pattern;
  const tile = new OffscreenCanvas(6, 6), tilePen = tile.getContext("2d");
  tilePen.fillStyle = "#ffffff70";
  for (let i = 0; i < 6; i++) tilePen.fillRect(i, 5 - i, 1, 1);
  return hatching.pattern = pen.createPattern(tile, "repeat");
}
