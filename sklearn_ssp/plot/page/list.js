// The list of proteins: its search, order and filters, and the links to its entries.
const FEWEST_FOUND_RESIDUES = 3;
const SHARES = ["helix", "strand", "coil", "disorder", "confidence"];
const columns = Object.keys(proteins[0]?.summary ?? {}).filter((column) => proteins.some(({ summary }) => summary[column] !== null));
const folded = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toUpperCase();
const searchWords = () => folded(byId("search").value).split(/\s+/).filter(Boolean);
const copies = Map.groupBy(proteins, ({ name, checksum }) => `${checksum} ${name}`);
let listed = [];

for (const protein of proteins) {
  // The checksum tells proteins of one name apart. Only exact copies need a number too.
  const copy = copies.get(`${protein.checksum} ${protein.name}`).indexOf(protein);
  protein.folded = folded(protein.name);
  protein.link = add(byId("list"), "a", protein.name);
  protein.remark = add(protein.link, "small");
  const href = `#${encodeURIComponent(protein.name.toWellFormed())}&${protein.checksum}${copy ? `&${copy + 1}` : ""}`;
  Object.assign(protein.link, { href, title: protein.name, tabIndex: -1 });
}

const filters = columns.map((column) => {
  add(byId("sort"), "option", column);
  add(byId("filters"), "span", SHARES.includes(column) ? `${column}, 0 to 1` : column);
  const [least, most] = ["at least", "at most"].map((words, k) => {
    const properties = { type: "number", step: "any", placeholder: ["min", "max"][k], ariaLabel: `${column} ${words}` };
    return Object.assign(add(byId("filters"), "input"), properties);
  });
  return ({ summary: { [column]: value } }) =>
    (!least.value && !most.value) || (value !== null && !(value < least.valueAsNumber || value > most.valueAsNumber));
});

// Lower is better: a whole word of the name, a word's start, any part of it, and then the sequence.
function rank(protein, word) {
  if (protein.folded.includes(word)) {
    const parts = [identifier({ name: protein.folded }), ...protein.folded.split(/[^\p{L}\p{N}]+/u)];
    return parts[0] === word ? 0 : parts.includes(word) ? 1 : parts.some((part) => part.startsWith(word)) ? 2 : 3;
  }
  return protein.sequence.includes(word) ? 100 : Infinity;
}

function foundResidues(protein) {
  const found = new Set();
  for (const word of searchWords()) {
    if (word.length < FEWEST_FOUND_RESIDUES || protein.folded.includes(word)) continue;
    for (let at = protein.sequence.indexOf(word); at >= 0; at = protein.sequence.indexOf(word, at + 1)) {
      for (let k = 0; k < word.length; k++) found.add(at + k);
    }
  }
  return found;
}

function arrange() {
  const [words, column, sign] = [searchWords(), byId("sort").value, byId("descending").checked ? -1 : 1];
  const ranks = new Map(proteins.map((protein) => [protein, words.reduce((sum, word) => sum + rank(protein, word), 0)]));
  const byName = new Intl.Collator("en", { numeric: true }).compare;
  const inOrder = (a, b) => {
    if (column === "name") return sign * byName(a.name, b.name);
    if (!column) return ranks.get(a) - ranks.get(b);
    const [first, second] = [a.summary[column], b.summary[column]];
    return (first === null) - (second === null) || sign * (first - second);
  };
  listed = proteins.filter((protein) => ranks.get(protein) < Infinity && filters.every((passes) => passes(protein)));
  listed.sort((a, b) => (ranks.get(a) >= 100) - (ranks.get(b) >= 100) || inOrder(a, b));
  for (const protein of listed) {
    const value = columns.includes(column) ? `${column} ${protein.summary[column] ?? "unknown"}; ` : "";
    protein.remark.textContent = `${ranks.get(protein) >= 100 ? "found in the sequence; " : ""}${value}${summarise(protein)}`;
  }
  byId("list").replaceChildren(...listed.map(({ link }) => link));
  byId("count").textContent = `${listed.length.toLocaleString("en")} of ${counted(proteins.length, "protein")}`;
  makeTabStop(byId("list"), (listed.includes(requested) ? requested : listed[0])?.link);
}

// The protein that the address names, and anything that the reader must be told.
function linked() {
  if (location.hash.length < 2) return [proteins[0], proteins.length ? "" : "This report holds no protein."];
  const [[name], [checksum] = [], [copy] = [1]] = new URLSearchParams(location.hash.slice(1).replace(/[+=]/g, encodeURIComponent));
  const exact = proteins.filter((protein) => protein.name === name);
  const named = exact.length ? exact : proteins.filter((protein) => identifier(protein) === identifier({ name }));
  const same = named.filter((protein) => protein.checksum === checksum);
  if (same.length) return [same[copy - 1] ?? same[0], ""];
  if (named.length === 1 && (!checksum || exact.length)) {
    return [named[0], checksum ? "This protein's sequence has changed since the link was made." : ""];
  }
  const several = named.length > 1 && !checksum;
  return [null, several ? `${named.length} proteins are named "${name}". Choose one from the list.` : `"${name}" was not found in this report.`];
}

async function follow() {
  const [protein, message] = linked();
  Object.assign(byId("alert"), { textContent: message, hidden: !message });
  for (const one of proteins) one.link.ariaCurrent = one === protein ? "true" : null;
  if (listed.includes(protein)) makeTabStop(byId("list"), protein.link);
  await showProtein(protein);
}

byId("search").addEventListener("input", () => {
  arrange();
  showFound();
});
byId("search").addEventListener("keydown", (event) => {
  if (event.key === "Enter") listed[0]?.link.click();
  if (event.key === "ArrowDown") (event.preventDefault(), listed[0]?.link.focus());
});
byId("arrange").addEventListener("input", arrange);
addEventListener("hashchange", follow);
moveByArrows(byId("list"), "a");

const skipped = notes.filter((note) => note.startsWith("Error")).length;
byId("notes").hidden = !notes.length;
byId("notes").firstChild.textContent = [[skipped, "skipped record or file", "skipped records or files"], [notes.length - skipped, "note"]]
  .filter(([count]) => count)
  .map((parts) => counted(...parts))
  .join(", ");
for (const note of notes) add(byId("notes").lastChild, "li", note);
arrange();
follow();
// scrollIntoView would also move the place at which the Tab key starts.
if (requested) byId("list").scrollTop = requested.link.offsetTop - byId("list").firstChild.offsetTop;
