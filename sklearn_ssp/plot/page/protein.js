// The protein that shows: its view, its marked residues, and what changes them.
const PICTURES = { track: "track", map: "pair_map", sheets: "topology" };
const FEWEST_IN_VIEW = 20;
const IN_VIEW_OF_A_RESIDUE = 100;
const packed = byId("details").children;
let shown = null; // With `size`, how many residues are in view, and `centre`, the map's column and row.
let pictures = {};
let requested = null;

async function unpack(protein) {
  const text = atob(packed[proteins.indexOf(protein)].textContent);
  const bytes = new Uint8Array(text.length).map((_, k) => text.charCodeAt(k));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return { ...protein, ...(await new Response(stream).json()), original: protein };
}

async function showProtein(protein) {
  requested = protein;
  const details = protein && (await unpack(protein));
  if (requested !== protein) return; // Another was chosen meanwhile.
  byId("tip").hidden = true;
  byId("protein").hidden = !protein;
  shown = details && { ...details, size: protein.sequence.length, centre: [0, 0], marked: [] };
  document.querySelector("main").scrollTo(0, 0);
  if (!shown) return;
  byId("name").textContent = shown.name;
  byId("summary").textContent = `${shown.chain ? `Chain ${shown.chain}, ` : ""}${summarise(shown)}`;
  byId("trust").textContent = shown.trust;
  byId("residue").value = "";
  for (const name in PICTURES) {
    byId(name).parentElement.hidden = !shown.drawings[name];
    byId(name).ariaLabel = describePicture(name, shown);
    byId(name).replaceChildren();
  }
  pictures = {};
  draw(Object.keys(PICTURES).toReversed());
  showTables(shown, 0);
  showFound();
  if (byId("name").getBoundingClientRect().top < 0) byId("name").scrollIntoView();
}

function showFound() {
  if (!shown) return;
  shown.found = foundResidues(shown);
  const [first] = shown.found;
  showLetters(shown, first ?? 0, shown.found);
  select(first === undefined ? [] : [first]);
}

function limitsAround(centre) {
  const start = clamp(centre + 1 - shown.size / 2, 0.5, shown.sequence.length + 0.5 - shown.size);
  return [start, start + shown.size];
}

function draw(names = ["track", "map"]) {
  const [x, y] = shown.centre.map(limitsAround);
  for (const name of names.filter((one) => shown.drawings[one])) {
    pictures[name] = new Picture(name, shown.drawings[name], shown, { x, y }, byId(name).clientWidth);
    byId(name).replaceChildren(pictures[name].svg);
    pictures[name].mark(shown.marked);
  }
  const rest = shown.sequence.length - shown.size;
  Object.assign(byId("pan"), { min: 0, max: rest, value: x[0] - 0.5, disabled: !rest });
}

function mark(residues) {
  for (const picture of Object.values(pictures)) picture.mark(residues);
  for (const cell of byId("letters").querySelectorAll(".marked")) cell.classList.remove("marked");
  for (const index of residues) byId("letters").querySelector(`[data-residue="${index}"]`)?.classList.add("marked");
}

function partnerOf(residue) {
  const [i, j] = shown.pairs.find(([i, j]) => i === residue || j === residue) ?? [residue, residue];
  return i + j - residue;
}

// The marks stay when the pointer has gone, and the view moves to them.
function select(residues, size = shown.size) {
  const [first, second = partnerOf(first)] = residues;
  shown.marked = residues;
  byId("status").textContent = residues.length ? describeResidue(shown, first).join("; ") : "Point at a residue, or go to one.";
  if (residues.length) {
    const seen = shown.centre.map(limitsAround);
    const isInView = [first, second].every((residue, k) => seen[k][0] < residue + 1 && residue + 1 < seen[k][1]);
    if (!isInView || size !== shown.size) {
      Object.assign(shown, { size, centre: [first, second] });
      draw();
    }
    if (!byId("letters").querySelector(`[data-residue="${first}"]`)) showLetters(shown, first, shown.found);
  }
  mark(residues);
}

function zoom(factor) {
  const { length } = shown.sequence;
  const size = clamp(shown.size / factor, Math.min(FEWEST_IN_VIEW, length), length);
  const [first, second = partnerOf(first)] = shown.marked;
  shown.centre = shown.marked.length ? [first, second] : shown.centre.map((one) => limitsAround(one)[0] - 1 + shown.size / 2);
  shown.size = size;
  draw();
}

