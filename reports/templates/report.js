// Draws the totals, the controls and the views, and keeps them in step with the address.

// Rows are drawn a page at a time, which keeps 100,000 results quick.
const PAGE = 200;
// A failure among this many first rows starts with its details open.
const OPEN_AT_FIRST = 3;
// A warning names at most this many of the results that have it.
const MAX_NAMED = 5;

const disagree = (results) => results.some((result) => result.disagreement);

// One test on every device.
function gridRow(results) {
  const cells = run.devices.map((device) => {
    const result = results.find((result) => result.device === device.name);
    return element("td", {}, result && resultButton(result, result.status));
  });
  const words = results.find((result) => result.disagreement)?.disagreement;
  const badge = words && element("span", { class: "badge fail" }, words);
  const name = element("th", { scope: "row" }, prose(results[0].id), badge);
  return element("tr", { class: words ? "disagree" : "" }, name, cells);
}

// Each distinct warning with its results. Those of one kind stand together, the rarest kind first.
function warningRows(results) {
  const all = results.flatMap((result) =>
    result.warnings.map((text, at) => ({ text, kind: result.warning_kinds?.[at], result })),
  );
  const rows = [...groupBy(all, (warning) => warning.text).values()];
  const kinds = [...groupBy(rows, ([warning]) => warning.kind).values()];
  return kinds.sort((a, b) => a.length - b.length).flat();
}

function warningRow(warnings) {
  const [{ kind, text }] = warnings;
  const named = warnings.slice(0, MAX_NAMED).map((warning) => warning.result);
  const others = warnings.length - named.length;
  const links = strip("Results", named, (result) => [prose(result.id), onDevice(result)]);
  if (others > 0) links.append(faint(`and ${count(others)} more`));
  return element("div", { class: "entry" }, warningText(text, kind), links);
}

// The views by their names in the address. `rows` turns the results that pass the filters into
// rows, and `draw` turns one row into a node.
const VIEWS = {
  results: {
    title: "Results",
    rows: (results) => results,
    draw: (result, index) => resultRow(result, index < OPEN_AT_FIRST && isFailure(result)),
  },
  devices: {
    title: "By device",
    rows: (results) => firstThose(disagree, distinct(results.map((it) => byTest.get(testKey(it))))),
    draw: gridRow,
    frame: () => {
      const head = tableHead(["Test", ...run.devices.map((device) => device.name)]);
      return element("table", {}, head, element("tbody", {}));
    },
  },
  sweeps: {
    title: "Sweeps",
    rows: (results) => distinct(results.filter(isSwept).map((it) => sweeps.get(sweepKey(it)))),
    draw: (results) => {
      const name = [prose(results[0].caseId), onDevice(results[0])];
      return element("div", { class: "entry" }, name, sizeStrip(results));
    },
  },
  slowest: {
    title: "Slowest",
    rows: (results) => results.sort((a, b) => b.seconds - a.seconds),
    draw: (result) => resultRow(result, false),
  },
  warnings: { title: "Warnings", rows: warningRows, draw: warningRow },
};
const viewNames = Object.keys(VIEWS).filter(
  (name) => name !== "warnings" || presentTraits.includes("warnings"),
);

// What is on the page now.
const shown = { address: undefined, view: undefined, rows: [], drawn: 0, open: undefined };

function drawPage() {
  const parent = byId("view").querySelector("tbody") ?? byId("view");
  const nodes = shown.rows
    .slice(shown.drawn, shown.drawn + PAGE)
    .map((row, index) => shown.view.draw(row, shown.drawn + index));
  parent.append(...nodes);
  shown.drawn += nodes.length;
  byId("shown").textContent = shown.rows.length
    ? `Showing ${count(shown.drawn)} of ${count(shown.rows.length)}.`
    : "Nothing matches.";
  byId("more").lastElementChild.hidden = shown.drawn === shown.rows.length;
  return nodes;
}

function drawList(state) {
  drawFilters(state);
  shown.view = VIEWS[state.view];
  shown.rows = shown.view.rows(filtered(inOrder, state));
  shown.drawn = 0;
  rowOf.clear();
  byId("view").replaceChildren(shown.view.frame?.() ?? "");
  drawPage();
}

