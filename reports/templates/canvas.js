// Draws the cells of a picture, and enlarges those that are too small to be seen.
//
// A "cell" is one pixel of a stored picture, and is drawn as a box of dots. A "look" gives the
// colour of each dot. A "patch" is a box with a look, which is drawn over the cells. A "spot" is a
// patch that enlarges one cell.

// The least side of a spot, in dots.
const SPOT = 6;
// Where spots would crowd a picture, there is only one in each square with this side.
const SPOT_PITCH = 12;
// No picture is thinner than this.
const LEAST_SIDE = 16;

const plain = (colour) => () => colour;
const stripes = (slope, one, other) => (x, y) => ((x + slope * y) & 4 ? one : other);
const checks = (one, other) => (x, y) => ((x ^ y) & 4 ? one : other);
const clamp = (number, low, high) => Math.max(low, Math.min(high, number));

// How one layer of `columns` by `rows` cells is drawn, in about `room` dots a side.
function layoutOf(columns, rows, room, labels = [false]) {
  const zoom = clamp(Math.floor(room / Math.max(columns, rows)), 2, 64);
  const [cellWidth, cellHeight] = [columns, rows].map((cells) =>
    Math.max(zoom, Math.ceil(LEAST_SIDE / cells)),
  );
  const [width, height] = [columns * cellWidth, rows * cellHeight];
  const hasSmallCells = Math.min(cellWidth, cellHeight) < SPOT;
  return { columns, rows, cellWidth, cellHeight, width, height, hasSmallCells, labels };
}

// Cells are numbered through all layers.
function boxOf({ columns, rows, cellWidth, cellHeight }, cell) {
  const row = Math.floor(cell / columns);
  return {
    layer: Math.floor(row / rows),
    left: (cell % columns) * cellWidth,
    top: (row % rows) * cellHeight,
    width: cellWidth,
    height: cellHeight,
  };
}

// A box with the same middle.
const resized = (box, width, height) => ({
  layer: box.layer,
  left: box.left - Math.floor((width - box.width) / 2),
  top: box.top - Math.floor((height - box.height) / 2),
  width,
  height,
});

// At an edge, a spot grows inwards.
function spot(layout, cell, look) {
  const own = boxOf(layout, cell);
  const box = resized(own, Math.max(SPOT, own.width), Math.max(SPOT, own.height));
  const left = clamp(box.left, 0, layout.width - box.width);
  const top = clamp(box.top, 0, layout.height - box.height);
  return { ...box, left, top, look };
}

function ring(layout, cell, colour) {
  const radius = SPOT + 4;
  const box = resized(boxOf(layout, cell), 2 * radius, 2 * radius);
  const look = (x, y) => {
    const distance = Math.hypot(x + 0.5 - box.left - radius, y + 0.5 - box.top - radius);
    return distance > radius - 1.5 && distance <= radius && colour;
  };
  return { ...box, look };
}

// A line around a cell, which leaves the cell itself free.
function frame(layout, cell, colour) {
  const { left, top, width, height, layer } = boxOf(layout, cell);
  const look = (x, y) => (x < left || x >= left + width || y < top || y >= top + height) && colour;
  return { ...resized({ left, top, width, height, layer }, width + 4, height + 4), look };
}

// Whether so many spots leave most of the picture free.
function areFew(layout, spotCount) {
  const { width, height } = spot(layout, 0);
  return 3 * spotCount * width * height <= layout.width * layout.height * layout.labels.length;
}

// Those of `candidates` that get a spot, the weightiest last. Each has a `cell` and a `weight`.
// If they are many, a spot for each would make the whole picture look wrong.
function thinned(layout, candidates) {
  const byWeight = candidates.toSorted((a, b) => a.weight - b.weight || b.cell - a.cell);
  if (areFew(layout, candidates.length)) return byWeight;
  const squareOf = ({ cell }) => {
    const { layer, left, top } = boxOf(layout, cell);
    return [layer, Math.floor(left / SPOT_PITCH), Math.floor(top / SPOT_PITCH)].join();
  };
  return [...groupBy(byWeight, squareOf).values()].map((square) => square.at(-1));
}

// Whether `test` holds for any cell of the same layer that is at most `reach` cells from `cell`.
function isNear({ columns, rows }, cell, reach, test) {
  const [column, row] = [cell % columns, Math.floor(cell / columns) % rows];
  for (let down = Math.max(-reach, -row); down <= reach && row + down < rows; down++) {
    for (let right = Math.max(-reach, -column); right <= reach; right++) {
      if (column + right < columns && test(cell + down * columns + right)) return true;
    }
  }
  return false;
}

// Whether `cell` has all of its eight neighbours, and none of the nine is a gap.
function isMiddleOfBlock(layout, cell, isGap) {
  const { columns, rows } = layout;
  const [column, row] = [cell % columns, Math.floor(cell / columns) % rows];
  const isInside = column > 0 && row > 0 && column < columns - 1 && row < rows - 1;
  return isInside && !isNear(layout, cell, 1, isGap);
}

// A dot for which the look gives no colour stays as it is.
function paint(image, { left, top, width, height, look }) {
  for (let y = Math.max(0, top); y < Math.min(image.height, top + height); y++) {
    for (let x = Math.max(0, left); x < Math.min(image.width, left + width); x++) {
      const [colour, at] = [look(x, y), (y * image.width + x) * 4];
      if (!colour) continue;
      image.data.set(colour, at);
      image.data[at + 3] = 255;
    }
  }
}

function canvasOf(layout, lookOf, layer = 0, patches = []) {
  const { columns, rows, width, height } = layout;
  const image = new ImageData(width, height);
  for (let cell = layer * columns * rows; cell < (layer + 1) * columns * rows; cell++) {
    paint(image, { ...boxOf(layout, cell), look: lookOf(cell) });
  }
  for (const patch of patches) if (patch.layer === layer) paint(image, patch);
  const canvas = element("canvas", { width, height });
  canvas.getContext("2d").putImageData(image, 0, 0);
  return canvas;
}

// One picture, with a canvas for each layer.
function picture(caption, layout, lookOf, patches = []) {
  const layers = layout.labels.map((label, layer) => {
    const canvas = canvasOf(layout, lookOf, layer, patches);
    canvas.setAttribute("role", "img");
    canvas.setAttribute("aria-label", label ? `${caption}, ${label}` : caption);
    return element("div", {}, canvas, label && element("small", { class: "faint" }, label));
  });
  const all = element("div", { class: layers.length > 1 ? "layers several" : "layers" }, layers);
  return element("figure", {}, element("figcaption", {}, caption), all);
}
