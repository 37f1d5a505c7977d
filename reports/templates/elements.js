// Makes elements, and puts numbers into words.
//
// Text from the run only ever becomes a text node or an attribute's value and is never parsed as
// HTML, so no name or log can add markup to the page.

// Control characters, and marks that change the direction of text, could disguise a name.
const HIDDEN = /[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]/g;
// A number as a message spells it, with its sign and its exponent.
const NUMBER = /(-?\d(?:[\d.,]*\d)?(?:e[-+]?\d+)?)/;
// A line that only points at a part of the line above it.
const CARETS = /^([ :|]*)(~*\^[~^]*)\n?$/;

const byId = (id) => document.getElementById(id);
const count = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
const time = (seconds) =>
  seconds < 1 ? `${(seconds * 1000).toFixed(1)} ms` : `${seconds.toFixed(2)} s`;
const spelledOut = (text) => text.replace(HIDDEN, (it) => `\\u{${it.charCodeAt(0).toString(16)}}`);

// Makes an element. An attribute whose value is a function becomes a listener for that event.
// Children may be nested in arrays, and a falsy child is left out.
function element(tag, attributes, ...children) {
  const node = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) node.append(typeof child === "string" ? spelledOut(child) : child);
  }
  return node;
}

const button = (attributes, ...children) =>
  element("button", { type: "button", ...attributes }, children);
const faint = (...children) => element("span", { class: "faint" }, children);

// Text that may wrap, but never within a number.
function prose(text) {
  const parts = text.split(NUMBER);
  return parts.map((part, index) =>
    index % 2 && part.length <= 26 ? element("span", { class: "number" }, part) : part,
  );
}

// Carets lose their place when lines wrap. So what they point at is also marked in the line above,
// and the style sheet shows the one or the other.
function markedLines(text) {
  const lines = text.split(/(?<=\n)/);
  return lines.map((line, index) => {
    if (index > 0 && CARETS.test(line)) return element("span", { class: "carets" }, line);
    const [, indent, carets] = CARETS.exec(lines[index + 1] ?? "") ?? [];
    if (!carets) return prose(line);
    const [start, end] = [indent.length, indent.length + carets.length];
    const marked = element("mark", {}, prose(line.slice(start, end)));
    return [prose(line.slice(0, start)), marked, prose(line.slice(end))];
  });
}

// Lines that wrap only on a narrow screen. Marks take many nodes, so a huge log stays plain text.
const block = (text) =>
  element("pre", { tabindex: 0 }, text.length < 20_000 ? markedLines(text) : text);

function tableHead(titles) {
  const cells = titles.map((title) => element("th", { scope: "col" }, prose(title)));
  return element("thead", {}, element("tr", {}, cells));
}
