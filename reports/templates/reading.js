// Keeps across a reload what is the reader's own and no part of a link: the theme, the rows that
// are open, and the place on the page.

const rowKey = (result) => JSON.stringify([result.caseId, result.swept_size, result.device]);

// A page in a sandbox has no storage, and then forgets. Even to name the storage throws there.
function recall(storage, key) {
  try {
    return JSON.parse(window[storage].getItem(`kernlit ${key}`));
  } catch {
    return null;
  }
}

function remember(storage, key, value) {
  try {
    window[storage].setItem(`kernlit ${key}`, JSON.stringify(value));
  } catch {
    // See `recall`.
  }
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme
    ? style.colorScheme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = isDark ? "light" : "dark";
  remember("localStorage", "theme", style.colorScheme);
}

function restoreTheme() {
  document.documentElement.style.colorScheme = recall("localStorage", "theme") ?? "";
}

// The place is counted from the first row in sight, because a new run may have written the file
// again with other rows above it.
function rememberReading(drawnRows) {
  const rows = [...rowOf];
  const inSight = rows.find(([, row]) => row.getBoundingClientRect().bottom > 0);
  remember("sessionStorage", location.pathname, {
    address: location.hash,
    drawnRows,
    open: rows.filter(([, row]) => row.open).map(([result]) => rowKey(result)),
    closed: rows.filter(([, row]) => !row.open).map(([result]) => rowKey(result)),
    anchor: inSight && scrollY > 0 && rowKey(inSight[0]),
    anchorTop: inSight?.[1].getBoundingClientRect().top,
    scrollY,
  });
}

// What was being read, if the reader has come back to it by a reload, Back or Forward.
function lastReading() {
  const reading = recall("sessionStorage", location.pathname);
  const isReturn = performance.getEntriesByType("navigation")[0]?.type !== "navigate";
  return isReturn && reading?.address === location.hash ? reading : undefined;
}

function restoreReading(reading) {
  const [open, closed] = [new Set(reading.open), new Set(reading.closed)];
  let anchor;
  for (const [result, row] of rowOf) {
    const key = rowKey(result);
    if (open.has(key)) openRow(result);
    if (closed.has(key)) row.open = false;
    if (key === reading.anchor) anchor = row;
  }
  if (anchor) scrollBy(0, anchor.getBoundingClientRect().top - reading.anchorTop);
  else scrollTo(0, reading.scrollY);
}
