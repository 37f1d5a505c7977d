// Draws where an output is wrong: a map of its elements, and the pictures of an image.
//
// A "cell" is one pixel of a stored picture, and is drawn as a square of `zoom` dots a side. A
// "look" gives the colour of each such dot. What is no colour gets a pattern, which no image's own
// pixel can have.

// The part of its colour that a cell has if very few of its pixels are wrong.
const FAINTEST = 0.25;
// If a picture has no more wrong cells than this, and they are small, each gets a ring.
const MAX_RINGED = 12;

const WHITE = [255, 255, 255];
const BLACK = [0, 0, 0];
const DARK = [32, 32, 32];
const BLUE = [60, 150, 255];
const MAGENTA = [255, 0, 255];
const ORANGE = [255, 170, 0];
const TEAL = [0, 200, 180];

const plain = (colour) => () => colour;
const stripes = (slope, one, other) => (x, y) => ((x + slope * y) & 4 ? one : other);
const checks = (one, other) => (x, y) => ((x ^ y) & 4 ? one : other);
const dotted = (colour) => (x, y) =>
  x & 2 || y & 2 ? colour : (x ^ y) & 4 ? [200, 200, 200] : [90, 90, 90];
const mixed = (from, to, weight) => from.map((level, at) => level + (to[at] - level) * weight);
// The look of a cell in the difference, of whose pixels `share` have a fault of this colour.
const tinted = (colour, share) => plain(mixed(DARK, colour, FAINTEST + (1 - FAINTEST) * share));

// The marks of the expected and the actual picture. `look` is given the cell's own colour.
const MARKS = {
  _: { name: "not compared (_)", look: () => stripes(1, [190, 190, 190], [130, 130, 130]) },
  p: { name: "some channels are not compared (_), and are left dark", look: dotted },
  u: { name: "never written", look: () => stripes(-1, BLUE, WHITE) },
  n: { name: "NaN", look: () => checks(MAGENTA, BLACK) },
  "+": { name: "+infinity, or far above the scale", look: () => checks(ORANGE, WHITE) },
  "-": { name: "−infinity, or far below the scale", look: () => checks(TEAL, BLACK) },
};
// The colours of the difference, whose right pixels are all grey.
const FAULTS = {
  w: { name: "wrong value", colour: [255, 48, 48] },
  n: { name: "wrong, and NaN", colour: MAGENTA },
  u: { name: "never written", colour: BLUE },
  o: { name: "left over: no expected pixel matches it", colour: ORANGE },
};

const byteAt = (hex, index) => parseInt(hex.slice(index * 2, index * 2 + 2), 16);
const inColour = (hex) => (cell) => [0, 1, 2].map((part) => byteAt(hex, cell * 3 + part));
const inGrey = (hex) => (cell) => Array(3).fill(byteAt(hex, cell));

