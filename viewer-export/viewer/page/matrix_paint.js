// Draws a matrix of pairs. With many members, a cell sums up a square of them.
import { element, prepareCanvas, showTooltip } from "./dom.js";
import { size, whole } from "./format.js";
import { colour, inkOn } from "./palette.js";
/** @import {Pair} from "./matrix.js" */

/** @typedef {{count: number, bytes: number, largest: Pair}} Cell */

/**
 * @typedef {object} Matrix
 * @property {string} member what its rows and columns are
 * @property {number[]} members
 * @property {(member: number) => string} nameOf
 * @property {"bytes" | "count"} key which gives the shade
 * @property {(cell: Cell) => string} describe
 * @property {(pair: Pair) => unknown} choose
 */

const MOST_CELLS = 128;
const MARGIN = 44;
const LEAST_SHADE = 0.12;
const LEAST_NUMBERED_CELL = 34;

/** @param {Pair[]} pairs the largest first @param {Matrix} matrix */
export function drawMatrix(pairs, { member, members, nameOf, key, describe, choose }) {
  const step = Math.ceil(members.length / MOST_CELLS);
  const side = Math.ceil(members.length / step);
  const places = new Map(members.map((each, place) => [each, Math.floor(place / step)]));
  /** @type {Map<number, Cell>} */
  const cells = new Map();
  for (const pair of pairs) {
    const place = (places.get(pair.sender) ?? 0) * side + (places.get(pair.receiver) ?? 0);
    const { count = 0, bytes = 0, largest = pair } = cells.get(place) ?? {};
    cells.set(place, { count: count + pair.count, bytes: bytes + (pair.bytes ?? 0), largest });
  }
  const most = Math.max(1, ...[...cells.values()].map((cell) => cell[key]));
  const canvas = element("canvas", { id: "matrix" });
  const cellSize = () => (Math.min(canvas.clientWidth, canvas.clientHeight) - MARGIN) / side;

  new ResizeObserver(() => {
    const { pen } = prepareCanvas(canvas);
    const room = cellSize();
    const gap = room > 6 ? 1 : 0;
    pen.textAlign = "center";
    pen.fillStyle = colour("background");
    pen.fillRect(MARGIN, MARGIN, room * side, room * side);
    for (const [place, cell] of cells) {
      const [x, y] = [MARGIN + (place % side) * room, MARGIN + Math.floor(place / side) * room];
      pen.globalAlpha = LEAST_SHADE + (1 - LEAST_SHADE) * (cell[key] / most);
      pen.fillStyle = colour("hold");
      pen.fillRect(x, y, room - gap, room - gap);
      pen.fillStyle = pen.globalAlpha > 0.6 ? inkOn(colour("hold")) : colour("text");
      pen.globalAlpha = 1;
      const text = (key === "bytes" ? size : whole)(cell[key]);
      if (room > LEAST_NUMBERED_CELL && pen.measureText(text).width < room - 2)
        pen.fillText(text, x + room / 2, y + room / 2);
    }
    pen.fillStyle = colour("quiet");
    for (let place = 0; place < side; place += 2 ** Math.max(0, Math.ceil(Math.log2(LEAST_NUMBERED_CELL / room)))) {
      pen.fillText(nameOf(members[place * step]), MARGIN + (place + 0.5) * room, MARGIN - 7);
      pen.fillText(nameOf(members[place * step]), MARGIN - 15, MARGIN + (place + 0.5) * room);
    }
    pen.fillText(`to ${member}`, MARGIN + (room * side) / 2, 20);
    pen.rotate(-Math.PI / 2);
    pen.fillText(`from ${member}`, -MARGIN - (room * side) / 2, 6);
  }).observe(canvas);

  /** @param {MouseEvent} event */
  const cellAt = (event) => {
    const [column, row] = [event.offsetX, event.offsetY].map((offset) => Math.floor((offset - MARGIN) / cellSize()));
    return column >= 0 && column < side && row >= 0 ? cells.get(row * side + column) : undefined;
  };
  canvas.onpointerleave = (event) => showTooltip(event);
  canvas.onpointermove = (event) => {
    const cell = cellAt(event);
    if (!cell) return showTooltip(event);
    const pair = `${member} ${nameOf(cell.largest.sender)} to ${member} ${nameOf(cell.largest.receiver)}`;
    const title = element("b", {}, pair, step > 1 && ", and their neighbours");
    showTooltip(event, title, element("div", {}, describe(cell)));
  };
  canvas.onclick = (event) => {
    const cell = cellAt(event);
    return cell && choose(cell.largest);
  };
  return canvas;
}
