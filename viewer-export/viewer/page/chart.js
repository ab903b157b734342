// The time-space chart. It asks only for the rows in view, and draws what it has until the answer comes.
import { oneAtATime } from "./api.js";
import { paintChart } from "./chart_paint.js";
import { byId, element, fill, prepareCanvas, showTooltip, swatch } from "./dom.js";
import { duration, instant, percent, position } from "./format.js";
import { reveals, select } from "./navigate.js";
import { categoryStyle } from "./palette.js";
import { listRows, openRowOf, setChartHeight, toggleRow } from "./rows.js";
import { placeOf, run, showRange, visibleRange, zoom } from "./run.js";
import { FULL_SHARE } from "./shares.js";
import { matchQuery, state, update, watch } from "./state.js";
import { columnAt, describeValue, fetchStrips, timeAt } from "./strips.js";
/** @import {Scene} from "./chart_paint.js" */
/** @import {Row} from "./rows.js" */
/** @import {Strip} from "./strips.js" */

const CLICK_PIXELS = 4;
const ZOOM_PER_WHEEL_PIXEL = 1.003;
const WHEEL_LINE_PIXELS = 32;

const canvas = byId("lanes", HTMLCanvasElement);
const scroller = byId("rows");

/** @type {Scene} */
const scene = { rows: [], visible: [], strips: new Map(), arrows: [], range: { from: 0, to: 1 }, scroll: 0 };
let isPaintDue = false;

function paint() {
  if (isPaintDue) return;
  isPaintDue = true;
  requestAnimationFrame(() => {
    isPaintDue = false;
    paintChart(prepareCanvas(canvas), scene);
  });
}

const load = oneAtATime(async () => {
  const { range } = scene;
  const queries = scene.visible.flatMap((row) => row.query ?? []);
  const more = { ...matchQuery(), ...(state.arrows && { arrows: 1 }) };
  const { strips, arrows, isCrowded } = await fetchStrips(queries, range, canvas.clientWidth, more);
  Object.assign(scene, { strips, arrows });
  byId("crowded").hidden = !isCrowded;
  paintChart(prepareCanvas(canvas), scene);
  canvas.dataset.range = `${range.from}-${range.to}`;
});

/** @param {Row} row */
function rowHeading(row) {
  const canOpen = row.isOpen !== undefined;
  const attributes = {
    class: `row ${row.kind}`,
    role: "treeitem",
    title: row.title,
    "data-key": row.key,
    "aria-level": row.level + 1,
    "aria-expanded": canOpen && String(row.isOpen),
    "--top": `${row.top}px`,
    "--height": `${row.height}px`,
    "--level": row.level,
  };
  return element(canOpen ? "button" : "div", { ...attributes, onclick: canOpen && (() => toggleRow(row)) }, row.title);
}

let shownHeadings = "";

function showVisibleRows() {
  scene.scroll = scroller.scrollTop;
  const bottom = scene.scroll + canvas.clientHeight;
  scene.visible = scene.rows.filter((row) => row.top + row.height > scene.scroll && row.top < bottom);
  const headings = JSON.stringify(scene.visible.map(({ key, title, top, isOpen }) => [key, title, top, isOpen]));
  if (headings !== shownHeadings) {
    const focused = document.activeElement?.getAttribute("data-key");
    const tree = fill(byId("tree"), ...scene.visible.map(rowHeading));
    for (const child of tree.querySelectorAll("button"))
      if (child.dataset.key === focused) child.focus({ preventScroll: true });
  }
  shownHeadings = headings;
  scene.range = visibleRange();
  paint();
  load();
}

// The browser reports a scroll a frame late, so only a change of the state may move the rows.
let knownScroll = 0;

function layOut() {
  setChartHeight(scroller.clientHeight);
  scene.rows = listRows();
  const last = scene.rows.at(-1);
  byId("tree").style.height = `${last ? last.top + last.height + 6 : 0}px`;
  byId("no-rows").hidden = Boolean(last);
  if (knownScroll !== state.scroll) scroller.scrollTop = knownScroll = state.scroll;
  showVisibleRows();
}

/** @param {MouseEvent} event */
function pointAt(event) {
  const box = canvas.getBoundingClientRect();
  const y = event.clientY - box.top + scene.scroll;
  const row = scene.visible.find(({ top, height }) => y >= top && y < top + height);
  const pixel = (scene.range.to - scene.range.from) / box.width;
  return { row, time: timeAt(scene.range, box.width, event.clientX - box.left), pixel };
}

/** @param {Strip} strip @param {number} time */
function spanAt({ spans }, time) {
  for (let i = 0; i < spans.length; i += 3)
    if (spans[i] <= time && time < spans[i + 1]) return { label: spans[i + 2] >> 1, length: spans[i + 1] - spans[i] };
  return null;
}

