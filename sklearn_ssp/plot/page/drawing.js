// A Drawing of plot/shapes.py as SVG. It is made at the size at which it shows, so text never shrinks.
const PIXELS_AN_INCH = 96;
const PIXELS_A_POINT = 96 / 72;
const SMALLEST_TEXT = 10;
const KEY_ROW = 18;
const MARK_COLOUR = "#C2185B";

function addSvg(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  return parent ? parent.appendChild(element) : element;
}

function write(parent, x, y, text, attributes = {}) {
  // SVG is XML, which has no place for control characters.
  const printable = text.toWellFormed().replace(/[\0-\x1f\ufffe\uffff]/g, " ");
  return addSvg(parent, "text", { x: x.toFixed(1), y: y.toFixed(1), ...attributes }, printable);
}

const textWidth = (text, size) => 0.6 * size * text.length;

class Picture {
  // `view` has the limits of the axes that are zoomed, and `available` is a width in pixels.
  constructor(name, drawing, protein, view, available) {
    Object.assign(this, { drawing, protein });
    const { axes, inches, labels } = drawing;
    const longestLabel = Math.max(0, ...labels.map(([, text, side]) => (side === "left" ? textWidth(text, 12) : 0)));
    const left = axes === "xy" ? 44 : Math.ceil(longestLabel) + 12;
    const right = labels.length ? 44 : 12;
    const room = Math.max(available - left - right, 120);
    const natural = inches.map((side) => side * PIXELS_AN_INCH);
    const side = Math.min(room, natural[0]);
    [this.width, this.height] = { x: [room, natural[1]], xy: [side, side] }[axes] ?? natural;
    this.xLimits = axes ? view.x : drawing.xLimits;
    this.yLimits = axes === "xy" ? view.y.toReversed() : drawing.yLimits;
    this.xScale = this.width / (this.xLimits[1] - this.xLimits[0]);
    this.yScale = this.height / (this.yLimits[0] - this.yLimits[1]);

    this.svg = addSvg(null, "svg", { "font-family": "sans-serif", "font-size": 11, "text-anchor": "middle" });
    addSvg(this.svg, "rect", { x: -left, y: -6, width: "100%", height: "100%", fill: "white" });
    const size = { width: this.width, height: this.height };
    addSvg(addSvg(this.svg, "clipPath", { id: `${name}-area` }), "rect", size);
    this.area = addSvg(this.svg, "rect", { ...size, class: "area", fill: "white", stroke: axes === "xy" ? "#999" : "none" });
    const inside = addSvg(this.svg, "g", { "clip-path": `url(#${name}-area)` });
    this.shapes = new Map();
    for (const shape of drawing.shapes) this.addShape(inside, shape);
    this.addTexts(inside);
    this.marks = addSvg(inside, "g", { class: "marks", fill: "none", stroke: MARK_COLOUR });
    if (axes) this.addRulers();
    const width = Math.ceil(Math.max(this.width + left + right, Math.min(available, 420)));
    const height = Math.ceil(this.addKey(4 - left, this.height + (axes ? 36 : 12), width - 8) + 6);
    for (const [key, value] of Object.entries({ width, height, viewBox: `${-left} -6 ${width} ${height}` })) {
      this.svg.setAttribute(key, value);
    }
    for (const text of this.svg.querySelectorAll("text")) text.setAttribute("dy", "0.35em");
  }

  x(value) {
    return (value - this.xLimits[0]) * this.xScale;
  }

  y(value) {
    return (value - this.yLimits[1]) * this.yScale;
  }

  addShape(parent, [points, ink, width, opacity, dashed, dot, details, residues]) {
    const [low, high] = [this.xLimits[0] - 2, this.xLimits[1] + 2];
    if (points.every(([x]) => x < low) || points.every(([x]) => x > high)) return;
    // Of a long outline, only the part in view is drawn, and its first and last points.
    const isLong = points.length > 100;
    const seen = isLong ? points.filter(([x], k) => (low < x && x < high) || (!dot && !width && k % (points.length - 1) === 0)) : points;
    const place = (x, y) => `${this.x(isLong ? clamp(x, low + 1, high - 1) : x).toFixed(1)} ${this.y(y).toFixed(1)}`;
    const path = addSvg(parent, "path", width ? { fill: "none", stroke: ink, "stroke-width": width * PIXELS_A_POINT } : { fill: ink });
    if (dot) {
      // A dot that was enlarged to stay visible shrinks back to its residue as the view grows.
      const zoom = this.protein.sequence.length / (this.xLimits[1] - this.xLimits[0]);
      const a = Math.max(Math.min(dot[0], 0.5), dot[0] / zoom);
      const b = this.drawing.axes === "xy" ? a : dot[1] * Math.sign(this.yScale);
      const sides = `h${(2 * a * this.xScale).toFixed(2)}v${(2 * b * this.yScale).toFixed(2)}h${(-2 * a * this.xScale).toFixed(2)}z`;
      path.setAttribute("d", seen.map(([x, y]) => `M${place(x - a, y - b)}${sides}`).join(""));
    } else if (seen.length) {
      path.setAttribute("d", `M${seen.map(([x, y]) => place(x, y)).join(" ")}`);
    }
    if (opacity < 1) path.setAttribute("opacity", opacity);
    if (dashed) path.setAttribute("stroke-dasharray", "5 3");
    if (details) path.dataset.tip = details;
    this.shapes.set(path, { details, residues, centre: points[0] });
  }