// Makes the controls, the list and the open result agree with the address.
function drawState() {
  const state = readAddress();
  for (const it of byId("views").children) it.setAttribute("aria-pressed", it.value === state.view);
  byId("lost").hidden = !state.isLost;

  const address = String(listAddress(state));
  if (address !== shown.address) drawList(state);
  shown.address = address;
  // A linked result whose row is not drawn opens in the dialog too.
  const isInList = !state.inDialog && rowOf.has(state.open);
  shown.open = isInList ? state.open : undefined;
  if (isInList) openRow(state.open);
  drawDialog(isInList ? undefined : state.open);
}

// For an address that did not come from a control: a link, a reload, Back or Forward.
function followAddress() {
  const { open, inDialog } = readAddress();
  if (rowOf.has(shown.open) && shown.open !== open && !inDialog) rowOf.get(shown.open).open = false;
  drawState();
  rowOf.get(shown.open)?.scrollIntoView();
}

function drawTotals() {
  for (const line of byId("notices").querySelectorAll("span")) {
    line.replaceChildren(...prose(line.textContent));
  }
  for (const lines of byId("notices").querySelectorAll("pre")) {
    lines.replaceWith(block(lines.textContent));
  }
  const part = (tone, size) => element("span", { class: tone, style: `flex: ${size}` });
  byId("bar").append(...present.map((status) => part(status, byStatus.get(status).length)));
  if (data.is_cut_short) byId("bar").append(part("missing", run.not_run ?? 1));

  const rows = run.devices.map(({ name, platform, driver_version }) => {
    const cells = present.map((status) => {
      const results = byStatus.get(status).filter((result) => result.device === name);
      return element("td", { class: "number" }, count(results.length));
    });
    const driver = element("small", { class: "faint" }, prose(`${platform} ${driver_version}`));
    return element("tr", {}, element("th", { scope: "row" }, prose(name), driver), cells);
  });
  byId("devices").append(tableHead(["Device", ...present]), element("tbody", {}, rows));
  byId("devices").hidden = rows.length === 0;

  const click = () => go({ ...NO_FILTERS, view: "devices", traits: ["disagree"] });
  byId("disagreements").append(
    `The devices disagree on ${counted(data.disagreements.length, "test")}. `,
    button({ click }, "Compare them"),
  );
  byId("disagreements").hidden = data.disagreements.length === 0;
}

function drawControls() {
  byId("toggles").append(...TOGGLES.map(toggleButton));
  for (const view of viewNames) {
    byId("views").append(button({ value: view, click: () => go({ view }) }, VIEWS[view].title));
  }
  byId("device").append(...run.devices.map(({ name }) => element("option", { value: name }, name)));
  byId("device").hidden = run.devices.length < 2;
  byId("results").hidden = run.results.length === 0;
}

function listen() {
  // One search is one step for Back, however many keys it took.
  byId("search").addEventListener("input", ({ target }) => {
    const { search, open } = readAddress();
    go({ search: target.value }, { replace: Boolean(search && target.value && !open) });
  });
  byId("device").addEventListener("change", ({ target }) => go({ device: target.value }));
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("more").lastElementChild.addEventListener("click", () =>
    drawPage()[0]?.querySelector("summary, button").focus(),
  );
  // A dialog that the address closed is empty by now, and needs no new address.
  byId("dialog").addEventListener("close", ({ target }) => {
    if (!target.open && byId("dialog-result").hasChildNodes()) go({});
  });
  byId("clear").addEventListener("click", () => go(NO_FILTERS));
  byId("theme").addEventListener("click", switchTheme);
  document.addEventListener("keydown", (event) => {
    if (event.key !== "/" || event.target === byId("search")) return;
    event.preventDefault();
    byId("search").focus();
  });
  window.addEventListener("hashchange", followAddress);
  window.addEventListener("pagehide", () => rememberReading(shown.drawn));
}

function start() {
  // The browser would restore the distance from the top, which depends on the rows that are open.
  history.scrollRestoration = "manual";
  followAddress();
  const reading = lastReading();
  if (!reading) return;
  while (shown.drawn < Math.min(reading.drawnRows, shown.rows.length)) drawPage();
  // The result that the address names may have its row only now.
  drawState();
  restoreReading(reading);
}

restoreTheme();
drawTotals();
drawControls();
listen();
start();