/** @param {Row} row @param {Strip} strip @param {number} time */
function describeShares(row, strip, time) {
  /** @type {Map<string, {category: number, share: number}>} */
  const parts = new Map();
  let rest = 1;
  for (const [category, shares] of strip.shares) {
    const share = (shares[columnAt(strip, shares.length, time)] ?? 0) / FULL_SHARE;
    const { title } = run.categories[category];
    if (share) parts.set(title, { category, share: share + (parts.get(title)?.share ?? 0) });
    rest -= share;
  }
  const life = row.query?.[0] === "t" ? run.threads[row.thread ?? 0] : null;
  if (life && time >= life.begin && time < life.end && rest > 0)
    parts.set(run.categories[0].title, { category: 0, share: rest });
  return [...parts].map(([title, { category, share }]) =>
    element("div", {}, swatch(categoryStyle(category)), `${title} ${percent(share)}`),
  );
}

/** @param {MouseEvent} event */
function hover(event) {
  const { row, time, pixel } = pointAt(event);
  const strip = scene.strips.get(row?.query ?? "");
  if (!row || !strip || row.kind === "marks") return showTooltip(event);
  const span = spanAt(strip, time);
  const label = span && run.labels[span.label];
  const lines =
    row.kind === "counter"
      ? [`${row.title}: ${describeValue(strip, row.lane ?? 0, time) || "no value"}`]
      : span && label
        ? [element("b", {}, label.name), ` ${duration(span.length)}`, element("div", {}, position(placeOf(span.label)))]
        : describeShares(row, strip, time);
  showTooltip(event, ...lines, lines.length > 0 && element("div", { class: "quiet" }, `at ${instant(time, pixel)}`));
}

/** @param {MouseEvent} event */
function click(event) {
  const { row, time, pixel } = pointAt(event);
  const [lane, thread] = [row?.kind === "counter" ? undefined : row?.lane, row?.thread];
  if (lane === undefined && thread === undefined) update({ cursor: time, isPlaying: false });
  else select({ lane, thread }, time, pixel * CLICK_PIXELS);
}

/** A drag pans, or with Shift chooses a stretch to zoom to. @param {PointerEvent} start */
function drag(start) {
  if (start.button) return;
  const { time, pixel } = pointAt(start);
  const { from, span } = visibleRange();
  const scroll = scroller.scrollTop;
  const band = byId("band");
  let hasMoved = false;
  canvas.setPointerCapture(start.pointerId);
  canvas.onpointermove = (event) => {
    const [right, down] = [event.clientX - start.clientX, event.clientY - start.clientY];
    hasMoved ||= Math.hypot(right, down) > CLICK_PIXELS;
    if (!hasMoved) return;
    showTooltip(event, start.shiftKey && duration(Math.abs(right) * pixel));
    band.hidden = !start.shiftKey;
    band.style.left = `${Math.min(event.clientX, start.clientX) - byId("plot").getBoundingClientRect().left}px`;
    band.style.width = `${Math.abs(right)}px`;
    if (start.shiftKey) return;
    showRange(from - right * pixel, span);
    scroller.scrollTop = scroll - down;
  };
  canvas.onpointerup = (event) => {
    Object.assign(canvas, { onpointermove: hover, onpointerup: null });
    band.hidden = true;
    const end = pointAt(event).time;
    if (!hasMoved) click(event);
    else if (start.shiftKey) showRange(Math.min(time, end), Math.abs(end - time));
  };
}

/** @param {WheelEvent} event */
function wheel(event) {
  event.preventDefault();
  const { time, pixel } = pointAt(event);
  const unit = event.deltaMode ? WHEEL_LINE_PIXELS : 1;
  const { from, span } = visibleRange();
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY))
    showRange(from + (event.deltaX || event.deltaY) * unit * pixel, span);
  else zoom(ZOOM_PER_WHEEL_PIXEL ** (event.deltaY * unit), time);
}

/** @param {Event} event */
function reveal(event) {
  const { thread, lane } = /** @type {CustomEvent} */ (event).detail;
  const row = openRowOf(thread, lane);
  if (row && (row.top < scene.scroll || row.top + row.height > scene.scroll + canvas.clientHeight))
    update({ scroll: Math.max(0, Math.round(row.top - canvas.clientHeight / 2)) });
}

function fitWidth() {
  canvas.style.width = `${scroller.clientWidth - byId("tree").offsetWidth}px`;
  byId("chart").style.setProperty("--plot-width", canvas.style.width);
}

export function startChart() {
  watch(["build"], () => Object.assign(scene, { strips: new Map(), arrows: [] }));
  watch(["generation", "opened", "closed", "threads", "matchingThreads"], layOut);
  watch(["scroll"], () => knownScroll !== state.scroll && layOut());
  watch(["from", "to", "follows", "arrows", "matches"], showVisibleRows);
  watch(["cursor", "selection", "muted", "theme", "replay", "check"], paint);
  scroller.onscroll = () => {
    const scroll = Math.round(scroller.scrollTop);
    if (scroll !== knownScroll) update({ scroll: (knownScroll = scroll) });
    showVisibleRows();
  };
  fitWidth();
  new ResizeObserver(() => {
    fitWidth();
    layOut();
  }).observe(scroller);
  canvas.onpointerdown = drag;
  canvas.onpointermove = hover;
  canvas.onpointerleave = (event) => showTooltip(event);
  canvas.addEventListener("wheel", wheel, { passive: false });
  reveals.addEventListener("reveal", reveal);
}
