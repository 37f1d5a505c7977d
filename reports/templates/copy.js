// The buttons that copy a text.

// A page that is served over plain HTTP has no `navigator.clipboard`. It selects `node`, which
// holds the text, and copies the selection.
async function copy(text, node) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    node.hidden = false;
    getSelection().selectAllChildren(node);
    return node.textContent === text && document.execCommand("copy");
  }
}

// The button, and the words that say whether it worked.
function copyButton(label, text, node) {
  const outcome = element("span", { role: "status" });
  const click = async () => {
    outcome.textContent = (await copy(text, node)) ? "Copied." : "Copy the selected text.";
  };
  return [" ", button({ class: "copy", click }, label), " ", outcome];
}

function copiableSection(title, text) {
  const node = block(text);
  return [element("h3", {}, title, copyButton("Copy", text, node)), node];
}
