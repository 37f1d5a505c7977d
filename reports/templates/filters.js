// The filters, and the buttons that turn them on and off.

const hasAnyFilter = ({ search, device, statuses, traits }) =>
  Boolean(search || device || statuses.length || traits.length);

// Those of `results` that pass all filters.
function filtered(results, { search, device, statuses, traits }) {
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  return results.filter(
    (result) =>
      (!statuses.length || statuses.includes(result.status)) &&
      (!device || result.device === device) &&
      traits.every((trait) => TRAITS.get(trait)(result)) &&
      words.every((word) => result.searchText.includes(word)),
  );
}

// A "toggle" adds its `value` to the state's `list` of filters, or takes it out. `label` is given
// the results that it stands for.
const TOGGLES = [
  {
    list: "traits",
    value: "disagree",
    tone: "fail",
    label: (results) => counted(distinct(results.map(testKey)).length, "disagreement"),
  },
  ...present.map((status) => ({
    list: "statuses",
    value: status,
    tone: status,
    label: (results) => `${count(results.length)} ${status}`,
  })),
  {
    list: "traits",
    value: "warnings",
    tone: "warning",
    label: (results) => `${count(results.length)} with warnings`,
  },
].filter(({ list, value }) => list === "statuses" || presentTraits.includes(value));

function toggleButton({ list, value, tone }) {
  const click = () => {
    const chosen = new Set(readAddress()[list]);
    if (!chosen.delete(value)) chosen.add(value);
    go({ [list]: [...chosen] });
  };
  return button({ value, class: `status ${tone}`, click });
}

// A toggle counts the results that pass it and the other filters. A result needs only one of the
// chosen statuses, so those do not narrow each other.
function drawFilters(state) {
  for (const [index, { list, value, label }] of TOGGLES.entries()) {
    const chosen = list === "statuses" ? [value] : [...state.traits, value];
    const node = byId("toggles").children[index];
    node.textContent = label(filtered(run.results, { ...state, [list]: chosen }));
    node.setAttribute("aria-pressed", state[list].includes(value));
  }
  if (byId("search").value !== state.search) byId("search").value = state.search;
  byId("device").value = state.device;
  byId("clear").setAttribute("aria-disabled", !hasAnyFilter(state));
}
