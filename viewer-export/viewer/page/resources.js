// Each counter of the processes, with a line for each rank, over the chart's stretch of time.
import { element, note, prepareCanvas, showTooltip, swatch } from "./dom.js";
import { quantity } from "./format.js";
import { goToRank } from "./navigate.js";
import { colour } from "./palette.js";
import { definePanel } from "./panels.js";
import { cursorTime, placesBy, run, visibleRange } from "./run.js";
import { counterScale, describeValue, drawCounter, fetchStrips, timeAt, xOf } from "./strips.js";
/** @import {Range, Strip} from "./strips.js" */

const SHOWN_RANKS = 8;
const SHOWN_COUNTERS = 48;
const WIDTH = 400;

/** @param {string} title @param {number[]} lanes @param {Map<string, Strip>} strips @param {Range} range */
function plot(title, lanes, strips, range) {
  const scale = counterScale(lanes);
  const canvas = element("canvas", { "data-counter": title });
  const lines = lanes.flatMap((lane, place) => {
    const strip = strips.get(`l${lane}`);
    return strip ? { lane, strip, rank: run.lanes[lane].rank, shade: `named-${place}` } : [];
  });
  new ResizeObserver(() => {
    const frame = { ...prepareCanvas(canvas), range, top: 0 };
    for (const { strip, shade } of lines) {
      frame.pen.fillStyle = colour(shade);
      drawCounter(frame, strip, scale, lines.length === 1);
    }
    frame.pen.fillStyle = colour("accent");
    frame.pen.fillRect(xOf(frame, cursorTime()), 0, 1, frame.height);
  }).observe(canvas);

  const timeOf = (/** @type {MouseEvent} */ event) => timeAt(range, canvas.clientWidth, event.offsetX);
  canvas.onpointerleave = (event) => showTooltip(event);
  canvas.onpointermove = (event) =>
    showTooltip(
      event,
      ...lines.map(({ lane, strip, rank, shade }) =>
        element(
          "div",
          {},
          swatch(`var(--${shade})`),
          `rank ${rank}: ${describeValue(strip, lane, timeOf(event)) || "no value"}`,
        ),
      ),
    );
  canvas.onclick = (event) => {
    const value = scale.most - (event.offsetY / canvas.clientHeight) * (scale.most - scale.least);
    const distance = (/** @type {Strip} */ { most = new Float64Array() }) =>
      Math.abs((most[Math.floor((event.offsetX / canvas.clientWidth) * most.length)] || 0) - value);
    const [nearest] = [...lines].sort((a, b) => distance(a.strip) - distance(b.strip));
    goToRank(nearest.rank, timeOf(event));
  };
  const highest = element("span", { class: "quiet" }, `peak ${quantity(scale.most, run.lanes[lanes[0]].unit)}`);
  return element("figure", {}, element("figcaption", {}, element("b", { title }, title), highest), canvas);
}

async function render() {
  const counters = [
    ...placesBy(run.lanes, (lane) => (lane.kind === "counter" && lane.thread < 0 ? lane.title : undefined)),
  ]
    .flatMap(([title, lanes]) => (title === undefined ? [] : { title, lanes }))
    .sort((a, b) => Number(b.title === "cores in use") - Number(a.title === "cores in use"))
    .slice(0, SHOWN_COUNTERS);
  if (!counters.length) return [note("This trace has no counters of processes.")];
  const isCut = counters.some(({ lanes }) => lanes.length > SHOWN_RANKS);
  for (const counter of counters) {
    const highest = counter.lanes
      .sort((a, b) => (run.lanes[b].most ?? 0) - (run.lanes[a].most ?? 0))
      .slice(0, SHOWN_RANKS);
    counter.lanes = highest.sort((a, b) => run.lanes[a].rank - run.lanes[b].rank);
  }
  const range = visibleRange();
  const { strips } = await fetchStrips(
    counters.flatMap(({ lanes }) => lanes.map((lane) => `l${lane}`)),
    range,
    WIDTH,
  );
  const keys = run.processes
    .map(({ rank }) => rank)
    .sort((a, b) => a - b)
    .map((rank, place) => element("span", {}, swatch(`var(--named-${place})`), `rank ${rank}`));
  return [
    isCut
      ? note(`Each plot has the ${SHOWN_RANKS} ranks with the highest values. The chart has every rank's counters.`)
      : keys.length > 1 && element("div", { class: "keys" }, ...keys),
    element("div", { class: "plots" }, ...counters.map(({ title, lanes }) => plot(title, lanes, strips, range))),
  ];
}

definePanel("resources", ["generation", "from", "to", "cursor", "theme"], render);
