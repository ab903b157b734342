// Above the chart: the whole run in one strip, the time axis, and the legend.
import { oneAtATime } from "./api.js";
import { ticksOf } from "./chart_paint.js";
import { byId, element, fill, prepareCanvas, swatch } from "./dom.js";
import { duration, instant } from "./format.js";
import { categoryStyle, colour, inkOn } from "./palette.js";
import { cursorTime, run, showRange, visibleRange } from "./run.js";
import { flipped, listed, state, update, watch } from "./state.js";
import { drawShares, fetchStrips, timeAt, xOf } from "./strips.js";
/** @import {Strip} from "./strips.js" */

const LEGEND_ENTRIES = 16;

const map = byId("map", HTMLCanvasElement);
const axis = byId("axis", HTMLCanvasElement);

/** @type {Strip | undefined} */
let wholeRun;

const wholeRange = () => ({ from: 0, to: Math.max(run.end, 1) });

function paintMap() {
  const frame = { ...prepareCanvas(map), range: wholeRange(), top: 0 };
  const { pen, width, height } = frame;
  if (wholeRun) drawShares(frame, wholeRun);
  const { from, to } = visibleRange();
  const [left, right] = [xOf(frame, from), xOf(frame, to)];
  pen.fillStyle = colour("surface");
  pen.globalAlpha = 0.65;
  pen.fillRect(0, 0, left, height);
  pen.fillRect(right, 0, width - right, height);
  pen.globalAlpha = 1;
  pen.strokeStyle = colour("text");
  if (right - left < width - 1) pen.strokeRect(left, 0.5, Math.max(2, right - left), height - 1);
}

function paintAxis() {
  const range = visibleRange();
  const frame = { ...prepareCanvas(axis), range };
  const { pen, width, height } = frame;
  const { step, times } = ticksOf(range, width);
  const cursor = instant(cursorTime(), range.span / width);
  const x = xOf(frame, cursorTime());
  const room = pen.measureText(cursor).width + 10;
  const left = Math.min(x, width - room);
  for (const time of times) {
    const [tick, text] = [Math.round(xOf(frame, time)), instant(time, step)];
    const end = tick + 4 + pen.measureText(text).width;
    pen.fillStyle = colour("border");
    pen.fillRect(tick, 4, 1, height);
    pen.fillStyle = colour("quiet");
    if (end < width && (end < left || tick > left + room)) pen.fillText(text, tick + 4, height / 2 + 1);
  }
  byId("span").textContent = `${duration(range.span)} in view`;
  if (x < 0 || x > width) return;
  pen.fillStyle = colour("accent");
  pen.fillRect(Math.round(left), 3, room, height - 3);
  pen.fillStyle = inkOn(colour("accent"));
  pen.fillText(cursor, left + 5, height / 2 + 2);
}

const loadMap = oneAtATime(async () => {
  wholeRun = (await fetchStrips(["a"], wholeRange(), map.clientWidth)).strips.get("a");
  paintMap();
});

let shownLegend = "";

function showLegend() {
  const muted = listed(state.muted);
  const used = new Set(
    run.labels
      .filter((label) => ["hold", "critical"].includes(run.categories[label.category].name))
      .map((label) => label.category),
  );
  const shown = [...run.categories.keys()].filter((id) => run.categories[id].time || used.has(id));
  const key = JSON.stringify([shown, state.muted]);
  if (key === shownLegend) return;
  shownLegend = key;
  const longest = new Set(
    [...shown].sort((a, b) => run.categories[b].time - run.categories[a].time).slice(0, LEGEND_ENTRIES),
  );
  const entries = shown
    .filter((id) => longest.has(id))
    .map((id) => {
      const { title, description } = run.categories[id];
      const onclick = () => update({ muted: flipped(state.muted, String(id)) });
      const attributes = {
        title: `${description}. Click to fade it.`,
        "aria-pressed": String(!muted.has(String(id))),
        onclick,
      };
      return element("button", attributes, swatch(categoryStyle(id)), title);
    });
  fill(byId("legend"), ...entries);
}

/** Calls `move` for a press and all through its drag. @param {HTMLElement} target @param {(x: number, start: number) => void} move */
function onDrag(target, move) {
  target.onpointerdown = (start) => {
    target.setPointerCapture(start.pointerId);
    move(start.offsetX, start.offsetX);
    target.onpointermove = (event) => move(event.offsetX, start.offsetX);
    target.onpointerup = () => (target.onpointermove = null);
  };
}

export function startRuler() {
  watch(["generation"], loadMap);
  watch(["generation", "muted"], showLegend);
  watch(["from", "to", "follows", "muted", "theme"], paintMap);
  watch(["generation", "from", "to", "follows", "cursor", "theme"], paintAxis);
  new ResizeObserver(() => {
    paintAxis();
    loadMap();
  }).observe(axis);
  onDrag(axis, (x) => update({ cursor: timeAt(visibleRange(), axis.clientWidth, x), isPlaying: false }));
  onDrag(map, (x, start) => {
    const [time, first] = [x, start].map((place) => timeAt(wholeRange(), map.clientWidth, place));
    const { span } = visibleRange();
    if (Math.abs(x - start) > 3) showRange(Math.min(time, first), Math.abs(time - first));
    else showRange(time - span / 2, span);
  });
}
