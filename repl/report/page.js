// Joins the three panels: what is pointed at in one lights up in the others.

const CELL_LIMIT = 1 << 16; // on a board; past it, a cell stands for several threads or elements
const foldedWidth = (/** @type {number} */ count) => Math.min(count, count > 4096 ? 128 : count > 1024 ? 64 : count > 128 ? 32 : 16);

/** @typedef {{board: Board, cellOf: (item: number) => number, itemOf: (cell: number) => number, caption: string}} Panel */
/** @typedef {{panel?: Panel, cell?: number, line?: number}} Choice */

/** A grid of several rows, in its own shape, with a cell for a block or for a square of them. Layers are stacked. */
function gridPanel(/** @type {Trace} */ trace, /** @type {any} */ point) {
  const [width, height] = [trace.data.grid[0], trace.data.grid[1] * trace.data.grid[2]];
  let step = 1;
  while (Math.ceil(width / step) > 256 || Math.ceil(width / step) * Math.ceil(height / step) > CELL_LIMIT) step *= 2;
  const columns = Math.ceil(width / step), count = columns * Math.ceil(height / step);
  return {
    board: new Board({ boxes: 1, across: 1, columns, count, label: null }, "Blocks", point),
    cellOf: (/** @type {number} */ thread) => Math.floor(trace.blockOf(thread) / width / step) * columns + Math.floor((trace.blockOf(thread) % width) / step),
    itemOf: (/** @type {number} */ cell) => (Math.floor(cell / columns) * step * width + (cell % columns) * step) * trace.blockSlots,
    caption: `${width} by ${height} blocks; a cell is ${step > 1 ? `${step} by ${step} of them` : "one"}`,
  };
}

/** Every block of a small grid, and otherwise those that touched memory. */
function threadPanel(/** @type {Trace} */ trace, /** @type {any} */ point) {
  const { grid, block, choice } = trace.data, each = volume(block);
  const isWhole = !choice && volume(grid) * each <= CELL_LIMIT;
  const busy = () => [...new Set(trace.warp.map((warp) => trace.blockOf(warp * 32)))].sort((a, b) => a - b);
  const blocks = isWhole ? [...Array(volume(grid)).keys()] : busy(), places = new Map(blocks.map((rank, i) => [rank, i]));
  const columns = block[0] === each ? Math.min(each, 32) : block[0];
  const isTooWide = grid[1] > 1 && grid[0] * columns > 128;
  if (!choice && grid[1] > 1 && (!isWhole || isTooWide)) return gridPanel(trace, point);
  if (blocks.length * each > CELL_LIMIT) {
    const step = Math.ceil(blocks.length / CELL_LIMIT), count = Math.ceil(blocks.length / step);
    return {
      board: new Board({ boxes: 1, across: 1, columns: foldedWidth(count), count, label: null }, "Blocks", point),
      cellOf: (/** @type {number} */ thread) => Math.floor((places.get(trace.blockOf(thread)) ?? 0) / step),
      itemOf: (/** @type {number} */ cell) => blocks[cell * step] * trace.blockSlots,
      caption: `a cell is ${counted(step, "block")}`,
    };
  }
  const shape = { boxes: blocks.length, across: isWhole && grid[1] > 1 ? grid[0] : 0, columns,
                  count: each, label: (/** @type {number} */ box) => `block ${indexName(grid, blocks[box])}` };
  return {
    board: new Board(shape, "Threads", point),
    cellOf: (/** @type {number} */ thread) => (places.get(trace.blockOf(thread)) ?? 0) * each + (thread % trace.blockSlots),
    itemOf: (/** @type {number} */ cell) => blocks[Math.floor(cell / each)] * trace.blockSlots + (cell % each),
    caption: "",
  };
}

/** All of a small array, and otherwise the rows that were touched. */
function arrayPanel(/** @type {Trace} */ trace, /** @type {number} */ array, /** @type {any} */ point) {
  const { name, shape } = trace.data.arrays[array], width = shape.length > 1 ? shape.at(-1) : 1;
  let first = 0, end = volume(shape);
  if (!end || end > CELL_LIMIT) {
    [first, end] = [Infinity, 0];
    trace.scan(0, trace.length, (site) => site.array === array, (_site, _thread, element) => {
      first = Math.min(first, element - (element % width));
      end = Math.max(end, element - (element % width) + width);
    });
    if (!end) [first, end] = [0, width];
  }
  const height = (end - first) / width;
  let step = 1;
  while (Math.ceil(width / step) > 256 || Math.ceil(width / step) * Math.ceil(height / step) > CELL_LIMIT) step *= 2;
  const across = Math.ceil(width / step), count = across * Math.ceil(height / step);
  const part = end - first < volume(shape) ? `from ${trace.elementName(array, first)}` : "";
  return {
    board: new Board({ boxes: 1, across: 1, columns: width > 1 ? across : foldedWidth(count), count, label: null }, name, point),
    cellOf: (/** @type {number} */ element) => Math.floor((element - first) / width / step) * across + Math.floor((element % width) / step),
    itemOf: (/** @type {number} */ cell) => first + Math.floor(cell / across) * step * width + (cell % across) * step,
    caption: [part, step > 1 ? `a cell is ${width > 1 ? `${step} by ` : ""}${step} elements` : ""].filter(Boolean).join(", "),
  };
}

