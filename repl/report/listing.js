// The source, with the findings of `access`, `branches` and the checks under their lines.

const byId = (/** @type {string} */ id) => /** @type {any} */ (document.getElementById(id));

/** @returns {HTMLElement} added to `parent`. Users' text only ever goes in as text. */
function add(/** @type {Element} */ parent, /** @type {string} */ tag, className = "", text = "") {
  const element = document.createElement(tag);
  element.className = className;
  element.textContent = text;
  return parent.appendChild(element);
}

const counted = (/** @type {number} */ n, /** @type {string} */ noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

/** @returns {{name: string, number: number, text: string, id: number}[]} `id` is -1 for a line with no code */
function mergeLines(/** @type {any} */ data) {
  const lines = new Map();
  for (const { name, first, text } of data.listings)
    text.split("\n").forEach((/** @type {string} */ line, /** @type {number} */ i) =>
      lines.set(`${name}:${first + i}`, { name, number: first + i, text: line, id: -1 }));
  data.lines.forEach((/** @type {any} */ line, /** @type {number} */ id) => id && lines.set(`${line.name}:${line.number}`, { ...line, id }));
  return [...lines.values()].sort((a, b) => a.name.localeCompare(b.name) || a.number - b.number);
}

function addFinding(/** @type {Element} */ parent, /** @type {any} */ finding) {
  add(parent, "p", "note warning", `\u26a0 ${finding.message}\n${finding.notes.trimEnd()}`);
}

function addNotes(/** @type {Element} */ parent, /** @type {any} */ data, /** @type {number} */ id) {
  for (const { line, space, op, arrays, requests, cost, unit, verdict, advice } of data.accesses) {
    const text = `${space} ${op} of ${arrays}: ${verdict}, ${counted(cost, unit)} in ${counted(requests, "request")}.`;
    if (line === id) add(parent, "p", advice ? "note warning" : "note", advice ? `\u26a0 ${text} ${advice}` : text);
  }
  if (data.lines[id].divergence) add(parent, "p", "note", data.lines[id].divergence);
}

/**
 * @param {Element} parent
 * @param {any} data
 * @param {(line: number, how: "hover" | "pin" | "key") => void} point
 * @returns {HTMLElement[]} the row of each of the trace's lines
 */
function buildListing(parent, data, point) {
  const rows = [], findings = new Set(data.findings);
  let heading = "";
  for (const { name, number, text, id } of mergeLines(data)) {
    if (name !== heading) add(parent, "h3", "", (heading = name));
    const row = add(parent, id < 0 ? "div" : "button", "line");
    add(row, "span", "number", `${number}`);
    add(row, "code", "", text);
    if (id < 0) continue;
    const { ran, lanes } = data.lines[id];
    add(row, "span", "lanes", ran ? `${+lanes.toFixed(1)} of 32 lanes` : "never ran");
    row.onmouseenter = () => point(id, "hover");
    row.onmouseleave = () => point(-1, "hover");
    row.onclick = () => point(id, "pin");
    row.onfocus = () => row.matches(":focus-visible") && point(id, "key");
    rows[id] = row;
    addNotes(parent, data, id);
    for (const finding of findings)
      if (`\n${finding.notes}`.includes(`\n${name}:${number} `) && findings.delete(finding)) addFinding(parent, finding);
  }
  for (const finding of findings) addFinding(parent, finding);
  return rows;
}
