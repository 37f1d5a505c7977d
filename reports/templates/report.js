// Draws the report from the embedded run.
//
// Text from the run only ever becomes a text node or an attribute's value and is never parsed as
// HTML, so no name or log can add markup to the page.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const { run, verdict } = data;
for (const [place, result] of run.results.entries()) {
  result.caseId = data.swept_cases[place] ?? result.id;
}

const WORST_FIRST = [
  "crash",
  "timeout",
  "error",
  "fail",
  "xpass",
  "flaky",
  "xfail",
  "skip",
  "pass",
];
const FAILURES = new Set(WORST_FIRST.slice(0, 5));
// Rows are drawn a page at a time, which keeps 100,000 results quick.
const PAGE = 200;
// A failure among this many first rows starts with its details open.
const OPEN_AT_FIRST = 3;

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const time = (seconds) =>
  seconds < 1 ? `${(seconds * 1000).toFixed(1)} ms` : `${seconds.toFixed(2)} s`;
const isSwept = (result) => Boolean(result.swept_size);
const distinct = (items) => [...new Set(items)];
const testKey = (result) => JSON.stringify([result.caseId, result.swept_size]);
const sweepKey = (result) => JSON.stringify([result.caseId, result.device]);

// Makes an element. An attribute whose value is a function becomes a listener for that event.
// Children may be nested in arrays, and a falsy child is left out.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(2)) if (child) node.append(child);
  return node;
}

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(key(item));
    if (group) group.push(item);
    else groups.set(key(item), [item]);
  }
  return groups;
}

const byStatus = groupBy(run.results, (result) => result.status);
const present = WORST_FIRST.filter((status) => byStatus.has(status));
const worstFirst = present.flatMap((status) => byStatus.get(status));
const byTest = groupBy(run.results, testKey);
const sweeps = groupBy(run.results.filter(isSwept), sweepKey);
const searchText = new Map(
  run.results.map((result) => [result, `${result.id}\n${result.message}`.toLowerCase()]),
);
const state = { view: "Results", statuses: new Set(), rows: [], drawn: 0 };

function section(title, text) {
  return text && [element("h3", {}, title), element("pre", { tabindex: 0 }, text)];
}

function picture(caption, pixels, { width, height }) {
  const canvas = element("canvas", {
    width,
    height,
    role: "img",
    "aria-label": `${caption} image`,
  });
  const image = new ImageData(width, height);
  for (let pixel = 0; pixel < width * height; pixel++) {
    const colour = parseInt(pixels.slice(pixel * 6, pixel * 6 + 6), 16);
    image.data.set([colour >> 16, (colour >> 8) & 255, colour & 255, 255], pixel * 4);
  }
  canvas.getContext("2d").putImageData(image, 0, 0);
  return element("figure", {}, canvas, element("figcaption", { class: "faint" }, caption));
}

function mismatchMap(map) {
  const bins = map.wrong.map((wrong, index) => {
    const first = index * map.bin_size;
    const size = Math.min(map.bin_size, map.elements - first);
    const title = `${wrong} wrong in elements ${first} to ${first + size - 1}`;
    return element("span", { title, style: `opacity: ${wrong && 0.35 + (0.65 * wrong) / size}` });
  });
  const total = map.wrong.reduce((sum, wrong) => sum + wrong, 0);
  const label = `${map.argument}: ${count(total)} of ${count(map.elements)} elements are wrong`;
  const pictures =
    map.pictures &&
    ["expected", "actual", "difference"].map((name) =>
      picture(name, map.pictures[name], map.pictures),
    );
  return [
    element("h3", {}, label),
    element("div", { class: "map", role: "img", "aria-label": label }, bins),
    element(
      "div",
      { class: "scale faint" },
      element("span", {}, "0"),
      element("span", {}, count(map.elements - 1)),
    ),
    pictures && element("div", { class: "pictures" }, pictures),
  ];
}

function body(result) {
  const place = result.line ? `${result.file}:${result.line}` : result.file;
  return element(
    "div",
    { class: "body" },
    element("div", { class: "faint" }, `${place} on ${result.device}`),
    result.swept_size && strip(sweeps.get(sweepKey(result))),
    section("Detail", result.detail),
    (result.mismatches ?? []).map(mismatchMap),
    section("Warnings", result.warnings.join("\n")),
    section("Build log", result.build_log),
    section("To repeat", result.repeat),
  );
}

function resultRow(result, open) {
  const device =
    run.devices.length > 1 && element("span", { class: "faint" }, ` on ${result.device}`);
  const summary = element(
    "summary",
    {},
    element("span", { class: `status ${result.status}` }, result.status),
    element("span", {}, result.id, device),
    element("span", { class: "faint" }, time(result.seconds)),
    result.message && element("span", { class: "message" }, result.message),
  );
  // The body is only made when the row is first opened, because most rows never are.
  const fill = () => {
    if (row.children.length === 1) row.append(body(result));
  };
  const row = element("details", { toggle: fill }, summary);
  row.open = open;
  if (open) fill();
  return row;
}

function showAlone(result) {
  const close = element("form", { method: "dialog" }, element("button", {}, "Close"));
  const dialog = element(
    "dialog",
    { "aria-label": result.id, close: () => dialog.remove() },
    close,
    resultRow(result, true),
  );
  document.body.append(dialog);
  dialog.showModal();
}

function resultButton(result, label) {
  const wrong = FAILURES.has(result.status) ? "wrong" : "";
  const title = `${result.status}: ${result.id}`;
  return element(
    "button",
    {
      type: "button",
      class: `status ${result.status} ${wrong}`,
      title,
      click: () => showAlone(result),
    },
    label,
  );
}