class Page {
  constructor(/** @type {Trace} */ trace) {
    this.trace = trace;
    this.time = trace.length;
    /** @type {Choice | null} */ this.hovered = null;
    /** @type {Choice | null} */ this.pinned = null;
    /** @type {Panel} */
    this.threads = threadPanel(trace, (/** @type {number} */ cell, /** @type {string} */ how) => this.point(cell < 0 ? null : { panel: this.threads, cell }, how));
    /** @type {Panel[]} */
    this.arrays = trace.data.arrays.map((/** @type {any} */ _, /** @type {number} */ i) =>
      arrayPanel(trace, i, (/** @type {number} */ cell, /** @type {string} */ how) => this.point(cell < 0 ? null : { panel: this.arrays[i], cell }, how)));
    this.panels = [this.threads, ...this.arrays];
    if (this.threads.caption) add(add(byId("threads"), "h3"), "small", "", this.threads.caption);
    byId("threads").append(this.threads.board.canvas);
    trace.data.arrays.forEach((/** @type {any} */ { name, shape, space }, /** @type {number} */ i) => {
      const heading = add(byId("memory"), "h3", "", `${name}${shape.map((/** @type {number} */ n) => (n ? `[${n}]` : "")).join("")} `);
      add(heading, "small", "", [space === "shared" ? "shared: each block has its own" : space, this.arrays[i].caption].filter(Boolean).join(", "));
      byId("memory").append(this.arrays[i].board.canvas);
    });
    this.rows = buildListing(byId("source"), trace.data, (line, how) => this.point(line < 0 ? null : { line }, how));
  }

  point(/** @type {Choice | null} */ choice, /** @type {string} */ how) {
    const isLike = (/** @type {Choice | null} */ other) => choice?.panel === other?.panel && choice?.cell === other?.cell && choice?.line === other?.line;
    if (how === "hover" && isLike(this.hovered)) return;
    if (how !== "hover") this.pinned = how === "pin" && isLike(this.pinned) ? null : choice;
    this.hovered = how === "hover" ? choice : null;
    this.draw();
  }

  /** Marks what has been done up to `time`. */
  seek(/** @type {number} */ time) {
    if (time < this.time || !this.writers) {
      for (const panel of this.panels) panel.board.states.fill(0);
      this.writers = this.arrays.map(() => new Map());
      this.time = 0;
    }
    const { trace, writers } = this;
    trace.scan(this.time, time, () => true, (site, thread, element) => {
      const panel = this.arrays[site.array];
      let state = site.op === "load" ? READ : WRITE;
      this.threads.board.states[this.threads.cellOf(thread)] |= state;
      if (site.op === "store" && trace.data.arrays[site.array].space === "global") {
        if ((writers[site.array].get(element) ?? thread) !== thread) state |= CLASH;
        writers[site.array].set(element, thread);
      }
      panel.board.states[panel.cellOf(element)] |= state;
    });
    this.time = byId("time").value = time;
    byId("clock").textContent = `${time.toLocaleString("en")} of ${counted(trace.length, "request")}`;
    this.draw();
  }

  /** Lights up all that `choice` has a part in, or with none, the latest request. */
  light(/** @type {Choice | null} */ choice) {
    const { trace, threads } = this, array = this.arrays.indexOf(/** @type {Panel} */ (choice?.panel));
    const lines = new Set(), /** @type {string[]} */ facts = [], isThread = choice?.panel === threads;
    const warp = isThread && !threads.caption ? Math.floor(threads.itemOf(choice.cell ?? 0) / 32) : -1;
    let count = 0;
    const wants = (/** @type {any} */ site, /** @type {number} */ of) =>
      (warp < 0 || of === warp) && (array < 0 || site.array === array) && (choice?.line ?? site.line) === site.line;
    trace.scan(choice ? 0 : this.time - 1, this.time, wants, (site, thread, element) => {
      const panel = this.arrays[site.array], own = threads.cellOf(thread), cell = panel.cellOf(element);
      if (choice?.panel && choice.cell !== (isThread ? own : cell)) return;
      threads.board.lit[own] |= site.op === "load" ? READ : WRITE;
      panel.board.lit[cell] |= site.op === "load" ? READ : WRITE;
      lines.add(site.line);
      if (count++ >= (isThread ? 12 : 5)) return;
      const verb = { load: "read", store: "wrote", atomic: "atomically updated" }[/** @type {"load"} */ (site.op)];
      facts.push(`${isThread ? "" : `${trace.threadName(thread)} `}${verb} ${trace.elementName(site.array, element)} on line ${trace.data.lines[site.line].number}`);
    });
    this.rows.forEach((row, id) => row.classList.toggle("lit", lines.has(id) || id === choice?.line));
    return count ? `${facts.join("; ")}${count > facts.length ? `; and ${count - facts.length} more` : ""}.` : "No access so far.";
  }

