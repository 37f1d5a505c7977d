// Keeps the view, the filters and the open result in the address.
//
// The address is the only home of that state. A control changes the address, and the page is then
// drawn from it, so a link, a reload and Back all show what the controls show.

// The filters that are no status, by their names in the address.
const TRAITS = new Map([
  ["disagree", (result) => result.disagreement],
  ["warnings", hasWarnings],
]);
const NO_FILTERS = { search: "", device: "", statuses: [], traits: [] };
const presentTraits = [...TRAITS.keys()].filter((name) => run.results.some(TRAITS.get(name)));

// A filter that this report has no control for is dropped, since it could not be turned off.
function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  const among = (name, known) => known.filter((value) => given.getAll(name).includes(value));
  const devices = run.devices.length > 1 ? run.devices.map((device) => device.name) : [];
  const isNamed = (result) =>
    result.caseId === given.get("open") &&
    (result.swept_size ?? null) === given.get("size") &&
    (!given.has("on") || result.device === given.get("on"));
  const open = given.has("open") ? inOrder.find(isNamed) : undefined;
  return {
    view: among("view", viewNames)[0] ?? "results",
    search: given.get("search") ?? "",
    device: among("device", devices)[0] ?? "",
    statuses: among("status", present),
    traits: among("only", presentTraits),
    open,
    inDialog: given.has("dialog"),
    isLost: given.has("open") && !open,
  };
}

// The part of an address that chooses the rows.
function listAddress({ view, search, device, statuses, traits }) {
  const address = new URLSearchParams();
  if (view !== "results") address.set("view", view);
  if (search) address.set("search", search);
  if (device) address.set("device", device);
  for (const status of statuses) address.append("status", status);
  for (const trait of traits) address.append("only", trait);
  return address;
}

function addressOf(state) {
  const address = listAddress(state);
  if (state.open) {
    address.set("open", state.open.caseId);
    if (isSwept(state.open)) address.set("size", state.open.swept_size);
    if (run.devices.length > 1) address.set("on", state.open.device);
    if (state.inDialog) address.set("dialog", "1");
  }
  return `#${address}`;
}

// It has no filters, so it shows the same to whoever follows it.
const linkTo = (result) =>
  location.href.split("#")[0] + addressOf({ ...NO_FILTERS, view: "results", open: result });

// Changes the state. No result stays open unless `changes` names one. With `replace`, Back skips
// the state that is left.
function go(changes, { replace = false } = {}) {
  const address = addressOf({ ...readAddress(), open: undefined, inDialog: false, ...changes });
  if (address !== (location.hash || "#")) {
    if (replace) history.replaceState(null, "", address);
    else history.pushState(null, "", address);
  }
  drawState();
}
