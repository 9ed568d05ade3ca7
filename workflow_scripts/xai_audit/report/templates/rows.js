"use strict";
// Only textContent is ever set, so the user's data stays text.
const { unit, methods, features, rows } = JSON.parse(document.getElementById("data").textContent);
const [search, order, method, list, status, more] = ["search", "order", "method", "list", "status", "more"]
  .map((id) => document.getElementById(id));
const PAGE = 20;
// Viridis, coarsely.
const RAMP = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];
const byName = new Intl.Collator("en", { numeric: true }).compare;
let sorted = [], found = [];

function element(tag, kind, ...children) {
  const made = document.createElement(tag);
  made.className = kind;
  made.append(...children);
  return made;
}

function reasons(row, values) {
  if (!values.length) return [element("span", "soft", "Every value is 0.")];
  const largest = Math.max(...values.map(([, effect]) => Math.abs(effect)));
  return values.map(([feature, effect, cell]) => {
    const shade = Math.sign(effect) * Math.ceil(4 * Math.abs(effect) / largest);
    const short = cell?.replace(/^(-?\d+\.0*\d{6})\d+$/, "$1…");
    const words = features[feature] + (cell === null ? "" : ` = ${short}`);
    const figure = element("b", "", `${effect > 0 ? "+" : "−"}${Math.abs(effect)}`);
    return element("mark", `reason s${shade}`, element("bdi", "", words), " ", figure);
  });
}

function words(row, shades) {
  return row.pieces.map((piece, n) => {
    const shade = n % 2 && shades[(n - 1) / 2];
    return shade ? element("mark", `s${shade}`, piece) : piece;
  });
}

function picture(row) {
  const image = element("img", "");
  image.alt = row.id;
  image.src = `data:image/jpeg;base64,${row.picture}`;
  return image;
}

function map(row, cells) {
  const canvas = element("canvas", "");
  [canvas.height, canvas.width] = row.grid;
  const pixels = new ImageData(canvas.width, canvas.height);
  [...atob(cells)].forEach((cell, n) => {
    const place = cell.charCodeAt(0) / 256 * (RAMP.length - 1), below = Math.floor(place);
    const colour = RAMP[below].map((low, c) => low + (place - below) * (RAMP[below + 1][c] - low));
    pixels.data.set([...colour, 255], 4 * n);
  });
  canvas.getContext("2d").putImageData(pixels, 0, 0);
  return [element("div", "overlay", row.picture ? picture(row) : "", canvas)];
}

function verdict([score, holds]) {
  const fails = score >= 50 ? "its first reasons fail" : "does not hold";
  const words = holds === null ? "not judged" : holds ? "holds" : fails;
  return element("span", holds === 0 ? "fails" : "soft", score === null ? "" : `${score}%, `, words);
}

function card(row) {
  const draw = { row: reasons, text: words, image: map }[unit];
  const line = ([number, said]) => {
    const values = element("div", "values", ...draw(row, said[2]));
    values.dir = "auto";
    return element("div", "said", element("div", "who", element("b", "", methods[number]), " ", verdict(said)), values);
  };
  const every = Object.entries(row.by);
  const lines = element("div", unit === "image" ? "pictures" : "lines", ...every.map(line));
  if (row.picture) lines.prepend(element("div", "said", element("div", "who", "original"), picture(row)));
  const heading = element("h2", "", unit === "image" ? "" : "Row ", element("bdi", "", row.id));
  const facts = element("p", "", "Prediction: ", element("b", "", row.says), element("span", "soft", row.set ? ` (${row.set})` : ""));
  return element("article", "row", heading, facts, lines);
}

function sort() {
  // Rows that the method has not judged come last either way.
  const sign = order.value === "best" ? -1 : 1;
  const key = (row) => {
    const [score, holds] = row.by[method.value] ?? [null, null];
    return holds === null ? 1e6 : sign * 1000 * holds + (score === null ? 500 : sign * score);
  };
  sorted = rows.toSorted(order.value === "id" ? (a, b) => byName(a.id, b.id) : (a, b) => key(a) - key(b));
  filter();
}

function filter() {
  const wanted = search.value.trim().toLowerCase();
  const exact = sorted.filter((row) => row.id.toLowerCase() === wanted);
  found = [...new Set([...exact, ...sorted.filter((row) => row.searched.includes(wanted))])];
  list.replaceChildren();
  extend();
}

function extend() {
  list.append(...found.slice(list.childElementCount, list.childElementCount + PAGE).map(card));
  more.hidden = list.childElementCount === found.length;
  const shown = `Showing ${list.childElementCount} of ${found.length.toLocaleString("en")}.`;
  status.textContent = found.length ? shown : `No ${unit} on this page matches.`;
}

for (const row of rows) row.searched = `${row.id}\n${row.pieces?.join("") ?? ""}`.toLowerCase();
const present = new Set(rows.flatMap((row) => Object.keys(row.by)));
method.append(...methods.map((name, number) => new Option(name, number)).filter((one) => present.has(one.value)));
search.addEventListener("input", filter);
order.addEventListener("change", sort);
method.addEventListener("change", sort);
more.addEventListener("click", extend);
sort();