function canvasOf(columns, rows, zoom, lookOf) {
  const [width, height] = [columns * zoom, rows * zoom];
  const image = new ImageData(width, height);
  for (let cell = 0; cell < columns * rows; cell++) {
    const look = lookOf(cell);
    const [left, top] = [(cell % columns) * zoom, Math.floor(cell / columns) * zoom];
    for (let y = top; y < top + zoom; y++) {
      for (let x = left; x < left + zoom; x++) {
        image.data.set(look(x, y), (y * width + x) * 4);
        image.data[(y * width + x) * 4 + 3] = 255;
      }
    }
  }
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// How the cells of stored pictures are laid out on the page.
function layoutOf({ width, height }, guide) {
  const layers = guide?.layers ?? [0];
  const rows = height / layers.length;
  const room = layers.length > 4 ? 64 : layers.length > 1 ? 128 : 256;
  // A thin picture takes more room, or it could hardly be seen.
  const least = Math.min(8, Math.ceil(16 / Math.min(width, rows)));
  const zoom = Math.max(least, Math.min(64, Math.floor(room / Math.max(width, rows))));
  const noun = guide?.is_volume ? "z =" : "layer";
  const labels = layers.map((layer) => guide?.image_size[2] > 1 && `${noun} ${layer}`);
  return { columns: width, rows, zoom, labels };
}

function drawRing(canvas, cell, { columns, zoom }) {
  const context = canvas.getContext("2d");
  const [x, y] = [(cell % columns) + 0.5, Math.floor(cell / columns) + 0.5];
  context.strokeStyle = "white";
  context.beginPath();
  context.arc(x * zoom, y * zoom, zoom + 4, 0, 2 * Math.PI);
  context.stroke();
}

// One picture, with a canvas for each layer.
function picture(caption, layout, lookOf, ringed = []) {
  const { columns, rows, zoom, labels } = layout;
  const layers = labels.map((label, index) => {
    const first = index * columns * rows;
    const canvas = canvasOf(columns, rows, zoom, (cell) => lookOf(first + cell));
    canvas.setAttribute("role", "img");
    canvas.setAttribute("aria-label", label ? `${caption}, ${label}` : caption);
    for (const cell of ringed) {
      if (cell >= first && cell < first + columns * rows) drawRing(canvas, cell - first, layout);
    }
    return element("div", {}, canvas, label && element("small", { class: "faint" }, label));
  });
  const all = element("div", { class: labels.length > 1 ? "layers several" : "layers" }, layers);
  return element("figure", {}, element("figcaption", {}, caption), all);
}

function legend(entries) {
  const items = entries.map(({ name, looks }) => {
    const swatch = canvasOf(looks.length, 1, 16, (cell) => looks[cell]);
    return element("li", {}, swatch, element("span", {}, name));
  });
  return items.length > 0 && element("ul", { class: "legend" }, items);
}

const markEntry = ({ name, look }) => ({ name, looks: [look(DARK)] });
const note = (text) => element("p", { class: "caption" }, prose(text));
const value = (number) =>
  Number.isSafeInteger(number) ? String(number) : String(Number(number.toPrecision(6)));

// The expected and the actual picture of some channels, and the words that explain them.
function shadedPair(layout, shading, expected, actual, suffix = "") {
  const { channels, low, high, expected_marks, actual_marks } = shading;
  const looks = (colourOf, marks) => (cell) => (MARKS[marks[cell]]?.look ?? plain)(colourOf(cell));
  const colours = channels.length > 1 ? ["red", "green", "blue"] : ["grey"];
  const sources = channels.map((channel, at) => `${channel} in ${colours[at]}`).join(", ");
  const used = Object.keys(MARKS).filter((mark) => (expected_marks + actual_marks).includes(mark));
  return {
    figures: [
      picture(`expected${suffix}`, layout, looks(expected, expected_marks)),
      picture(`actual${suffix}`, layout, looks(actual, actual_marks)),
    ],
    words: [
      note(`Both show ${sources}, from ${value(low)} (black) to ${value(high)} (brightest).`),
      legend(used.map((mark) => markEntry(MARKS[mark]))),
    ],
  };
}

function difference(layout, guide, expected) {
  const lookOf = (cell) => {
    const letter = guide.faults[cell];
    if (letter === "_") return MARKS._.look();
    if (!FAULTS[letter]) {
      return plain(guide.unordered ? DARK : Array(3).fill(expected(cell)[1] / 4));
    }
    return tinted(FAULTS[letter].colour, guide.shares ? byteAt(guide.shares, cell) / 255 : 1);
  };
  const wrong = [...guide.faults].flatMap((letter, cell) => (FAULTS[letter] ? [cell] : []));
  const ringed = layout.zoom < 6 && wrong.length <= MAX_RINGED ? wrong : [];

  const shares = guide.shares ? [0, 0.5, 1] : [1];
  const entries = [{ name: "right", looks: [plain(DARK)] }];
  for (const [letter, { name, colour }] of Object.entries(FAULTS)) {
    const looks = shares.map((share) => tinted(colour, share));
    if (guide.faults.includes(letter)) entries.push({ name, looks });
  }
  if (guide.faults.includes("_")) entries.push(markEntry(MARKS._));
  return {
    figures: picture("difference", layout, lookOf, ringed),
    words: [
      legend(entries),
      guide.shares && note("The three shades mean that few, half or all of a square is wrong."),
      ringed.length > 0 && note("A ring is drawn around each wrong place."),
    ],
  };
}

// Says how large the image is, and all that the pictures do to it.
function description({ image_size: [width, height, depth], ...guide }) {
  const noun = guide.is_volume ? "slice" : "layer";
  const layers = depth > 1 ? `, in ${counted(depth, noun)}` : "";
  const cell = [width, height].map((size) => Math.min(size, guide.cell_side)).join(" × ");
  const sentences = [
    `The image has ${count(width)} × ${count(height)} pixels${layers}.`,
    guide.cell_side > 1 &&
      `The pictures are scaled down: each square is the mean of ${cell} pixels.`,
    guide.layers.length < depth &&
      `Only ${noun}s with wrong pixels are drawn: ` +
        `${count(guide.layers.length)} of ${count(guide.wrong_layers)}.`,
    guide.unordered && "The output is unordered, so a right pixel may lie anywhere.",
  ];
  return note(sentences.filter(Boolean).join(" "));
}

function guidedPictures(pictures, guide) {
  const layout = layoutOf(pictures, guide);
  const [expected, actual] = [pictures.expected, pictures.actual].map(inColour);
  const groups = [
    shadedPair(layout, guide.colour, expected, actual),
    difference(layout, guide, expected),
  ];
  let leftOut;
  if (guide.extra) {
    const { shading, expected, actual } = guide.extra;
    const name = shading.channels[0] === "A" ? "alpha" : shading.channels[0];
    if (expected === actual && shading.expected_marks === shading.actual_marks) {
      leftOut = note(`The pictures of ${name} look the same, and are left out.`);
    } else {
      groups.push(shadedPair(layout, shading, inGrey(expected), inGrey(actual), ` ${name}`));
    }
  }
  const drawn = groups.map(({ figures, words }) =>
    element("div", { class: "group" }, element("div", { class: "figures" }, figures), words),
  );
  return [description(guide), element("div", { class: "pictures" }, drawn), leftOut];
}

// An older report has only the colours of its pictures. Its difference is red wherever a cell has
// any pixel that is not as expected at that place, even if the order does not matter.
function unguidedPictures({ pictures, elements }, wrongCount) {
  const [layout, cellCount] = [layoutOf(pictures), pictures.width * pictures.height];
  const stored = (name) => (cell) => plain(inColour(pictures[name])(cell));
  const figures = ["expected", "actual"].map((name) => picture(name, layout, stored(name)));
  const sentences = [
    "An older kernlit drew these without a scale, so different values may look alike.",
    "Alpha is left out, layers are not divided, and NaN, _ and unwritten pixels have colours.",
  ];
  const isScaled = cellCount < elements;
  if (isScaled) sentences.push("They are scaled down: a square shows a wrong pixel if it has one.");

  const isRed = (cell) => pictures.difference.startsWith("ff3030", cell * 6);
  const redCount = [...Array(cellCount).keys()].filter(isRed).length;
  if (redCount > wrongCount) {
    sentences.push("The difference is left out, because it marks pixels that are right.");
  } else {
    const share = Math.min(1, wrongCount / redCount / (elements / cellCount));
    const red = tinted(FAULTS.w.colour, share);
    const lookOf = (cell) => (isRed(cell) ? red : stored("difference")(cell));
    figures.push(picture("difference", layout, lookOf));
    if (isScaled) {
      sentences.push(
        "The shade of red gives the mean share of wrong pixels in such squares.",
        "In an unordered output, red may also mark pixels that only changed places.",
      );
    }
  }
  return [note(sentences.join(" ")), element("div", { class: "figures" }, figures)];
}

function picturesOf(map, guide, wrongCount) {
  if (!map.pictures) return [];
  if (!map.pictures.width || !map.pictures.height) {
    return note("This page has no room for more pictures. Run this test alone to see its own.");
  }
  return guide ? guidedPictures(map.pictures, guide) : unguidedPictures(map, wrongCount);
}

// A share in percent. Rounding never turns some into none or all.
function percent(part, whole) {
  if (part < whole / 1000) return "under 0.1%";
  if (part < whole && part > whole * 0.999) return "over 99.9%";
  return `${Number(((100 * part) / whole).toFixed(1))}%`;
}

// The map has a bar for each part of the output, as high as the share of it that is wrong.
function mismatch(map, guide) {
  const noun = map.pictures ? "pixel" : "element";
  const bars = map.wrong.map((wrong, index) => {
    const first = index * map.bin_size;
    const size = Math.min(map.bin_size, map.elements - first);
    const title = `${count(wrong)} wrong in ${noun}s ${first} to ${first + size - 1}`;
    const height = wrong ? `max(3px, ${(100 * wrong) / size}%)` : 0;
    return element("span", { title, style: `flex: ${size}; --height: ${height}` });
  });
  const total = map.wrong.reduce((sum, wrong) => sum + wrong, 0);
  const label =
    `${map.argument}: ${count(total)} of ${counted(map.elements, noun)} ` +
    `${total === 1 ? "is" : "are"} wrong (${percent(total, map.elements)})`;
  return [
    element("h3", {}, prose(label)),
    element("div", { class: "map", role: "img", "aria-label": label }, bars),
    element("div", { class: "scale" }, faint("0"), faint(count(map.elements - 1))),
    picturesOf(map, guide, total),
  ];
}