  nameOf(/** @type {Choice | null} */ choice) {
    const { trace } = this, array = this.arrays.indexOf(/** @type {Panel} */ (choice?.panel));
    if (!choice) return `Request ${this.time}`;
    if (!choice.panel) return `Line ${trace.data.lines[choice.line ?? 0].number}`;
    const item = choice.panel.itemOf(choice.cell ?? 0);
    if (array < 0) return `${trace.threadName(item)} (warp ${Math.floor((item % trace.blockSlots) / 32)}, lane ${item % 32})`;
    const value = trace.data.values[array]?.[item];
    return trace.elementName(array, item) + (value === undefined ? "" : `, which holds ${value}`);
  }

  draw() {
    if (byId("explorer").hidden) return;
    const choice = this.hovered ?? this.pinned, isPointing = !!choice || (this.time > 0 && this.time < this.trace.length);
    for (const { board } of this.panels) board.lit.fill(0);
    for (const row of this.rows) row?.classList.remove("lit");
    byId("details").textContent = isPointing ? `${this.nameOf(choice)}:\n${this.light(choice)}`
      : "Point at a thread, an element or a line to see what it has a part in. A click holds it and Escape lets go; Tab and the arrow keys work too. The slider plays the launch.";
    for (const panel of this.panels) {
      const width = /** @type {Element} */ (panel.board.canvas.parentElement).clientWidth;
      panel.board.fit(width, panel === this.threads ? Infinity : (innerHeight - 220) / this.arrays.length - 38);
      panel.board.draw(isPointing, panel === choice?.panel ? choice.cell ?? -1 : -1);
    }
  }
}

function drawLegend() {
  byId("legend").replaceChildren();
  const keys = { untouched: 0, read: READ, written: WRITE, both: READ | WRITE, "written by several threads": WRITE | CLASH };
  for (const [meaning, state] of Object.entries(keys)) {
    paintCell(resetCanvas(/** @type {HTMLCanvasElement} */ (add(byId("legend"), "canvas")), 16, 16), palette(), 0, 0, 16, state);
    byId("legend").append(meaning);
  }
}

/** A long launch plays in about 20 seconds, and a short one a request at a time. */
function wirePlayer(/** @type {Page} */ page) {
  const { length } = page.trace, stride = Math.ceil(length / 400);
  let timer = 0;
  const stop = () => { clearInterval(timer); timer = 0; byId("play").textContent = "Play"; };
  byId("time").max = length;
  byId("time").oninput = () => { stop(); page.seek(+byId("time").value); };
  byId("play").onclick = () => {
    if (timer) return stop();
    if (page.time === length) page.seek(0);
    byId("play").textContent = "Pause";
    timer = setInterval(() => { page.seek(Math.min(length, page.time + stride)); if (page.time === length) stop(); },
                        Math.min(700, Math.max(50, 20000 / length)));
  };
}

async function main() {
  const data = JSON.parse(byId("data").textContent), root = document.documentElement;
  document.title = byId("title").textContent = data.title;
  byId("subtitle").textContent = `${counted(volume(data.grid), "block")} of ${counted(volume(data.block), "thread")} on ${data.device}` +
    (data.choice ? `, traced where ${data.choice}` : "");
  const page = new Page(new Trace(data, await openLog(data.log)));
  const setTheme = (/** @type {boolean} */ isDark) => { root.classList.toggle("dark", isDark); drawLegend(); page.seek(page.time); };
  const prefersDark = matchMedia("(prefers-color-scheme: dark)");
  wirePlayer(page);
  prefersDark.onchange = () => setTheme(prefersDark.matches);
  byId("theme").onclick = () => setTheme(!root.classList.contains("dark"));
  onresize = () => page.draw();
  const deck = new Deck(data.slides, () => page.draw());
  onkeydown = (event) => { if (event.key === "Escape") page.point(null, "pin"); else deck.press(event); };
  setTheme(prefersDark.matches);
  root.dataset.ready = "";
}

main().catch((error) => { byId("slide").textContent = `This browser cannot show the report: ${error}`; });