  addTexts(parent) {
    const { texts, labels, lettersAt } = this.drawing;
    for (const [x, y, text, fill, points, room] of texts) {
      const size = Math.max(SMALLEST_TEXT, Math.round(points * PIXELS_A_POINT));
      const fits = room === null || textWidth(text, size) + 6 <= room * this.xScale;
      if (text && fits && x > this.xLimits[0] && x < this.xLimits[1]) {
        write(parent, this.x(x), this.y(y), text, { fill, "font-size": size });
      }
    }
    for (const [y, text, side] of labels) {
      const [x, anchor, size] = side === "left" ? [-6, "end", 12] : [this.width + 4, "start", SMALLEST_TEXT];
      write(this.svg, x, this.y(y), text, { "text-anchor": anchor, "font-size": size });
    }
    if (lettersAt === null || this.xScale < 8.5) return;
    for (let position = Math.ceil(this.xLimits[0]); position < this.xLimits[1]; position++) {
      write(parent, this.x(position), this.y(lettersAt), this.protein.sequence[position - 1]);
    }
  }

  // The ticks stand at round numbers of the chain's own.
  addRulers() {
    const least = 55 / this.xScale;
    const step = Math.max(1, [1, 2, 5, 10].map((k) => k * 10 ** Math.floor(Math.log10(least))).find((k) => k >= least));
    const ticks = ([first, last], draw) => {
      for (let position = Math.ceil(first); position < last; position++) {
        const number = this.protein.numbers[position - 1];
        if (/^-?\d+$/.test(number) && number % step === 0) draw(position, number);
      }
    };
    ticks(this.xLimits, (position, number) => {
      addSvg(this.svg, "path", { d: `M${this.x(position)} ${this.height}v4`, stroke: "#555" });
      write(this.svg, this.x(position), this.height + 13, number);
    });
    if (this.drawing.axes !== "xy") return;
    ticks(this.yLimits.toReversed(), (position, number) => {
      write(this.svg, -5, this.y(position), number, { "text-anchor": "end" });
    });
  }

  // Returns where it ends.
  addKey(left, top, available) {
    let [x, y] = [left, top];
    const key = addSvg(this.svg, "g", { class: "key", "text-anchor": "start" });
    for (const [text, inks, width, dashed] of this.drawing.key) {
      const sample = inks.length > 1 ? 50 : 18;
      const needed = sample + textWidth(text, 10) + 18;
      if (x > left && x + needed > left + available) [x, y] = [left, y + KEY_ROW];
      inks.forEach((stroke, k) => {
        const d = `M${x + (k * sample) / inks.length} ${y}h${sample / inks.length}`;
        addSvg(key, "path", { d, stroke, "stroke-width": width * PIXELS_A_POINT || 10, "stroke-dasharray": dashed ? "5 3" : "none" });
      });
      write(key, x + sample + 5, y, text);
      x += needed;
    }
    return y + KEY_ROW;
  }

  // Residues count from 0.
  mark(residues) {
    const { axes, places, placePoints } = this.drawing;
    this.marks.replaceChildren();
    for (const residue of residues) {
      const [x, y] = [this.x(residue + 1), this.y(residue + 1)];
      const point = placePoints[places.indexOf(residue)];
      if (axes) addSvg(this.marks, "path", { d: `M${x} 0V${this.height}${axes === "xy" ? `M0 ${y}H${this.width}` : ""}`, opacity: 0.7 });
      else if (point) addSvg(this.marks, "circle", { cx: this.x(point[0]), cy: this.y(point[1]), r: 6, "stroke-width": 2.5 });
    }
  }

  // The residues and the words for what lies under the pointer.
  pointedAt({ target, clientX, clientY }) {
    const { left, top } = this.area.getBoundingClientRect();
    const [x, y] = [clientX - left, clientY - top];
    if (x < 0 || y < 0 || x > this.width || y > this.height) return null;
    const nearest = (items, pointOf, reach) => {
      let best = null;
      for (const item of items) {
        const [px, py] = pointOf(item);
        const distance = Math.hypot(this.x(px) - x, this.y(py) - y);
        if (distance < reach) [best, reach] = [item, distance];
      }
      return best;
    };
    const { axes, places, placePoints } = this.drawing;
    // In the map, marks overlap, so the one on top may not be the one that is meant.
    const pairs = () => this.shapes.values().filter(({ residues }) => residues.length);
    const shape = axes === "xy" ? nearest(pairs(), ({ centre }) => centre, Math.max(6, 0.7 * this.xScale)) : this.shapes.get(target);
    if (shape?.residues.length) return shape;
    const place = axes ? Math.round(this.xLimits[0] + x / this.xScale) - 1 : places[nearest(places.keys(), (k) => placePoints[k], 16)];
    const residues = this.protein.sequence[place] ? [place] : [];
    return { residues, details: shape?.details, isResidue: true, row: Math.round(this.yLimits[1] + y / this.yScale) - 1 };
  }
}
