// Draws the rows of the time-space chart, and what lies over them.
import { quantity } from "./format.js";
import { categoryColour, colour } from "./palette.js";
import { cursorTime, isMessage, run, threadsByName } from "./run.js";
import { listed, state } from "./state.js";
import { counterScale, drawCounter, drawHits, drawMarks, drawShares, drawSpans, xOf } from "./strips.js";
/** @import {Row} from "./rows.js" */
/** @import {Frame, Range, Strip} from "./strips.js" */

/**
 * @typedef {object} Scene
 * @property {Row[]} rows all that are open
 * @property {Row[]} visible
 * @property {Map<string, Strip>} strips
 * @property {number[]} arrows five numbers each: thread, time, thread, time, label
 * @property {Range} range
 * @property {number} scroll
 */

const RUNNING = 0;
const ARROW_HEAD = 5;
// An arrow this close to the last one between its threads is faded, so that a burst hides nothing.
const CROWDED_PIXELS = 8;

/** Round times at least `gap` pixels apart. @param {Range} range @param {number} width */
export function ticksOf({ from, to }, width, gap = 110) {
  const least = Math.max(1, ((to - from) * gap) / width);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => power * factor >= least) ?? 10);
  const times = [];
  for (let time = Math.ceil(from / step) * step; time <= to; time += step) times.push(time);
  return { step, times };
}

/**
 * A thread runs wherever it is in no call, which is known only as far as the strip reaches.
 * @param {Frame} frame @param {number} thread @param {Strip} strip
 */
function drawLife(frame, thread, strip) {
  const { begin, end } = run.threads[thread];
  const left = Math.max(0, xOf(frame, Math.max(begin, strip.from)));
  const right = Math.min(frame.width, xOf(frame, Math.min(end, strip.to)));
  frame.pen.globalAlpha = state.matches || listed(state.muted).has(String(RUNNING)) ? 0.18 : 1;
  frame.pen.fillStyle = categoryColour(RUNNING);
  if (right >= left) frame.pen.fillRect(left, frame.top, Math.max(2, right - left), frame.height);
  frame.pen.globalAlpha = 1;
}

/** @param {Frame} frame @param {number} lane @param {Strip} strip */
function drawCounterRow(frame, lane, strip) {
  const scale = counterScale([lane]);
  frame.pen.fillStyle = colour("hold");
  drawCounter(frame, strip, scale, true);
  frame.pen.fillStyle = colour("quiet");
  frame.pen.fillText(quantity(scale.most, run.lanes[lane].unit), 4, frame.top + 7);
}

/** @param {Frame} frame @param {Row} row @param {Strip | undefined} strip */
function drawRow(frame, row, strip) {
  const isThread = row.query?.[0] === "t";
  if (strip && isThread && row.thread !== undefined) drawLife(frame, row.thread, strip);
  if (row.detail) {
    frame.pen.fillStyle = colour("quiet");
    frame.pen.fillText(row.detail, 6, frame.top + frame.height / 2 + 1);
  }
  if (!strip) return;
  if (row.kind === "counter" && row.lane !== undefined) return drawCounterRow(frame, row.lane, strip);
  frame.pen.fillStyle = colour(run.lanes[row.lane ?? -1]?.title === "spec" ? "danger" : "text");
  if (row.kind === "marks") return drawMarks(frame, strip);
  drawShares(frame, strip, row.lane !== undefined ? 3 : isThread ? 2 : 0);
  drawSpans(frame, strip);
  drawHits(frame, strip);
}

/**
 * Only the part in view is drawn, since each dash takes time wherever it is.
 * @param {Frame} frame @param {number[]} ends x and y of both
 */
function drawArrow({ pen, width, height }, [x0, y0, x1, y1]) {
  let [first, last] = [0, 1];
  for (const [start, way, size] of [
    [x0, x1 - x0 || 1e-9, width],
    [y0, y1 - y0 || 1e-9, height],
  ]) {
    const crossings = [(-ARROW_HEAD - start) / way, (size + ARROW_HEAD - start) / way];
    [first, last] = [Math.max(first, Math.min(...crossings)), Math.min(last, Math.max(...crossings))];
  }
  if (first > last) return;
  const angle = Math.atan2(y1 - y0, x1 - x0);
  pen.beginPath();
  for (const part of [first, last]) pen.lineTo(x0 + (x1 - x0) * part, y0 + (y1 - y0) * part);
  pen.stroke();
  pen.setLineDash([]);
  pen.beginPath();
  pen.moveTo(x1, y1);
  for (const turn of [-0.45, 0.45])
    pen.lineTo(
      x1 - ARROW_HEAD * pen.lineWidth * Math.cos(angle + turn),
      y1 - ARROW_HEAD * pen.lineWidth * Math.sin(angle + turn),
    );
  pen.fill();
}

