"use strict";
// Names go in through textContent alone. Only the package's own pictures go in as markup.
const byId = (id) => document.getElementById(id);
const proteins = JSON.parse(byId("data").textContent);
const stateNames = { H: "helix", E: "strand", C: "coil" };
let shown = null;

function add(parent, tag, text = "") {
  return Object.assign(parent.appendChild(document.createElement(tag)), { textContent: text });
}

function summarise({ states }) {
  const share = (state) => Math.round((100 * (states.split(state).length - 1)) / states.length);
  const length = `${states.length} residue${states.length > 1 ? "s" : ""}`;
  return `${length}, ${share("H")}% helix, ${share("E")}% strand`;
}

const links = proteins.map((protein, index) => {
  const link = add(byId("list"), "a", protein.name);
  Object.assign(link, { href: `#${index + 1}`, title: protein.name });
  add(link, "small", summarise(protein));
  return link;
});

function search() {
  const words = byId("search").value.toUpperCase().split(/\s+/);
  proteins.forEach(({ name, sequence }, index) => {
    const text = `${name.toUpperCase()} ${sequence}`;
    links[index].hidden = !words.every((word) => text.includes(word));
  });
  const count = links.filter((link) => !link.hidden).length;
  byId("count").textContent = `${count} of ${proteins.length} proteins`;
}

function show() {
  shown = proteins[location.hash.slice(1) - 1] ?? proteins[0];
  if (!shown) return;
  links.forEach((link, index) => (link.ariaCurrent = proteins[index] === shown ? "true" : null));
  const pairs = shown.pairs ? `${shown.pairs.length} beta pairs` : "pairs not predicted";
  byId("name").textContent = shown.name;
  byId("summary").textContent = `${summarise(shown)}, ${pairs}`;
  for (const id of ["track", "map", "sheets"]) byId(id).innerHTML = shown.pictures[id] ?? "";
  byId("paired").hidden = !shown.pictures.map;
  byId("letters").replaceChildren();
  let block;
  [...shown.sequence].forEach((letter, index) => {
    if (index % 10 === 0) (block = add(byId("letters"), "span")).dataset.start = index + 1;
    const cell = add(block, "span", letter);
    cell.className = shown.states[index];
    cell.dataset.residue = index;
  });
}

function describe(index) {
  const lines = [`${shown.sequence[index]}${index + 1}: ${stateNames[shown.states[index]]}`];
  const shares = shown.percentages?.[index];
  if (shares) lines.push(`helix ${shares[0]}%, strand ${shares[1]}%, coil ${shares[2]}%`);
  for (const [i, j, direction] of shown.pairs ?? []) {
    if (i !== index && j !== index) continue;
    const partner = i + j - index;
    lines.push(`faces ${shown.sequence[partner]}${partner + 1}, ${direction ?? "direction unknown"}`);
  }
  return lines.join("\n");
}

function detailsAt({ target, clientX }) {
  const { tip, residue } = target.dataset ?? {};
  if (residue) return describe(Number(residue));
  // An arc tells of its ladder. Elsewhere the track tells of the residue under the pointer.
  if (!target.closest?.("#track svg") || (tip && target.hasAttribute("stroke"))) return tip;
  const { left, width } = byId("track").querySelector(".area").getBoundingClientRect();
  const index = Math.floor(((clientX - left) / width) * shown.states.length);
  return shown.states[index] && [describe(index), tip ?? ""].join("\n").trim();
}

addEventListener("mousemove", (event) => {
  const tip = byId("tip");
  tip.textContent = detailsAt(event) ?? "";
  tip.hidden = !tip.textContent;
  tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
  const below = event.clientY + 16;
  const fits = below + tip.offsetHeight < innerHeight;
  tip.style.top = `${fits ? below : event.clientY - tip.offsetHeight - 8}px`;
});
addEventListener("hashchange", show);
byId("search").addEventListener("input", search);
search();
show();
