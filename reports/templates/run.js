// Reads the embedded run, and sorts and groups its results.

const data = JSON.parse(byId("data").textContent);
const { run } = data;

const FAILURES = new Set(["crash", "timeout", "error", "fail", "xpass"]);
const WORST_FIRST = [...FAILURES, "flaky", "xfail", "skip", "pass"];

// Such as `blur.cl:12`.
const PLACE = /\b[\w./-]{1,200}:\d+/g;

for (const [index, result] of run.results.entries()) {
  const { id, file, line, message, detail, warnings, warning_kinds } = result;
  result.caseId = data.swept_cases[index] ?? id;
  result.place = line ? `${file}:${line}` : file;
  result.searchText = [id, result.place, detail.match(PLACE), message, warnings, warning_kinds]
    .flat()
    .join("\n")
    .toLowerCase();
}
for (const indices of data.disagreements) {
  const results = indices.map((index) => run.results[index]);
  const statuses = new Set(results.map((result) => result.observed ?? result.status));
  const words = statuses.size > 1 ? "devices disagree" : "devices give different values";
  for (const result of results) result.disagreement = words;
}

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
  firstThose((result) => result.disagreement, worstFirst),
);
const byTest = groupBy(run.results, testKey);
const sweeps = groupBy(run.results.filter(isSwept), sweepKey);
// The results that one fault of a whole file stopped, such as a failed build.
const byCause = groupBy(
  run.results.filter((result) => result.whole_file),
  causeKey,
);
