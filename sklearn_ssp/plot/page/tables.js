// The protein in words: its letters, its tables, and what is known of each residue.
const MOST_LETTERS = 3000;
const MOST_ROWS = 1000;
const STATE_NAMES = { H: "helix", E: "strand", C: "coil" };

const residueName = ({ sequence, numbers }, index) => `${sequence[index]}${numbers[index]}`;
const spanName = ({ numbers }, [start, stop]) => (stop > start + 1 ? `${numbers[start]} to ${numbers[stop - 1]}` : numbers[start]);
const twoDecimals = (value) => value?.toFixed(2) ?? "";

function cellsOf(line) {
  return [...`${line},`.matchAll(/(?:"((?:[^"]|"")*)"|([^,]*)),/g)].map(([, quoted, plain]) => quoted?.replaceAll('""', '"') ?? plain);
}

function describeResidue(protein, index) {
  protein.lines ??= protein.residuesCsv.split("\n");
  const [titles, cells] = [0, index + 1].map((line) => cellsOf(protein.lines[line]));
  const row = Object.fromEntries(titles.map((title, k) => [title, cells[k]]));
  const lines = [`${residueName(protein, index)}${row.q3 ? `: ${STATE_NAMES[row.q3]}` : ""}`];
  if (row["p[q3_H]"]) {
    lines.push(Object.entries(STATE_NAMES).map(([state, name]) => `${name} ${Math.round(100 * row[`p[q3_${state}]`])}%`).join(", "));
  }
  for (const [i, j, direction, probability] of protein.pairs) {
    if (i !== index && j !== index) continue;
    const chance = probability === null ? "" : `, probability ${twoDecimals(probability)}`;
    lines.push(`faces ${residueName(protein, i + j - index)}, ${direction ?? "unknown direction"}${chance}`);
  }
  const tracks = titles.slice(titles.indexOf("p[partner2]") + 1, titles.indexOf("author_chain")).filter((title) => row[title]);
  const short = (value) => (Number.isNaN(Number(value)) ? value : Number(Number(value).toPrecision(3)));
  if (tracks.length) lines.push(tracks.map((title) => `${title} ${short(row[title])}`).join(", "));
  return lines;
}

// `found` holds the residues that a search has matched.
function showLetters(protein, centre, found) {
  const { sequence, states, numbers } = protein;
  const first = 10 * Math.ceil(clamp(centre - MOST_LETTERS / 2, 0, sequence.length - MOST_LETTERS) / 10);
  const stop = Math.min(first + MOST_LETTERS, sequence.length);
  const isPart = stop - first < sequence.length;
  byId("letters-note").textContent = isPart ? `Residues ${spanName(protein, [first, stop])}. Go to a residue to see others.` : "";
  byId("letters").replaceChildren();
  let block;
  for (let index = first; index < stop; index++) {
    if (index % 10 === 0) (block = add(byId("letters"), "span")).dataset.start = numbers[index];
    const cell = add(block, found.has(index) ? "mark" : "span", sequence[index]);
    cell.className = states?.[index] ?? "";
    cell.dataset.residue = index;
  }
}

// Each row is the residues that it leads to, and then its cells.
function fillTable(id, rows, centre, noun) {
  const after = rows.findIndex(([[residue]]) => residue >= centre);
  const first = clamp((after < 0 ? rows.length : after) - MOST_ROWS / 2, 0, rows.length - MOST_ROWS);
  const [body] = byId(id).tBodies;
  const part = rows.length > MOST_ROWS ? `, of which ${MOST_ROWS} show. Go to a residue to see others` : "";
  byId(id).caption.textContent = `${counted(rows.length, noun)}${part}.`;
  body.replaceChildren();
  for (const [residues, link, ...cells] of rows.slice(first, first + MOST_ROWS)) {
    const row = add(body, "tr");
    row.dataset.residues = residues;
    add(add(row, "td"), "button", link).tabIndex = -1;
    for (const text of cells) add(row, "td", text);
  }
  makeTabStop(body, body.querySelector("button"));
}

function showTables(protein, centre) {
  const segments = protein.segments.map(([kind, name, spans, score]) => {
    const where = spans.map((span) => spanName(protein, span)).join(" with ");
    return [[spans[0][0], spans.at(-1)[1] - 1], where, spans.length > 1 ? `${kind}, ${name}` : name, twoDecimals(score)];
  });
  const pairs = protein.pairs.map(([i, j, direction, probability]) => {
    return [[i, j], residueName(protein, i), residueName(protein, j), direction ?? "unknown", twoDecimals(probability)];
  });
  fillTable("segments", segments, centre, "segment");
  fillTable("pairs", pairs, centre, "pair");
}

function describePicture(name, protein) {
  const { n_helices, n_strands, n_sheets } = protein.summary;
  const parts = n_helices === null ? "no states" : `${counted(n_helices, "helix", "helices")} and ${counted(n_strands, "strand")}`;
  const what = {
    track: `Along the chain: ${summarise(protein)}; ${parts}. The table of segments lists them.`,
    map: `A map of ${counted(protein.pairs.length, "pair")}. The table of pairs lists them.`,
    sheets: `Topology: ${parts}, with ${counted(n_sheets ?? 0, "sheet")}. The table of segments lists their ladders.`,
  };
  return `${what[name]} The left and right arrow keys move through the residues, and plus and minus zoom.`;
}
