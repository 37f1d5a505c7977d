// Makes the pictures of a wrong image, and the words that explain them.
//
// What is no colour gets a pattern, which no image's own pixel can have.

// The part of its colour that a cell has if very few of its pixels are wrong.
const FAINTEST = 0.25;
// If a picture has no more wrong cells than this, and they are small, each gets a ring.
const MAX_RINGED = 12;
// Two colours can be told apart if a level differs by the first, and at a glance by the second.
const [SLIGHT, CLEAR] = [16, 80];

const ACTUAL = 1;

const WHITE = [255, 255, 255];
const BLACK = [0, 0, 0];
const DARK = [32, 32, 32];
const RED = [255, 48, 48];
const BLUE = [60, 150, 255];
const MAGENTA = [255, 0, 255];
const ORANGE = [255, 170, 0];
const TEAL = [0, 200, 180];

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
// In the difference, what is not compared is as dark as what is right.
const NOT_COMPARED = stripes(1, [50, 50, 50], BLACK);
// The colours of the difference, whose right pixels are all grey.
const FAULTS = {
  w: { name: "wrong value", colour: RED },
  n: { name: "wrong, and NaN", colour: MAGENTA },
  u: { name: "never written", colour: BLUE },
  o: { name: "left over: no expected pixel matches it", colour: ORANGE },
};

const byteAt = (hex, index) => parseInt(hex.slice(index * 2, index * 2 + 2), 16);
const inColour = (hex) => (cell) => [0, 1, 2].map((part) => byteAt(hex, cell * 3 + part));
const inGrey = (hex) => (cell) => Array(3).fill(byteAt(hex, cell));

function layoutOfPictures({ width, height }, guide) {
  const layers = guide?.layers ?? [0];
  const room = layers.length > 4 ? 64 : layers.length > 1 ? 128 : 256;
  const noun = guide?.is_volume ? "z =" : "layer";
  const labels = layers.map((layer) => guide?.image_size[2] > 1 && `${noun} ${layer}`);
  return layoutOf(width, height / layers.length, room, labels);
}

function legend(entries) {
  const items = entries.map(({ name, looks }) => {
    const swatch = canvasOf(layoutOf(looks.length, 1, 16 * looks.length), (cell) => looks[cell]);
    return element("li", {}, swatch, element("span", {}, name));
  });
  return items.length > 0 && element("ul", { class: "legend" }, items);
}

const note = (text) => element("p", { class: "caption" }, prose(text));
const group = (figures, ...words) =>
  element("div", { class: "group" }, element("div", { class: "figures" }, figures), words);
const wrongCells = (faults) =>
  [...faults].flatMap((letter, cell) => (FAULTS[letter] ? [cell] : []));
const channelName = ({ channels: [name] }) => (name === "A" ? "alpha" : name);

// The ends of a scale, with enough digits to tell them well apart.
function endsOf({ low, high }) {
  const size = Math.max(Math.abs(low), Math.abs(high));
  const digits = clamp(Math.ceil(Math.log10(size / (high - low))) + 2, 6, 17);
  return [low, high].map((end) => (Number.isSafeInteger(end) ? end : +end.toPrecision(digits)));
}

// A "shade" is what the expected or the actual picture shows of a cell. This gives both of them.
const shadesOf = (colours, marks, decode) => (index) => [
  { colour: decode(colours.expected)(index), mark: MARKS[marks.expected_marks[index]] },
  { colour: decode(colours.actual)(index), mark: MARKS[marks.actual_marks[index]] },
];
const lookOfShade = ({ colour, mark }) => (mark?.look ?? plain)(colour);

// How different two shades look, in levels.
function contrast([one, other]) {
  if (one.mark !== other.mark) return 255;
  if (one.mark && one.mark !== MARKS.p) return 0;
  return Math.max(...one.colour.map((level, at) => Math.abs(level - other.colour[at])));
}

// The expected and the actual picture of some channels. For each wrong cell, `misses` has the
// shades of its worst pixel, and their contrast as its weight.
function pairOf(colours, shading, decode, faults) {
  const meanOf = shadesOf(colours, shading, decode);
  const worstOf = shading.worst.expected && shadesOf(shading.worst, shading.worst, decode);
  const misses = wrongCells(faults).map((cell, index) => {
    const shades = worstOf ? worstOf(index) : meanOf(cell);
    return { cell, shades, weight: contrast(shades) };
  });
  return { shading, meanOf, misses };
}

// The misses that get a spot. If they are many, the cells themselves show most of them.
function spotted(layout, { meanOf, misses }) {
  const visible = misses.filter(({ weight }) => weight >= SLIGHT);
  if (areFew(layout, visible.length)) return thinned(layout, visible);
  const isHidden = ({ cell, weight }) =>
    !isNear(layout, cell, 1, (other) => contrast(meanOf(other)) + CLEAR > weight);
  return thinned(layout, visible.filter(isHidden));
}

