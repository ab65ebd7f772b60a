// The codes of the timeline, as steps.h has them, with their names and colours.

const ABSENT = 0, OUTSIDE = 1, OTHER_CODE = 2, OTHER_MPI = 3, FIRST_REGION = 4;

const onlyMpi = report.regions.every(region => region.mpi);
const isMpi = code => code === OTHER_MPI || Boolean(report.regions[code - FIRST_REGION]?.mpi);

function nameOf(code) {
  if (code >= FIRST_REGION) return report.regions[code - FIRST_REGION].region;
  return ["not traced", onlyMpi ? "outside MPI" : "in no region", "other regions", "other MPI"][code];
}

// Warm colours are MPI, and cool ones the program's own code. The costliest get the strong ones.
function chooseColours() {
  const warm = ["#e2553f", "#f5a63b", "#a8326e", "#f2d15c", "#f08fa3", "#8c4a2f", "#d9772b", "#d060b5",
                "#b89a2a", "#7d1f2e", "#f7bf94", "#c98a7a"];
  const cool = ["#3f7fc1", "#4fb39a", "#7b6cc9", "#8cc3ea", "#2b6e62", "#9ccb6b", "#27477f", "#b7a9e8",
                "#35b6d0", "#5c9440", "#5a4390", "#a5ded0"];
  const muted = (palette, row) => blend(channels(palette[row % palette.length]), [196, 200, 206], 0.45 + row % 5 * 0.05);
  const used = new Map([[warm, 0], [cool, 0]]);
  const own = report.regions.map((region, row) => {
    const palette = region.mpi ? warm : cool, turn = used.get(palette);
    used.set(palette, turn + 1);
    return turn < palette.length ? channels(palette[turn]) : muted(palette, turn);
  });
  return [...["#ffffff", onlyMpi ? "#a9cbea" : "#e3eaf1", "#8795a5", "#b9a091"].map(channels), ...own];
}
const rgbOf = chooseColours(), colours = rgbOf.map(rgb => `rgb(${rgb})`);

// How much each code has of something. `codes` lists those that have any.
class Shares {
  constructor() {
    this.of = new Float64Array(colours.length);
    this.codes = [];
  }

  add(code, part) {
    if (!(part > 0)) return;
    if (this.of[code] === 0) this.codes.push(code);
    this.of[code] += part;
  }

  clear() {
    while (this.codes.length > 0) this.of[this.codes.pop()] = 0;
  }

  largestFirst() { return [...this.codes].sort((a, b) => this.of[b] - this.of[a]); }
}