function goTo(text) {
  // Arg175 and R175H are 175 too, but 52A may be a residue of its own.
  const wanted = text.trim().toUpperCase().replace(/^[A-Z. ]+/, "");
  const names = shown.numbers.map((number) => number.toUpperCase());
  const index = names.indexOf(names.includes(wanted) ? wanted : wanted.replace(/[A-Z]+$/, ""));
  if (index < 0) {
    byId("status").textContent = `This chain has no residue ${text.trim()}. Its numbers lie from ${spanName(shown, [0, names.length])}.`;
    return;
  }
  select([index], Math.min(shown.size, IN_VIEW_OF_A_RESIDUE));
  showTables(shown, index);
}

function pointedAt(event) {
  const { target } = event;
  if (!shown || !(target instanceof Element)) return null;
  if (target.dataset.residue) return { residues: [Number(target.dataset.residue)], isResidue: true };
  const row = target.closest("[data-residues]");
  if (row) return { residues: row.dataset.residues.split(",").map(Number) };
  return pictures[target.closest(".picture")?.id]?.pointedAt(event) ?? null;
}

addEventListener("mousemove", (event) => {
  const { residues = [], details, isResidue } = pointedAt(event) ?? {};
  const lines = [...(isResidue && residues.length ? describeResidue(shown, residues[0]) : []), details];
  const tip = Object.assign(byId("tip"), { textContent: lines.filter(Boolean).join("\n") });
  tip.hidden = !tip.textContent;
  tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
  const below = event.clientY + 16;
  tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : event.clientY - tip.offsetHeight - 8}px`;
  if (shown) mark(residues.length ? residues : shown.marked);
});
for (const type of ["scroll", "keydown"]) addEventListener(type, () => (byId("tip").hidden = true), true);
document.documentElement.addEventListener("mouseleave", () => (byId("tip").hidden = true));

byId("protein").addEventListener("click", (event) => {
  const { zoom: factor, csv } = event.target.dataset;
  const { residues = [], isResidue, row } = pointedAt(event) ?? {};
  if (factor) zoom(Number(factor));
  else if (csv) save(new Blob([shown[`${csv}Csv`]], { type: "text/csv" }), shown, `${csv}.csv`);
  else if (residues.length && event.target.closest("#map")) {
    // The column comes first, so that zooming goes to the place that was clicked.
    const isAbove = event.clientX - pictures.map.area.getBoundingClientRect().left > pictures.map.x((residues[0] + residues[1]) / 2 + 1);
    select(isResidue ? [...residues, clamp(row, 0, shown.sequence.length - 1)] : isAbove ? residues.toReversed() : residues);
  } else if (residues.length) select(residues);
});

byId("go").addEventListener("submit", (event) => {
  event.preventDefault();
  goTo(byId("residue").value);
});

byId("pan").addEventListener("input", ({ target }) => {
  const step = Number(target.value) + 0.5 - limitsAround(shown.centre[0])[0];
  shown.centre = shown.centre.map((one) => limitsAround(one)[0] - 1 + shown.size / 2 + step);
  draw();
});

for (const [name, stem] of Object.entries(PICTURES)) {
  const controls = byId(name).parentElement.appendChild(Object.assign(document.createElement("div"), { className: "controls" }));
  for (const format of ["SVG", "PNG"]) {
    const button = add(controls, "button", `Save as ${format}`);
    Object.assign(button, { id: `${name}-${format}`, ariaLabel: `Save as ${format}: the ${stem.replace("_", " ")}` });
    button.addEventListener("click", () => savePicture(pictures[name], stem, format));
  }
  byId(name).addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    const step = { ArrowRight: 1, ArrowLeft: -1, End: 1e9, Home: -1e9 }[event.key] * (event.shiftKey ? 10 : 1);
    const factor = { "+": 2, "=": 2, "-": 0.5 }[event.key];
    if (step) select([clamp((shown.marked[0] ?? -1) + step, 0, shown.sequence.length - 1)]);
    else if (factor) zoom(factor);
    else if (event.key === "Escape") select([]);
    else return;
    event.preventDefault();
  });
}

for (const id of ["segments", "pairs"]) moveByArrows(byId(id).tBodies[0], "button");
byId("skip").addEventListener("click", () => byId("name").focus());
addEventListener("resize", () => shown && draw(Object.keys(PICTURES)));
