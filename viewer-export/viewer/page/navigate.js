// Moves the selection, the cursor and the source view together.
import { ask, complain } from "./api.js";
import { laneKey, placeOf, run, showRange, threadsOfRank, visibleRange } from "./run.js";
import { MATCH_KEYS, matchQuery, state, update, watch } from "./state.js";
/** @import {Item, Place, Selection} from "./types.js" */

// An item that is shown from afar fills this part of the chart, unless it is visible as it is.
const FOCUS_SHARE = 1 / 8;
const VISIBLE_SHARE = 1 / 300;
const LEAST_FOCUS_SPAN = 20e3;

/** Tells the chart to bring a thread's row into view. */
export const reveals = new EventTarget();

let latestRequest = 0;

/** @param {Place | null | undefined} place */
export function showPlace(place) {
  if (place?.file && (place.file !== state.file || place.line !== state.line))
    update({ file: place.file, line: place.line, marksLine: false });
}

/** @param {number} begin @param {number} end */
export function focus(begin, end) {
  const span = Math.max((end - begin) / FOCUS_SHARE, LEAST_FOCUS_SPAN);
  showRange((begin + end - span) / 2, span);
}

/** @param {number} time */
export function keepInView(time) {
  const { from, to, span } = visibleRange();
  if (time < from || time > to) showRange(time - span / 2, span);
}

/** @param {Selection} selection @param {number} time */
function adopt(selection, time) {
  const { item } = selection;
  const cursor = time >= item.begin && time < item.end ? time : item.begin;
  update({ selection, selected: `${laneKey(item.lane)}@${item.begin}`, cursor, isPlaying: false });
  showPlace(placeOf(item.label));
}

/** @param {Item} item */
function reveal(item) {
  if (run.labels[item.label].kind !== "mark" && item.end - item.begin < visibleRange().span * VISIBLE_SHARE)
    focus(item.begin, item.end);
  keepInView(state.cursor);
  reveals.dispatchEvent(new CustomEvent("reveal", { detail: item }));
}

/**
 * Null if a later request has overtaken this one.
 * @param {string} name
 * @param {import("./types.js").Query} query
 */
async function askLatest(name, query) {
  const number = ++latestRequest;
  const reply = await ask(name, query);
  return number === latestRequest ? reply : null;
}

/**
 * Selects what a lane has at a time, or within `reach` of it. Returns whether there was anything.
 * @param {number} lane
 * @param {number} time
 * @param {number} reach
 */
export async function select(lane, time, reach) {
  const found = await askLatest("item", { lane, time, reach });
  if (found?.item) adopt(found, time);
  return found === null || Boolean(found.item);
}

/** The same, and brings it into view. @param {number} lane @param {number} time */
export async function goToItem(lane, time) {
  if ((await select(lane, time, 0)) && state.selection) reveal(state.selection.item);
}

/**
 * Selects the innermost thing that a thread is in.
 * @param {number} thread
 * @param {number} time
 * @param {number} reach for its calls
 */
export async function selectInThread(thread, time, reach = 0) {
  const { mainLane } = run.threads[thread];
  if (mainLane >= 0 && (await select(mainLane, time, reach))) return;
  const nested = [...run.lanes.keys()].filter(
    (id) => run.lanes[id].thread === thread && run.lanes[id].kind === "nested",
  );
  for (const lane of nested.sort((a, b) => run.lanes[b].depth - run.lanes[a].depth))
    if (await select(lane, time, 0)) return;
  update({ selection: null, selected: "", cursor: time });
}

/** @param {number} thread @param {number} time */
export async function goToThread(thread, time) {
  await selectInThread(thread, time);
  if (state.selection) reveal(state.selection.item);
  else keepInView(time);
}

/** @param {number} rank @param {number} time */
export async function goToRank(rank, time) {
  const [first] = threadsOfRank.get(rank) ?? [];
  if (first !== undefined) await goToThread(first, time);
}

/** @param {string} event like 0.1:25 @param {Place} [place] its line, if that is known better */
export async function goToEvent(event, place) {
  const found = await askLatest("event", { event });
  if (found?.item) {
    adopt(found, found.time);
    reveal(found.item);
  } else if (found) {
    update({ selection: null, selected: "", cursor: found.time });
    keepInView(found.time);
  }
  showPlace(place);
}

/** Marks all of a label's items, and goes to the longest. @param {number} label */
export async function goToLabel(label) {
  const { longest, longestLane, longestBegin } = run.labels[label];
  if (longest) await goToItem(longestLane, longestBegin);
  showPlace(placeOf(label));
  update({ label, find: "", marksLine: false });
}

/** @param {"forward" | "backward"} direction */
export async function goToMatch(direction) {
  const match = matchQuery();
  if (!match) return;
  const item = state.selection?.item;
  const start = item ? { time: item.begin, lane: item.lane + 1 } : { time: Math.max(state.cursor, 0), lane: 0 };
  const wrapped = { time: direction === "forward" ? 0 : run.end + 1e9, lane: 0 };
  for (const place of [start, wrapped]) {
    const [next] = (await ask("find", { ...match, ...place, direction })).items;
    if (next) return goToKeepingMarks(next);
  }
}

/** A line stays marked, though its item may show another line of an inlined call. @param {Item} item */
export async function goToKeepingMarks(item) {
  const { file, line, marksLine } = state;
  await goToItem(item.lane, item.begin);
  if (marksLine) update({ file, line, marksLine });
}

/** Makes the selection what the URL says, and keeps it fresh while the job runs. */
async function reloadSelection() {
  const at = state.selected.lastIndexOf("@");
  const [key, time] = [state.selected.slice(0, at), Number(state.selected.slice(at + 1))];
  const lane = at < 0 ? -1 : run.lanes.findIndex((_, id) => laneKey(id) === key);
  if (lane < 0 || !Number.isSafeInteger(time)) return update({ selection: null });
  const wanted = state.selected;
  const found = await ask("item", { lane, time, reach: 0 });
  if (state.selected === wanted) update({ selection: found.item ? found : null });
}

let lastMatch = "";

async function reloadMatches() {
  const match = matchQuery();
  const key = (lastMatch = JSON.stringify([match, state.onlyMatches, state.generation]));
  if (!match) return update({ matches: null, matchingThreads: null });
  const { labels } = await ask("find", { ...match, time: run.end + 1e9, lane: 0, direction: "forward" });
  const threads = state.onlyMatches ? (await ask("matching_threads", match)).threads : null;
  if (key === lastMatch) update({ matches: new Set(labels), matchingThreads: threads && new Set(threads) });
}

export function startNavigation() {
  watch(["generation"], () => reloadSelection().catch(complain));
  watch([...MATCH_KEYS, "onlyMatches", "generation"], () => reloadMatches().catch(complain));
  addEventListener("hashchange", () => reloadSelection().catch(complain));
}
