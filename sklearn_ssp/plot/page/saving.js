// Pictures and tables as files.
const PNG_SCALE = 3;
const MOST_PNG_PIXELS = 16_000_000;
const TITLE_HEIGHT = 26;

function save(content, protein, ending) {
  const stem = identifier(protein).replace(/[^\p{L}\p{N}_.+-]+/gu, "_").replace(/^[._+-]+/, "").slice(0, 60);
  const link = Object.assign(document.createElement("a"), {
    href: URL.createObjectURL(content),
    download: `${stem || "protein"}_${ending}`,
  });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

// With a title, and without what belongs to pointing.
function standAlone({ svg, protein }) {
  const copy = svg.cloneNode(true);
  const { x, y, width, height } = svg.viewBox.baseVal;
  copy.querySelector(".marks").remove();
  copy.setAttribute("viewBox", `${x} ${y - TITLE_HEIGHT} ${width} ${height + TITLE_HEIGHT}`);
  copy.setAttribute("height", height + TITLE_HEIGHT);
  copy.firstChild.setAttribute("y", y - TITLE_HEIGHT);
  const most = Math.floor(width / 8.5);
  const title = protein.name.length > most ? `${protein.name.slice(0, most - 3)}...` : protein.name;
  write(copy, x + width / 2, y - 8, title, { "font-size": 13 });
  return new XMLSerializer().serializeToString(copy);
}

async function asPng(text) {
  const image = Object.assign(new Image(), { src: `data:image/svg+xml,${encodeURIComponent(text)}` });
  await image.decode();
  const scale = Math.min(PNG_SCALE, Math.sqrt(MOST_PNG_PIXELS / (image.width * image.height)));
  const canvas = new OffscreenCanvas(scale * image.width, scale * image.height);
  canvas.getContext("2d").drawImage(image, 0, 0, canvas.width, canvas.height);
  return canvas.convertToBlob();
}

async function savePicture(picture, name, format) {
  const text = standAlone(picture);
  const content = format === "PNG" ? await asPng(text) : new Blob([text], { type: "image/svg+xml" });
  save(content, picture.protein, `${name}.${format.toLowerCase()}`);
}