// `patchesOf` is given the side: the place of a picture in its pair.
function pairFigures(layout, { meanOf }, suffix, patchesOf) {
  return ["expected", "actual"].map((name, side) =>
    picture(name + suffix, layout, (cell) => lookOfShade(meanOf(cell)[side]), patchesOf(side)),
  );
}

function markLegend({ expected_marks, actual_marks, worst }) {
  const all = expected_marks + actual_marks + worst.expected_marks + worst.actual_marks;
  const used = Object.entries(MARKS).filter(([letter]) => all.includes(letter));
  return legend(used.map(([, { name, look }]) => ({ name, looks: [look(DARK)] })));
}

function rings(layout, wrong, colour) {
  const areRinged = layout.hasSmallCells && wrong.length <= MAX_RINGED;
  return areRinged ? wrong.map((cell) => ring(layout, cell, colour)) : [];
}

function pairGroup(layout, pair) {
  const spots = spotted(layout, pair);
  const ringed = pair.shading.is_right ? [] : pair.misses.map(({ cell }) => cell);
  const figures = pairFigures(layout, pair, pair.suffix, (side) => [
    ...(side === ACTUAL ? rings(layout, ringed, RED) : []),
    ...spots.map(({ cell, shades }) => spot(layout, cell, lookOfShade(shades[side]))),
  ]);
  const { channels } = pair.shading;
  const colours = channels.length > 1 ? ["red", "green", "blue"] : ["grey"];
  const sources = channels.map((channel, at) => `${channel} in ${colours[at]}`).join(", ");
  const [low, high] = endsOf(pair.shading);
  const enlarged = spots.length > 0 && layout.hasSmallCells ? " Wrong pixels are enlarged." : "";
  const scale = `Both show ${sources}, from ${low} (black) to ${high} (brightest).`;
  return group(figures, note(scale + enlarged), markLegend(pair.shading));
}

// Spots in the full colour of their fault, for the wrong cells that are not in or beside a block
// of cells that have that colour already.
function faultSpots(layout, faults, shareOf) {
  const wrong = wrongCells(faults);
  const isPale = (cell) => !FAULTS[faults[cell]] || shareOf(cell) < 1;
  const middles = new Set(wrong.filter((cell) => isMiddleOfBlock(layout, cell, isPale)));
  const lone = wrong.filter((cell) => !isNear(layout, cell, 2, (other) => middles.has(other)));
  const candidates = lone.map((cell) => ({ cell, weight: shareOf(cell) }));
  return thinned(layout, candidates).map(({ cell }) =>
    spot(layout, cell, plain(FAULTS[faults[cell]].colour)),
  );
}

// `backgroundOf` gives the colour of a cell that is right.
function differenceLooks(faults, shareOf, backgroundOf) {
  return (cell) => {
    if (faults[cell] === "_") return NOT_COMPARED;
    const fault = FAULTS[faults[cell]];
    return fault ? tinted(fault.colour, shareOf(cell)) : plain(backgroundOf(cell));
  };
}

function differenceGroup(layout, { faults, shares, unordered }, expected) {
  const shareOf = (cell) => (shares ? byteAt(shares, cell) / 255 : 1);
  const backgroundOf = (cell) => (unordered ? DARK : Array(3).fill(expected(cell)[1] / 5));
  const spots = faultSpots(layout, faults, shareOf);
  const patches = [...rings(layout, wrongCells(faults), WHITE), ...spots];

  const entries = [{ name: "right", looks: [plain(DARK)] }];
  for (const [letter, { name, colour }] of Object.entries(FAULTS)) {
    const looks = (shares ? [0, 0.5, 1] : [1]).map((share) => tinted(colour, share));
    if (faults.includes(letter)) entries.push({ name, looks });
  }
  if (faults.includes("_")) entries.push({ name: MARKS._.name, looks: [NOT_COMPARED] });
  return group(
    picture("difference", layout, differenceLooks(faults, shareOf, backgroundOf), patches),
    legend(entries),
    shares && note("The shades mean that few, half or all of a square is wrong."),
    layout.hasSmallCells && spots.length > 0 && note("Small wrong places get a bright dot."),
  );
}

