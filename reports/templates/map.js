// Draws which elements of an output are wrong.

// A share in percent. Rounding never turns some into none or all.
function percent(part, whole) {
  if (part < whole / 1000) return "under 0.1%";
  if (part < whole && part > whole * 0.999) return "over 99.9%";
  return `${Number(((100 * part) / whole).toFixed(1))}%`;
}

// The map has a bar for each part of the output that has wrong elements. The style sheet gives a
// bar a least size, and makes it higher with the share of the part that is wrong.
function mismatch(map, guide) {
  const noun = map.pictures ? "pixel" : "element";
  const bars = map.wrong.map((wrong, index) => {
    const first = index * map.bin_size;
    const size = Math.min(map.bin_size, map.elements - first);
    const title = `${count(wrong)} wrong in ${noun}s ${first} to ${first + size - 1}`;
    const [start, length] = [first / map.elements, size / map.elements];
    const style = `--start: ${start}; --length: ${length}; --share: ${wrong / size}`;
    return wrong > 0 && element("span", { title, style });
  });
  const total = map.wrong.reduce((sum, wrong) => sum + wrong, 0);
  const label =
    `${map.argument}: ${count(total)} of ${counted(map.elements, noun)} ` +
    `${total === 1 ? "is" : "are"} wrong (${percent(total, map.elements)})`;
  return [
    element("h3", {}, prose(label)),
    element("div", { class: "map", role: "img", "aria-label": label }, bars),
    element("div", { class: "scale" }, faint("0"), faint(count(map.elements - 1))),
    picturesOf(map, guide, total),
  ];
}
