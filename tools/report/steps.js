// The lanes of the timeline, in the encoding that lane.h describes, and the colours of its codes.

const MIXED = -1, ABSENT = 0, OUTSIDE = 1, OTHER_CODE = 2, OTHER_MPI = 3, FIRST_REGION = 4;
const CATEGORIES = 16;

const onlyMpi = report.regions.every(region => region.mpi);

// Warm colours are MPI, and cool ones the program's own code.
function chooseColours() {
  const warm = ["#e2553f", "#f5a63b", "#a8326e", "#f2d15c", "#f08fa3", "#8c4a2f", "#d9772b", "#d060b5",
                "#b89a2a", "#7d1f2e", "#f7bf94", "#c98a7a"];
  const cool = ["#3f7fc1", "#4fb39a", "#7b6cc9", "#8cc3ea", "#2b6e62", "#9ccb6b", "#27477f", "#b7a9e8",
                "#35b6d0", "#5c9440", "#5a4390", "#a5ded0"];
  const regions = report.regions.slice(0, CATEGORIES - FIRST_REGION);
  return ["#ffffff", onlyMpi ? "#a9cbea" : "#dbe5ef", "#8795a5", "#b9a091",
          ...regions.map(region => (region.mpi ? warm : cool).shift())];
}
const colours = chooseColours();

function categoryOf(code) {
  if (code < CATEGORIES) return code;
  return report.regions[code - FIRST_REGION].mpi ? OTHER_MPI : OTHER_CODE;
}

function nameOf(code) {
  if (code >= FIRST_REGION) return report.regions[code - FIRST_REGION].region;
  return ["not traced", onlyMpi ? "outside MPI" : "in no region", "other regions", "other MPI"][code];
}

class Lane {
  constructor({label, steps}) {
    this.label = label;
    const text = atob(steps), bytes = this.bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);

    let at = 0;
    const number = () => {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        value += (bytes[at] & 127) * scale;
        if (bytes[at++] < 128) return value;
      }
    };
    // Step n lasts from edges[n] to edges[n + 1].
    this.edges = [0];
    this.codes = [];
    this.masks = [];
    for (let time = 0; at < bytes.length;) {
      this.edges.push(time += number());
      const code = number() - 1;
      this.codes.push(code);
      this.masks.push(at);
      if (code !== MIXED) continue;
      let mask = bytes[at] | bytes[at + 1] << 8;
      for (at += 2; mask; mask &= mask - 1) at++;
    }
  }

  stepAt(time) {
    let low = 0, high = this.codes.length - 1;
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if (this.edges[middle] <= time) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  // Divides `whole` among the categories, as they share the time between `from` and `to`.
  addShares(from, to, whole, shares) {
    const {edges, codes} = this;
    for (let step = this.stepAt(from); step < codes.length && edges[step] < to; step++) {
      const part = whole * (Math.min(to, edges[step + 1]) - Math.max(from, edges[step])) / (to - from);
      if (codes[step] === MIXED) this.addMixture(step, part, shares);
      else shares[categoryOf(codes[step])] += part;
    }
  }

  addMixture(step, part, shares) {
    const {bytes} = this, first = this.masks[step] + 2;
    const mask = bytes[first - 2] | bytes[first - 1] << 8;
    let total = 0;
    for (let left = mask, at = first; left; left &= left - 1) total += bytes[at++];
    for (let left = mask, at = first; left; left &= left - 1)
      shares[31 - Math.clz32(left & -left)] += part * bytes[at++] / total;
  }
}