function closeUpGroup({ pixel: [x, y, z], corner: [left, top], ...closeUp }, guide) {
  const { channel, faults } = closeUp;
  const layout = layoutOf(closeUp.width, closeUp.height, 120);
  const pair = pairOf(channel, channel.shading, inGrey, faults);
  const cell = (y - top) * closeUp.width + (x - left);
  const looks = differenceLooks(faults, () => 1, () => DARK);
  const figures = [
    pairFigures(layout, pair, " close-up", () => [frame(layout, cell, RED)]),
    picture("difference close-up", layout, looks, [frame(layout, cell, WHITE)]),
  ];
  const layer = guide.image_size[2] > 1 ? `, ${guide.is_volume ? "z" : "layer"}=${z}` : "";
  const [low, high] = endsOf(channel.shading);
  const words =
    `The frame is around x=${x}, y=${y}${layer}, and each square is one pixel. ` +
    `The close-ups show ${channel.shading.channels[0]} in grey, ` +
    `from ${low} or less (black) to ${high} or more (white).`;
  return group(figures, note(words), markLegend(channel.shading));
}

// Says how large the image is, and all that the pictures do to it.
function description(layout, { image_size: [width, height, depth], ...guide }) {
  const noun = guide.is_volume ? "slice" : "layer";
  const layers = depth > 1 ? `, in ${counted(depth, noun)}` : "";
  const cell = [width, height].map((size) => Math.min(size, guide.cell_side)).join(" × ");
  const sentences = [
    `The image has ${count(width)} × ${count(height)} pixels${layers}.`,
    guide.cell_side > 1 &&
      `The pictures are scaled down: each square is the mean of ${cell} pixels.`,
    layout.cellWidth !== layout.cellHeight && "It is so thin that it is drawn stretched.",
    guide.layers.length < depth &&
      `Only ${noun}s with wrong pixels are drawn: ` +
        `${count(guide.layers.length)} of ${count(guide.wrong_layers)}.`,
    guide.unordered && "The output is unordered, so a right pixel may lie anywhere.",
    guide.extra && extraChannelSentence(guide),
  ];
  return note(sentences.filter(Boolean).join(" "));
}

function extraChannelSentence({ colour, extra: { shading }, layers, wrong_layers }) {
  const where = layers.length < wrong_layers ? " in these layers" : "";
  if (shading.is_right) return `The ${channelName(shading)} channel is right${where}.`;
  return colour.is_right && `The colours are right${where}, but ${channelName(shading)} is wrong.`;
}

// What is wrong comes first, and then the difference.
function guidedPictures(pictures, guide) {
  const { colour, extra, faults } = guide;
  const layout = layoutOfPictures(pictures, guide);
  const pairs = [{ suffix: "", ...pairOf(pictures, colour, inColour, faults) }];
  if (extra && !extra.shading.is_right) {
    const suffix = ` ${channelName(extra.shading)}`;
    pairs.push({ suffix, ...pairOf(extra, extra.shading, inGrey, faults) });
  }
  const [first, ...others] = firstThose((pair) => !pair.shading.is_right, pairs).map((pair) =>
    pairGroup(layout, pair),
  );
  const isClear = (pair) => pair.misses.some(({ weight }) => weight >= CLEAR);
  const needsCloseUp = guide.cell_side > 1 || layout.hasSmallCells || !pairs.some(isClear);
  const groups = [
    first,
    differenceGroup(layout, guide, inColour(pictures.expected)),
    guide.close_up && needsCloseUp && closeUpGroup(guide.close_up, guide),
    others,
  ];
  return [description(layout, guide), element("div", { class: "pictures" }, groups)];
}

// An older report has only the colours of its pictures. Its difference is red wherever a cell has
// any pixel that is not as expected at that place, even if the order does not matter.
function unguidedPictures({ pictures, elements }, wrongCount) {
  const [layout, cellCount] = [layoutOfPictures(pictures), pictures.width * pictures.height];
  const stored = (name) => (cell) => plain(inColour(pictures[name])(cell));
  const figures = ["expected", "actual"].map((name) => picture(name, layout, stored(name)));
  const sentences = [
    "An older kernlit drew these without a scale, so different values may look alike.",
    "Alpha is left out, layers are not divided, and NaN, _ and unwritten pixels have colours.",
  ];
  const isScaled = cellCount < elements;
  if (isScaled) sentences.push("They are scaled down: a square shows a wrong pixel if it has one.");

  const isRed = (cell) => pictures.difference.startsWith("ff3030", cell * 6);
  const faults = Array.from({ length: cellCount }, (_, cell) => (isRed(cell) ? "w" : "."));
  const redCount = wrongCells(faults).length;
  if (redCount > wrongCount) {
    sentences.push("The difference is left out, because it marks pixels that are right.");
  } else {
    const share = Math.min(1, wrongCount / redCount / (elements / cellCount));
    const red = tinted(FAULTS.w.colour, share);
    const lookOf = (cell) => (isRed(cell) ? red : stored("difference")(cell));
    const spots = layout.hasSmallCells ? faultSpots(layout, faults, () => share) : [];
    figures.push(picture("difference", layout, lookOf, spots));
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
