// The contents of the chart's rows, as the server sends them, and how they are drawn.
import { ask } from "./api.js";
import { position, quantity } from "./format.js";
import { categoryColour, colour, inkOn } from "./palette.js";
import { placeOf, run } from "./run.js";
import { FADED, pictureOf } from "./shares.js";
import { listed, state } from "./state.js";
/** @import {Query} from "./types.js" */

/** @typedef {{from: number, to: number}} Range */

/**
 * @typedef {object} Strip
 * @property {number} from
 * @property {number} to
 * @property {number[]} spans three numbers each: begin, end, and twice the label plus 1 if it is unfinished
 * @property {[category: number, shares: Uint8Array][]} shares of each column, out of 255
 * @property {Uint8Array} [hits] the columns that hold something that is marked
 * @property {Float64Array} [least] a counter's extremes in each column
 * @property {Float64Array} [most]
 */

/**
 * Where a strip is drawn.
 * @typedef {object} Frame
 * @property {CanvasRenderingContext2D} pen
 * @property {Range} range
 * @property {number} width
 * @property {number} top
 * @property {number} height
 */

const LEAST_TEXT_WIDTH = 32;
const LEAST_TEXT_HEIGHT = 11;

/** @param {string} text */
function decode(text) {
  const letters = atob(text);
  const bytes = new Uint8Array(letters.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = letters.charCodeAt(i);
  return bytes;
}

/**
 * @param {string[]} rows
 * @param {Range} range
 * @param {number} width
 * @param {Query} more
 * @returns {Promise<{strips: Map<string, Strip>, arrows: number[], isCrowded: boolean}>}
 */
export async function fetchStrips(rows, { from, to }, width, more = {}) {
  const reply = await ask("chart", { from, to, width: Math.max(1, width), rows: rows.join(), ...more });
  const strips = new Map();
  rows.forEach((name, place) => {
    const { spans = [], shares = {}, hits, least, most } = reply.rows[place];
    strips.set(name, {
      from,
      to,
      spans,
      shares: Object.entries(shares).map(([category, text]) => [Number(category), decode(text)]),
      hits: hits && decode(hits),
      least: least && new Float64Array(decode(least).buffer),
      most: most && new Float64Array(decode(most).buffer),
    });
  });
  return { strips, arrows: reply.arrows ?? [], isCrowded: Boolean(reply.isCrowded) };
}

/** @param {{range: Range, width: number}} frame @param {number} time */
export const xOf = ({ range, width }, time) => ((time - range.from) / (range.to - range.from)) * width;

/** @param {Range} range @param {number} width @param {number} x */
export const timeAt = (range, width, x) => Math.max(0, Math.round(range.from + (x / width) * (range.to - range.from)));

/** @param {Strip} strip @param {number} columns @param {number} time */
export const columnAt = (strip, columns, time) => Math.floor(((time - strip.from) / (strip.to - strip.from)) * columns);

/**
 * A strip may be from an earlier range, until the next one has come.
 * @param {Frame} frame @param {Strip} strip @param {number} columns
 */
function columnEdges(frame, strip, columns) {
  const [left, right] = [xOf(frame, strip.from), xOf(frame, strip.to)];
  return (/** @type {number} */ column) => Math.round(left + ((right - left) * column) / columns);
}

/** @param {Frame} frame @param {Strip} strip @param {number} leastHeight */
export function drawShares(frame, strip, leastHeight = 0) {
  if (!strip.shares.length) return;
  const { pen, top, height } = frame;
  const picture = pictureOf(strip, Math.max(1, Math.round(height * devicePixelRatio)), leastHeight * devicePixelRatio);
  const edge = columnEdges(frame, strip, picture.width);
  pen.imageSmoothingEnabled = false;
  pen.drawImage(picture, edge(0), top, Math.max(1, edge(picture.width) - edge(0)), height);
}

/** Marked items may be far too short to be seen, so their columns get a flag. @param {Frame} frame @param {Strip} strip */
export function drawHits(frame, strip) {
  const edge = columnEdges(frame, strip, strip.hits?.length ?? 0);
  frame.pen.fillStyle = colour("accent");
  strip.hits?.forEach((hit, column) => {
    if (hit)
      frame.pen.fillRect(edge(column), frame.top, Math.max(2, edge(column + 1) - edge(column)), frame.height / 3);
  });
}

/** @param {CanvasRenderingContext2D} pen @param {string} text @param {number} x @param {number} y @param {number} room */
function drawFittedText(pen, text, x, y, room) {
  if (pen.measureText(text.slice(0, room)).width > room)
    text = text.replace(/^(MPI|pthread|omp)_|^[^:\s]+(?=:\d+$)/, "");
  text = text.slice(0, room / 3);
  const needed = pen.measureText(text).width;
  const letters = Math.floor((text.length * room) / needed) - 1;
  if (needed <= room || letters > 1) pen.fillText(needed <= room ? text : `${text.slice(0, letters)}…`, x, y, room);
}

/** @param {Frame} frame @param {Strip} strip */
export function drawSpans(frame, { spans }) {
  const { pen, top, height, width } = frame;
  const muted = listed(state.muted);
  for (let i = 0; i < spans.length; i += 3) {
    const left = Math.max(-1, xOf(frame, spans[i]));
    const room = Math.min(width + 1, xOf(frame, spans[i + 1])) - left;
    const id = spans[i + 2] >> 1;
    const label = run.labels[id];
    if (room <= 0 || !label) continue;
    const isFaded = muted.has(String(label.category)) || (state.matches && !state.matches.has(id));
    pen.fillStyle = colour("surface");
    pen.fillRect(left, top, room, height);
    pen.globalAlpha = isFaded ? FADED : 1;
    pen.fillStyle = categoryColour(label.category);
    pen.fillRect(left, top, room > 4 ? room - 0.6 : room, height);
    pen.globalAlpha = 1;
    if (room < LEAST_TEXT_WIDTH || height < LEAST_TEXT_HEIGHT) continue;
    pen.fillStyle = isFaded ? colour("quiet") : inkOn(categoryColour(label.category));
    const hasNotReturned = spans[i + 2] & 1 && label.kind === "call";
    const suffix = hasNotReturned ? (run.isLive ? " (still waiting)" : " (never returned)") : "";
    const name = (label.kind === "hold" && position(placeOf(id))) || label.name;
    drawFittedText(pen, name + suffix, left + 4, top + height / 2 + 0.5, room - 7);
  }
}

/** @param {Frame} frame @param {Strip} strip */
export function drawMarks(frame, strip) {
  const { pen, top, height } = frame;
  /** @param {number} x @param {boolean} isMarked */
  const diamond = (x, isMarked) => {
    pen.globalAlpha = isMarked ? 1 : FADED;
    pen.beginPath();
    for (const [dx, dy] of [
      [0, -4],
      [4, 0],
      [0, 4],
      [-4, 0],
    ])
      pen.lineTo(x + dx, top + height / 2 + dy);
    pen.fill();
  };
  for (const [, shares] of strip.shares) {
    const edge = columnEdges(frame, strip, shares.length);
    shares.forEach((share, column) => share && diamond(edge(column), strip.hits?.[column] !== 0));
  }
  for (let i = 0; i < strip.spans.length; i += 3) diamond(xOf(frame, strip.spans[i]), true);
  pen.globalAlpha = 1;
}

/**
 * Draws a counter as a line that is as thick as its extremes.
 * @param {Frame} frame @param {Strip} strip @param {{least: number, most: number}} scale @param {boolean} isFilled
 */
export function drawCounter(frame, strip, scale, isFilled) {
  const { pen, top, height } = frame;
  const { least = [], most = [] } = strip;
  const edge = columnEdges(frame, strip, least.length);
  const yOf = (/** @type {number} */ value) =>
    top + 1 + (height - 2) * (1 - (value - scale.least) / (scale.most - scale.least || 1));
  for (let column = 0; column < least.length; column++) {
    if (Number.isNaN(least[column])) continue;
    const [x, room] = [edge(column), edge(column + 1) - edge(column)];
    const before = column && !Number.isNaN(least[column - 1]) ? column - 1 : column;
    const high = yOf(Math.max(most[column], least[before]));
    const low = yOf(Math.min(least[column], most[before]));
    pen.globalAlpha = FADED;
    if (isFilled) pen.fillRect(x, low, room, top + height - low);
    pen.globalAlpha = 1;
    pen.fillRect(x, high - 0.75, room, low - high + 1.5);
  }
}

/** From zero, unless there are values below that. @param {number[]} lanes */
export const counterScale = (lanes) => ({
  least: Math.min(0, ...lanes.map((id) => run.lanes[id].least ?? 0)),
  most: Math.max(0, ...lanes.map((id) => run.lanes[id].most ?? 0)),
});

/** Empty where it has no value. @param {Strip} strip @param {number} lane @param {number} time */
export function describeValue(strip, lane, time) {
  const column = columnAt(strip, strip.least?.length ?? 0, time);
  const values = [strip.least?.[column] ?? NaN, strip.most?.[column] ?? NaN].filter(Number.isFinite);
  return [...new Set(values.map((value) => quantity(value, run.lanes[lane].unit)))].join(" to ");
}
