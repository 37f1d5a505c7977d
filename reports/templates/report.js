// Draws the totals, the controls and the views, and keeps them in step with the address.

// Rows are drawn a page at a time, which keeps 100,000 results quick.
const PAGE = 200;
// A failure among this many first rows starts with its details open.
const OPEN_AT_FIRST = 3;
// A warning names at most this many of the results that have it.
const MAX_NAMED = 5;

const disagree = (results) => results.some((result) => result.disagrees);

// One test on every device.
function gridRow(results) {
  const cells = run.devices.map((device) => {
    const result = results.find((result) => result.device === device.name);
    return element("td", {}, result && resultButton(result, result.status));
  });
  const name = element("th", { scope: "row" }, prose(results[0].id));
  return element("tr", { class: disagree(results) ? "disagree" : "" }, name, cells);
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

function drawList({ view, search, device, statuses, traits }) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const passes = (result) =>
    (!statuses.length || statuses.includes(result.status)) &&
    (!device || result.device === device) &&
    traits.every((trait) => TRAITS.get(trait)(result)) &&
    words.every((word) => result.searchText.includes(word));
  shown.view = VIEWS[view];
  shown.rows = shown.view.rows(inOrder.filter(passes));
  shown.drawn = 0;
  rowOf.clear();
  byId("view").replaceChildren(shown.view.frame?.() ?? "");
  drawPage();
}

// Makes the controls, the list and the open result agree with the address.
function drawState() {
  const state = readAddress();
  if (byId("search").value !== state.search) byId("search").value = state.search;
  byId("device").value = state.device;
  const pressed = [...state.statuses, ...state.traits];
  for (const it of byId("toggles").children) {
    it.setAttribute("aria-pressed", pressed.includes(it.value));
  }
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

  const everything = { search: "", device: "", statuses: [] };
  const click = () => go({ ...everything, view: "devices", traits: ["disagree"] });
  byId("disagreements").append(
    `The devices disagree on ${counted(data.disagreements.length, "test")}. `,
    button({ click }, "Compare them"),
  );
  byId("disagreements").hidden = data.disagreements.length === 0;
}

// A button that adds `value` to the state's `list` of filters, or takes it out.
function toggleButton(list, value, tone, label) {
  const click = () => {
    const chosen = new Set(readAddress()[list]);
    if (!chosen.delete(value)) chosen.add(value);
    go({ [list]: [...chosen] });
  };
  return button({ value, class: `status ${tone}`, click }, label);
}

function drawControls() {
  const toggles = present.map((status) =>
    toggleButton("statuses", status, status, `${count(byStatus.get(status).length)} ${status}`),
  );
  if (presentTraits.includes("disagree")) {
    const label = counted(data.disagreements.length, "disagreement");
    toggles.unshift(toggleButton("traits", "disagree", "fail", label));
  }
  if (presentTraits.includes("warnings")) {
    const label = `${count(run.results.filter(hasWarnings).length)} with warnings`;
    toggles.push(toggleButton("traits", "warnings", "warning", label));
  }
  byId("toggles").append(...toggles);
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
  window.addEventListener("hashchange", followAddress);
}

drawTotals();
drawControls();
listen();
followAddress();