/** Messages are solid, and all other arrows dashed. @param {Frame} frame @param {Scene} scene */
function drawArrows(frame, scene) {
  const { pen } = frame;
  const middles = new Map();
  for (const row of scene.rows)
    for (const thread of row.threads ?? []) middles.set(thread, row.top + row.height / 2 - scene.scroll);
  /** @param {number[]} arrow */
  const draw = ([source, begin, target, end, label]) => {
    if (!middles.has(source) || !middles.has(target)) return;
    pen.setLineDash(isMessage(label) ? [] : [4, 3]);
    drawArrow(frame, [xOf(frame, begin), middles.get(source), xOf(frame, end), middles.get(target)]);
  };
  pen.strokeStyle = pen.fillStyle = colour("text");
  const lastPlaces = new Map();
  for (let i = 0; i < scene.arrows.length && state.arrows; i += 5) {
    const arrow = scene.arrows.slice(i, i + 5);
    // A lock that was last held long ago would give a level line across the chart.
    if (!isMessage(arrow[4]) && xOf(frame, arrow[3]) - xOf(frame, arrow[1]) > frame.width) continue;
    const [pair, x] = [`${arrow[0]} ${arrow[2]}`, xOf(frame, arrow[3])];
    pen.globalAlpha =
      state.matches || Math.abs(x - lastPlaces.get(pair)) < CROWDED_PIXELS ? 0.15 : isMessage(arrow[4]) ? 0.75 : 0.45;
    lastPlaces.set(pair, x);
    draw(arrow);
  }
  pen.globalAlpha = 1;
  pen.strokeStyle = pen.fillStyle = colour("accent");
  pen.lineWidth = 2;
  for (const link of state.selection?.links ?? [])
    draw([link.source ?? 0, link.begin, link.thread, link.end, link.label]);
  pen.lineWidth = 1;
}

/** @param {Frame} frame @param {Row} row */
function drawSelection(frame, row) {
  const item = state.selection?.item;
  if (
    !item ||
    (row.lane ?? (row.query?.[0] === "t" && run.threads[item.thread].mainLane)) !== item.lane ||
    row.thread !== item.thread
  )
    return;
  const left = Math.max(-5, xOf(frame, item.begin));
  const right = Math.min(frame.width + 5, xOf(frame, item.end));
  frame.pen.strokeStyle = colour("text");
  frame.pen.lineWidth = 2;
  if (right >= left) frame.pen.strokeRect(left - 1, frame.top, right - left + 2, frame.height);
  frame.pen.lineWidth = 1;
}

/** Flags the events of findings. @param {Frame} frame @param {Row} row */
function drawFindings(frame, row) {
  const { pen, top } = frame;
  for (const { severity, locations } of state.check?.findings ?? [])
    for (const { rank, thread, time, context } of locations) {
      if (context || time === undefined || !row.threads?.includes(threadsByName.get(`${rank}.${thread}`) ?? -1))
        continue;
      pen.beginPath();
      for (const [dx, dy] of [
        [-6, -3],
        [6, -3],
        [0, 7],
      ])
        pen.lineTo(xOf(frame, time) + dx, top + dy);
      pen.closePath();
      pen.fillStyle = colour(severity === "error" ? "danger" : "warning");
      pen.strokeStyle = colour("surface");
      pen.fill();
      pen.stroke();
    }
}

/** Veils what a thread of the replay has yet to do. @param {Frame} frame @param {Row} row */
function drawReplayPosition(frame, row) {
  const reached = row.thread === undefined ? undefined : state.replay?.threads[row.thread];
  if (!reached || state.replay?.phase === "ended") return;
  const { pen, top, height, width } = frame;
  const x = Math.max(-10, xOf(frame, reached.time));
  pen.globalAlpha = 0.6;
  pen.fillStyle = colour("surface");
  pen.fillRect(x, top, width - x, height);
  pen.globalAlpha = 1;
  pen.fillStyle = colour("good");
  if (reached.events) pen.fillRect(x - 1.5, top - 1, 3, height + 2);
}

/**
 * @param {{pen: CanvasRenderingContext2D, width: number, height: number}} canvas
 * @param {Scene} scene
 */
export function paintChart({ pen, width, height }, scene) {
  const whole = { pen, range: scene.range, width, top: 0, height };
  pen.fillStyle = colour("grid");
  for (const time of ticksOf(scene.range, width).times) pen.fillRect(Math.round(xOf(whole, time)), 0, 1, height);
  for (const row of scene.visible) {
    const top = row.top - scene.scroll;
    const gap = row.lane === undefined ? 3 : 1;
    const frame = { ...whole, top: top + gap, height: row.height - gap };
    pen.fillStyle = colour("grid");
    if (row.level < 2 || row.kind === "thread") pen.fillRect(0, top, width, 1);
    drawRow(frame, row, scene.strips.get(row.query ?? ""));
    drawReplayPosition(frame, row);
    drawSelection(frame, row);
    drawFindings(frame, row);
  }
  drawArrows(whole, scene);
  pen.fillStyle = colour("accent");
  pen.fillRect(Math.min(Math.round(xOf(whole, cursorTime())), xOf(whole, run.end) - 1.5), 0, 1.5, height);
}
