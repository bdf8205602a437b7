// What the page's parts share. Text goes in through textContent and attributes, never as markup.
const byId = (id) => document.getElementById(id);
const { proteins, notes } = JSON.parse(byId("index").textContent);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const counted = (count, one, many = `${one}s`) => `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
const identifier = ({ name }) => name.trim().split(/\s/)[0];

function add(parent, tag, text = "") {
  return Object.assign(parent.appendChild(document.createElement(tag)), { textContent: text });
}

function summarise({ summary }) {
  const shares = { helix: summary.helix, strand: summary.strand, disordered: summary.disorder };
  const parts = [counted(summary.length, "residue")];
  for (const [word, share] of Object.entries(shares)) {
    if (share !== null) parts.push(`${Math.round(100 * share)}% ${word}`);
  }
  if (summary.barrel_strands) parts.push(`a barrel of ${summary.barrel_strands} strands`);
  if (summary.membrane_helices) parts.push(counted(summary.membrane_helices, "membrane helix", "membrane helices"));
  if (summary.membrane_strands) parts.push(counted(summary.membrane_strands, "membrane strand"));
  if (summary.signal_peptide) parts.push("a signal peptide");
  return parts.join(", ");
}

// A long list is one stop for the Tab key, and the arrow keys move inside it.
function moveByArrows(container, selector) {
  container.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1, PageDown: 10, PageUp: -10, End: 1e9, Home: -1e9 }[event.key];
    const items = [...container.querySelectorAll(selector)];
    if (!step || !items.length) return;
    event.preventDefault();
    items[clamp(items.indexOf(event.target) + step, 0, items.length - 1)].focus();
  });
  container.addEventListener("focusin", ({ target }) => target.matches(selector) && makeTabStop(container, target));
}

function makeTabStop(container, item) {
  for (const other of container.querySelectorAll("[tabindex='0']")) other.tabIndex = -1;
  if (item) item.tabIndex = 0;
}
