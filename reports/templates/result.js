// Draws one result: its line in a list, its details, and the buttons that lead to it.

const onDevice = (result) => run.devices.length > 1 && faint(" on ", prose(result.device));
const section = (title, text) => text && [element("h3", {}, title), block(text)];

// Opens a result in the dialog. From within the dialog it takes the place of the one that is there.
function resultButton(result, label, current) {
  return button(
    {
      class: `status ${result.status} ${isFailure(result) ? "wrong" : ""}`,
      title: `${result.status}: ${result.id}`,
      "aria-current": result === current,
      click: () => go({ open: result, inDialog: true }, { replace: byId("dialog").open }),
    },
    label,
  );
}

// A "strip" is a row of buttons, with one for each of several results that belong together.
function strip(name, results, labelOf, current) {
  const buttons = results.map((result) => resultButton(result, labelOf(result), current));
  return element("div", { class: "strip", role: "group", "aria-label": name }, buttons);
}

function sizeStrip(results, current) {
  const mark = (result) => (isFailure(result) ? "✗" : result.status === "pass" ? "✓" : "–");
  return strip("Local sizes", results, (it) => `${mark(it)} ${it.swept_size}`, current);
}

function deviceStrip(result) {
  const label = (it) => prose(`${it.status} on ${it.device}`);
  return strip("Devices", byTest.get(testKey(result)), label, result);
}

// Of the results that one failed build stopped, only one has the whole log.
function linkToWholeLog(result) {
  const length = (it) => it.detail.length + (it.build_log ?? "").length;
  const alike = result.whole_file ? byCause.get(causeKey(result)) : [];
  const fullest = alike.reduce((best, it) => (length(it) > length(best) ? it : best), result);
  if (fullest === result) return [];
  return [
    element("h3", {}, "The same fault, told at more length"),
    strip("The same fault", [fullest], (it) => prose(it.id)),
  ];
}

// A warning's text ends with the name of its kind, which a badge shows instead.
function warningText(text, kind) {
  const suffix = ` [${kind}]`;
  const words = kind && text.endsWith(suffix) ? text.slice(0, -suffix.length) : text;
  const badge = kind && [element("span", { class: "badge warning" }, kind), " "];
  return element("p", { class: "warning-text" }, badge, prose(words));
}

// Where the result comes from, and a button that copies a link to it.
function origin(result) {
  const observed = result.observed && `; the test's own status was ${result.observed}`;
  const link = linkTo(result);
  const shownLink = element("pre", { hidden: "" }, link);
  const words = [prose(`${result.place} on ${result.device}`), observed];
  const line = element("div", { class: "faint" }, words, copyButton("Copy link", link, shownLink));
  return [line, shownLink];
}

// The detail of a shrunk failure ends with a test to paste, which gets a section of its own.
function detailSections({ detail, trials }) {
  const test = trials?.failing_test;
  if (!test) return section("Detail", detail);
  const before = detail.replace(test.trimEnd(), "").trimEnd();
  return [section("Detail", before), copiableSection("The failing test", test)];
}

function errorSection({ largest_error: error }) {
  if (!error) return [];
  const title = error.approximate ? "Largest error, approximate" : "Largest error";
  const size = `${Number(error.spec_ulp.toPrecision(3))} spec_ulp at ${error.place}`;
  return section(title, `${size}: expected ${error.expected}, got ${error.actual}`);
}

function body(result) {
  const guideOf = (index) => result.picture_guides?.find((guide) => guide.mismatch === index);
  return element(
    "div",
    { class: "body" },
    origin(result),
    isSwept(result) && sizeStrip(sweeps.get(sweepKey(result)), result),
    result.disagreement && deviceStrip(result),
    detailSections(result),
    errorSection(result),
    linkToWholeLog(result),
    result.mismatches?.map((map, index) => mismatch(map, guideOf(index))),
    hasWarnings(result) && element("h3", {}, "Warnings"),
    result.warnings.map((text, at) => warningText(text, result.warning_kinds?.[at])),
    section("Build log", result.build_log),
    result.repeat && copiableSection("To repeat", result.repeat),
  );
}

function heading(tag, result, attributes = {}) {
  const badge = (tone, text) => [" ", element("span", { class: `badge ${tone}` }, text)];
  return element(
    tag,
    { class: "heading", ...attributes },
    element("span", { class: `status ${result.status}` }, result.status),
    element(
      "span",
      { class: "name" },
      prose(result.id),
      onDevice(result),
      result.disagreement && badge("fail", result.disagreement),
      hasWarnings(result) && badge("warning", counted(result.warnings.length, "warning")),
    ),
    element("span", { class: "time faint" }, time(result.seconds)),
    element("span", { class: "message" }, prose(result.message)),
  );
}

// The row of each result that the list shows now.
const rowOf = new Map();

// The body is only made when a row is first opened, because most rows never are.
function openRow(result) {
  const row = rowOf.get(result);
  if (row.children.length === 1) row.append(body(result));
  row.open = true;
}

function resultRow(result, isOpen) {
  const click = (event) => {
    event.preventDefault();
    row.open = !row.open;
    if (row.open) go({ open: result });
    else if (readAddress().open === result) go({});
  };
  const row = element("details", {}, heading("summary", result, { click }));
  rowOf.set(result, row);
  if (isOpen) openRow(result);
  return row;
}

// Shows `result` in the page's one dialog, or closes that if there is none.
function drawDialog(result) {
  const dialog = byId("dialog");
  if (!result) {
    dialog.close();
    byId("dialog-result").replaceChildren();
    return;
  }
  const stripName = document.activeElement.closest(".strip")?.getAttribute("aria-label");
  dialog.setAttribute("aria-label", result.id);
  byId("dialog-result").replaceChildren(heading("div", result), body(result));
  if (!dialog.open) dialog.showModal();
  // The button that was pressed is gone, so its successor takes the focus.
  const successor = dialog.querySelector(`[aria-label="${stripName}"] [aria-current="true"]`);
  (successor ?? dialog.querySelector("button")).focus();
}
