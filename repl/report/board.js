// A canvas of cells in boxes, which the mouse and the arrow keys can point at.

const colour = (/** @type {string} */ name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);

const palette = () => ({ cell: colour("cell"), read: colour("read"), write: colour("write"), ink: colour("ink"), faint: colour("faint") });

/** @returns {CanvasRenderingContext2D} cleared, and scaled for the screen */
function resetCanvas(/** @type {HTMLCanvasElement} */ canvas, /** @type {number} */ width, /** @type {number} */ height) {
  canvas.width = Math.ceil(width * devicePixelRatio);
  canvas.height = Math.ceil(height * devicePixelRatio);
  canvas.style.width = `${width}px`;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  return pen;
}

/**
 * A read is a ring, a write is solid, and a write by several threads is struck through.
 * @param {CanvasRenderingContext2D} pen
 * @param {ReturnType<palette>} colours
 * @param {number} x
 * @param {number} y
 * @param {number} side
 * @param {number} state
 */
function paintCell(pen, colours, x, y, side, state) {
  const ring = state & READ ? Math.max(1, Math.round(side / 5)) : 0;
  pen.fillStyle = colours.read;
  if (ring) pen.fillRect(x, y, side, side);
  const inside = Math.max(side - 2 * ring, 0);
  pen.fillStyle = state & WRITE ? colours.write : colours.cell;
  if (ring) pen.clearRect(x + ring, y + ring, inside, inside);
  pen.fillRect(x + ring, y + ring, inside, inside);
  if (!(state & CLASH)) return;
  pen.strokeStyle = "#000";
  pen.lineWidth = Math.max(1, side / 9);
  pen.beginPath();
  pen.moveTo(x, y + side);
  pen.lineTo(x + side, y);
  pen.stroke();
}

/**
 * @typedef {object} BoardShape
 * @property {number} boxes
 * @property {number} across boxes in a row, or 0 for as many as fit
 * @property {number} columns of cells in a box
 * @property {number} count of cells in a box
 * @property {((box: number) => string) | null} label
 */

class Board {
  /**
   * @param {BoardShape} shape
   * @param {string} name
   * @param {(cell: number, how: "hover" | "pin" | "key") => void} point
   */
  constructor(shape, name, point) {
    this.shape = shape;
    this.rows = Math.ceil(shape.count / shape.columns);
    this.states = new Uint8Array(shape.boxes * shape.count);
    this.lit = new Uint8Array(this.states.length);
    this.cursor = 0;
    this.gap = this.side = this.across = this.top = this.boxWidth = this.boxHeight = 1;
    this.canvas = document.createElement("canvas");
    this.canvas.tabIndex = 0;
    this.canvas.setAttribute("role", "application");
    this.canvas.setAttribute("aria-label", `${name}. The arrow keys move, and Page Up and Page Down go by boxes.`);
    this.canvas.onmousemove = (event) => point(this.cellAt(event.offsetX, event.offsetY), "hover");
    this.canvas.onmouseleave = () => point(-1, "hover");
    this.canvas.onclick = (event) => point(this.cellAt(event.offsetX, event.offsetY), "pin");
    this.canvas.onfocus = () => this.canvas.matches(":focus-visible") && point(this.cursor, "key");
    this.canvas.addEventListener("keydown", (event) => this.move(event) && point(this.cursor, "key"));
  }

  fit(/** @type {number} */ width, /** @type {number} */ height) {
    const { boxes, across, columns, label } = this.shape;
    const wanted = across || Math.min(boxes, Math.max(1, Math.floor(32 / columns)));
    const gap = (this.gap = boxes > 1 ? Math.min(8, width / wanted / 4) : 0);
    const toFitDown = Math.max(6, Math.floor(height / this.rows));
    const side = Math.min(30, toFitDown, ((width + gap) / wanted - gap) / columns);
    this.side = side < 6 ? side : Math.floor(side); // never wider than its pane
    this.boxWidth = columns * this.side + gap;
    this.top = label && this.boxWidth >= 44 ? 15 : 0;
    this.boxHeight = this.rows * this.side + gap + this.top;
    this.across = across || Math.min(boxes, Math.max(1, Math.floor((width + gap) / this.boxWidth)));
  }

  cellAt(/** @type {number} */ x, /** @type {number} */ y) {
    const { boxes, columns, count } = this.shape;
    const box = Math.floor(y / this.boxHeight) * this.across + Math.floor(x / this.boxWidth);
    const column = Math.floor((x % this.boxWidth) / this.side), row = Math.floor(((y % this.boxHeight) - this.top) / this.side);
    const cell = row * columns + column;
    return box >= 0 && box < boxes && column < columns && row >= 0 && cell < count ? box * count + cell : -1;
  }

  cornerOf(/** @type {number} */ cell) {
    const { columns, count } = this.shape, box = Math.floor(cell / count), within = cell % count;
    return [(box % this.across) * this.boxWidth + (within % columns) * this.side,
            Math.floor(box / this.across) * this.boxHeight + this.top + Math.floor(within / columns) * this.side];
  }

  move(/** @type {KeyboardEvent} */ event) {
    const { columns, count } = this.shape, all = this.states.length;
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -columns, ArrowDown: columns, PageUp: -count, PageDown: count, Home: -all, End: all }[event.key];
    if (!step) return false;
    event.preventDefault();
    this.cursor = Math.max(0, Math.min(all - 1, this.cursor + step));
    return true;
  }

  /** While something is pointed at, what has no part in it fades. `marked` gets a frame. */
  draw(/** @type {boolean} */ isPointing, /** @type {number} */ marked) {
    const { boxes, count, label } = this.shape, colours = palette();
    const pen = resetCanvas(this.canvas, this.across * this.boxWidth - this.gap, Math.ceil(boxes / this.across) * this.boxHeight);
    const side = this.side - (this.side > 3 ? 1 : 0);
    for (let cell = 0; cell < this.states.length; cell++) {
      const [x, y] = this.cornerOf(cell);
      pen.globalAlpha = isPointing && !this.lit[cell] && this.states[cell] ? 0.2 : 1;
      paintCell(pen, colours, x, y, side, this.lit[cell] || this.states[cell]);
    }
    pen.globalAlpha = 1;
    pen.fillStyle = colours.faint;
    pen.font = "11px system-ui, sans-serif";
    for (let box = 0; label && this.top && box < boxes; box++) {
      const [x, y] = this.cornerOf(box * count);
      pen.fillText(label(box), x, y - 4, this.boxWidth - 4);
    }
    if (marked < 0) return;
    const [x, y] = this.cornerOf(marked);
    pen.strokeStyle = colours.ink;
    pen.lineWidth = 2;
    pen.strokeRect(x, y, side, side);
  }
}