// A "strip" is a row of buttons, with one for each local size of a sweep.
function strip(results) {
  const mark = (status) => (FAILURES.has(status) ? "✗" : status === "pass" ? "✓" : "–");
  const buttons = results.map((result) =>
    resultButton(result, `${mark(result.status)} ${result.swept_size}`),
  );
  return element("div", { class: "strip", role: "group", "aria-label": "Local sizes" }, buttons);
}

// One test on every device. The row is marked if the devices that ran the test disagree.
function gridRow(results) {
  const opinions = new Set(results.map((result) => result.observed ?? result.status));
  opinions.delete("skip");
  const cells = run.devices.map((device) => {
    const result = results.find((result) => result.device === device.name);
    return element("td", {}, result && resultButton(result, result.status));
  });
  return element(
    "tr",
    { class: opinions.size > 1 ? "disagree" : "" },
    element("th", { scope: "row" }, results[0].id),
    cells,
  );
}

function tableHead(titles) {
  return element(
    "thead",
    {},
    element(
      "tr",
      {},
      titles.map((title) => element("th", { scope: "col" }, title)),
    ),
  );
}

// `rows` turns the results that pass the filters into rows, and `draw` turns one row into a node.
const VIEWS = {
  Results: {
    rows: (results) => results,
    draw: (result, index) =>
      resultRow(result, index < OPEN_AT_FIRST && FAILURES.has(result.status)),
  },
  "By device": {
    rows: (results) => distinct(results.map((result) => byTest.get(testKey(result)))),
    draw: gridRow,
    frame: () =>
      element(
        "table",
        {},
        tableHead(["Test", ...run.devices.map((device) => device.name)]),
        element("tbody", {}),
      ),
  },
  Sweeps: {
    rows: (results) =>
      distinct(results.filter(isSwept).map((result) => sweeps.get(sweepKey(result)))),
    draw: (results) =>
      element(
        "div",
        { class: "sweep" },
        results[0].caseId,
        element("span", { class: "faint" }, ` on ${results[0].device}`),
        strip(results),
      ),
  },
  Slowest: {
    rows: (results) => results.sort((a, b) => b.seconds - a.seconds),
    draw: (result) => resultRow(result, false),
  },
};

function drawPage() {
  const parent = byId("view").querySelector("tbody") ?? byId("view");
  const nodes = state.rows
    .slice(state.drawn, state.drawn + PAGE)
    .map((row, index) => VIEWS[state.view].draw(row, state.drawn + index));
  parent.append(...nodes);
  state.drawn += nodes.length;
  byId("shown").textContent = state.rows.length
    ? `Showing ${count(state.drawn)} of ${count(state.rows.length)}.`
    : "Nothing matches.";
  byId("more").lastElementChild.hidden = state.drawn === state.rows.length;
  return nodes;
}

function redraw() {
  const words = byId("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const device = byId("device").value;
  const passes = (result) =>
    (!state.statuses.size || state.statuses.has(result.status)) &&
    (!device || result.device === device) &&
    words.every((word) => searchText.get(result).includes(word));
  const view = VIEWS[state.view];
  state.rows = view.rows(worstFirst.filter(passes));
  state.drawn = 0;
  byId("view").replaceChildren(view.frame?.() ?? "");
  for (const button of byId("views").children)
    button.setAttribute("aria-pressed", button.textContent === state.view);
  drawPage();
}

function drawTotals() {
  byId("verdict").className = verdict.tone;
  byId("verdict").textContent = verdict.text;
  byId("bar").append(
    ...present.map((status) =>
      element("span", { class: status, style: `flex: ${byStatus.get(status).length}` }),
    ),
  );

  const rows = run.devices.map((device) => {
    const counts = present.map(
      (status) => byStatus.get(status).filter((result) => result.device === device.name).length,
    );
    const cells = [device.platform, device.driver_version, ...counts.map(count)].map((text) =>
      element("td", {}, text),
    );
    return element("tr", {}, element("th", { scope: "row" }, device.name), cells);
  });
  byId("devices").append(
    tableHead(["Device", "Platform", "Driver", ...present]),
    element("tbody", {}, rows),
  );
  const notes = [
    run.not_run && `The run stopped early: ${count(run.not_run)} cases did not run.`,
    run.shard && `This is only shard ${run.shard.index} of ${run.shard.count}.`,
    ...(run.warnings ?? []),
  ];
  byId("notes").append(...notes.filter(Boolean).map((note) => element("li", {}, note)));
}

function drawControls() {
  for (const status of present) {
    const click = ({ currentTarget }) => {
      if (!state.statuses.delete(status)) state.statuses.add(status);
      currentTarget.setAttribute("aria-pressed", state.statuses.has(status));
      redraw();
    };
    const label = `${count(byStatus.get(status).length)} ${status}`;
    byId("statuses").append(
      element(
        "button",
        { type: "button", class: `status ${status}`, "aria-pressed": false, click },
        label,
      ),
    );
  }
  for (const name of Object.keys(VIEWS)) {
    const click = () => {
      state.view = name;
      redraw();
    };
    byId("views").append(element("button", { type: "button", click }, name));
  }
  byId("device").append(
    ...run.devices.map((device) => element("option", { value: device.name }, device.name)),
  );
  byId("device").hidden = run.devices.length < 2;
  byId("filters").addEventListener("input", redraw);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("more").lastElementChild.addEventListener("click", () =>
    drawPage()[0]?.querySelector("summary, button").focus(),
  );
  byId("theme").addEventListener("click", () => {
    const { style } = document.documentElement;
    const isDark = style.colorScheme
      ? style.colorScheme === "dark"
      : matchMedia("(prefers-color-scheme: dark)").matches;
    style.colorScheme = isDark ? "light" : "dark";
  });
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
}

drawTotals();
drawControls();
redraw();
