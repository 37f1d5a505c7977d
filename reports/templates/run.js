// Reads the embedded run, and sorts and groups its results.

const data = JSON.parse(byId("data").textContent);
const { run } = data;

const FAILURES = new Set(["crash", "timeout", "error", "fail", "xpass"]);
const WORST_FIRST = [...FAILURES, "flaky", "xfail", "skip", "pass"];

for (const [place, result] of run.results.entries()) {
  result.caseId = data.swept_cases[place] ?? result.id;
  result.searchText = [result.id, result.message, ...result.warnings, result.warning_kinds]
    .join("\n")
    .toLowerCase();
}
for (const place of data.disagreements.flat()) run.results[place].disagrees = true;

const distinct = (items) => [...new Set(items)];
const isFailure = (result) => FAILURES.has(result.status);
const isSwept = (result) => Boolean(result.swept_size);
const hasWarnings = (result) => result.warnings.length > 0;
const testKey = (result) => JSON.stringify([result.caseId, result.swept_size]);
const sweepKey = (result) => JSON.stringify([result.caseId, result.device]);
// Only the first result of a fault is sure to have all of a long message.
const causeKey = ({ file, device, message }) =>
  JSON.stringify([file, device, message.slice(0, 100)]);

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    const name = key(item);
    if (groups.has(name)) groups.get(name).push(item);
    else groups.set(name, [item]);
  }
  return groups;
}

// The items that pass `test`, and then the others. Both keep their order.
const firstThose = (test, items) => [...items.filter(test), ...items.filter((it) => !test(it))];

const byStatus = groupBy(run.results, (result) => result.status);
const present = WORST_FIRST.filter((status) => byStatus.has(status));
const worstFirst = present.flatMap((status) => byStatus.get(status));
const inOrder = firstThose(
  isFailure,
  firstThose((result) => result.disagrees, worstFirst),
);
const byTest = groupBy(run.results, testKey);
const sweeps = groupBy(run.results.filter(isSwept), sweepKey);
// The results that one fault of a whole file stopped, such as a failed build.
const byCause = groupBy(
  run.results.filter((result) => result.whole_file),
  causeKey,
);
