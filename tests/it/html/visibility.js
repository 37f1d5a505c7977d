// Measures what a reader sees of one open result. It looks only at the dots and boxes on the page.

// A wrong place must be a square with this side, in CSS pixels.
const LEAST_SQUARE = 6;
// It must have this contrast, as WCAG measures it, with the lightest right pixel.
const LEAST_RATIO = 3;
const LIGHTEST_RIGHT = [51, 51, 51];
// It must lie this near to where the wrong pixel is.
const REACH = 20;
// An expected and an actual picture differ if this many dots are this many levels apart.
const [LEAST_DOTS, LEAST_LEVELS] = [16, 64];

function luminance(colour) {
  const [red, green, blue] = colour.map((level) =>
    level <= 10 ? level / 3294.6 : ((level / 255 + 0.055) / 1.055) ** 2.4,
  );
  return 0.2126 * red + 0.7152 * green + 0.0722 * blue;
}

function ratio(one, other) {
  const [low, high] = [one, other].map(luminance).sort((a, b) => a - b);
  return (high + 0.05) / (low + 0.05);
}

function dotsOf(canvas) {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  const colourAt = (_, at) => [data[at * 4], data[at * 4 + 1], data[at * 4 + 2]];
  return Array.from({ length: canvas.width * canvas.height }, colourAt);
}

// The middle of each square of the least size whose dots all stand out.
function brightSquares(canvas) {
  const { width } = canvas;
  const [sides, middles] = [[], []];
  const standsOut = (dot) => Math.max(...dot) > 64 && ratio(dot, LIGHTEST_RIGHT) >= LEAST_RATIO;
  for (const [at, dot] of dotsOf(canvas).entries()) {
    const [x, y] = [at % width, Math.floor(at / width)];
    const before = x && y ? Math.min(sides[at - 1], sides[at - width], sides[at - width - 1]) : 0;
    sides[at] = standsOut(dot) ? before + 1 : 0;
    if (sides[at] >= LEAST_SQUARE) middles.push([x, y].map((end) => end + 1 - LEAST_SQUARE / 2));
  }
  return middles;
}

// The first of `points` that has none of `others` within `reach` along both axes.
function firstLonely(points, others, reach) {
  const square = (point) => point.map((place) => Math.floor(place / reach));
  const bySquare = Map.groupBy(others, (point) => square(point).join());
  const isClose = (one, other) => one.every((place, at) => Math.abs(place - other[at]) <= reach);
  return points.find((point) => {
    const [x, y] = square(point);
    const hasCompany = (dx, dy) =>
      bySquare.get([x + dx, y + dy].join())?.some((other) => isClose(point, other));
    return ![0, -1, 1].some((dx) => [0, -1, 1].some((dy) => hasCompany(dx, dy)));
  });
}

function differenceFlaws(row, [width, height, depth], wrong) {
  const flaws = [];
  for (let layer = 0; layer < depth; layer++) {
    const label = depth > 1 ? `difference, layer ${layer}` : "difference";
    const canvas = row.querySelector(`canvas[aria-label="${label}"]`);
    const isWhole = canvas.getBoundingClientRect().right <= innerWidth;
    if (canvas.clientWidth < canvas.width || !isWhole) flaws.push(`${label} is shrunk or cut`);
    const [zoomX, zoomY] = [canvas.width / width, canvas.height / height];
    const places = wrong
      .filter((pixel) => Math.floor(pixel / width / height) === layer)
      .map((pixel) => [pixel % width, Math.floor(pixel / width) % height])
      .map(([x, y]) => [(x + 0.5) * zoomX, (y + 0.5) * zoomY]);
    const squares = brightSquares(canvas);
    const hidden = firstLonely(places, squares, REACH);
    if (hidden) flaws.push(`${label} shows nothing near ${hidden}`);
    const invented = firstLonely(squares, places, REACH + Math.max(zoomX, zoomY) / 2);
    if (invented) flaws.push(`${label} shows a fault at ${invented}, where none is`);
  }
  return flaws;
}

function looksDifferent(row, expected) {
  const label = expected.getAttribute("aria-label").replace("expected", "actual");
  const [one, other] = [expected, row.querySelector(`canvas[aria-label="${label}"]`)].map(dotsOf);
  // The red ring that is drawn around a wrong place says nothing of its value.
  const differs = (dot, at) =>
    other[at].join() !== "255,48,48" &&
    dot.some((level, part) => Math.abs(level - other[at][part]) >= LEAST_LEVELS);
  return one.filter(differs).length >= LEAST_DOTS;
}

function mapFlaws(row, elements, wrong) {
  const map = row.querySelector(".map");
  const colourOf = (node) => getComputedStyle(node).backgroundColor.match(/\d+/g).map(Number);
  const bars = [...map.children]
    .filter((bar) => ratio(colourOf(bar), colourOf(map)) >= LEAST_RATIO)
    .map((bar) => bar.getBoundingClientRect())
    .filter(({ width, height }) => Math.min(width, height) >= LEAST_SQUARE);
  const { left, right } = map.getBoundingClientRect();
  const isShown = (element) => {
    const x = left + ((element + 0.5) / elements) * (right - left);
    return bars.some((bar) => bar.left - 2 <= x && x <= bar.right + 2 && bar.right <= right);
  };
  const hidden = wrong.find((element) => !isShown(element));
  return hidden === undefined ? [] : [`the map has no bar for element ${hidden}`];
}

// All that keeps a reader from seeing what is wrong. `wrong` numbers the wrong elements. If
// `isBlatant`, the pictures of the whole image must differ, and otherwise a close-up will do.
function flawsOf({ name, size, isImage, isBlatant, wrong }) {
  const isNamed = (row) => row.querySelector(".name").textContent === `a.cl::${name}`;
  const row = [...document.querySelectorAll("details")].find(isNamed);
  if (!row.open) row.firstChild.click();
  const flaws = mapFlaws(row, size[0] * size[1] * size[2], wrong);
  if (isImage) {
    flaws.push(...differenceFlaws(row, size, wrong));
    const excluded = isBlatant ? ":not([aria-label$=close-up])" : "";
    const selector = `canvas[aria-label^=expected]${excluded}`;
    const differs = [...row.querySelectorAll(selector)].some((one) => looksDifferent(row, one));
    if (!differs) flaws.push("the expected and the actual picture look the same");
  }
  return flaws.map((flaw) => `${name}: ${flaw}`);
}
