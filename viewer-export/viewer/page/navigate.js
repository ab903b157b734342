// Moves the selection, the cursor and the source view together.
import { ask, oneAtATime } from "./api.js";
import { move } from "./moves.js";
import { laneKey, placeOf, run, showRange, threadsOfRank, visibleRange } from "./run.js";
import { MATCH_KEYS, matchQuery, state, unasked, update, watch } from "./state.js";
/** @import {Effect} from "./moves.js" */
/** @import {Item, Place, Selection} from "./types.js" */

// An item that is shown from afar fills this part of the chart, unless it is visible as it is.
const FOCUS_SHARE = 1 / 8;
const VISIBLE_SHARE = 1 / 300;
const LEAST_FOCUS_SPAN = 20e3;

/** Tells the chart to bring a thread's row into view. */
export const reveals = new EventTarget();

/** @param {Place | null | undefined} place */
export function showPlace(place) {
  if (!place?.file) return;
  const { file, line } = place;
  update({ file, line, marksLine: state.marksLine && file === state.file && line === state.line });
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

/** @param {number} time */
export function setCursor(time) {
  update({ cursor: time, isPlaying: false });
  keepInView(time);
}

export const unselect = () => update({ selection: null, selected: "" });

/**
 * @param {Selection | undefined} selection
 * @param {number} time
 * @param {Place | null} [place] its line, if that is known better; null leaves the source as it is
 */
function adopt(selection, time, place) {
  const item = selection?.item;
  if (item) update({ selection, selected: `${laneKey(item.lane)}@${item.begin}` });
  else unselect();
  update({ cursor: !item || (time >= item.begin && time < item.end) ? time : item.begin, isPlaying: false });
  if (place !== null) showPlace(place?.file ? place : item && placeOf(item.label));
}

/** The same, and brings it into view. @type {typeof adopt} */
function arrive(selection, time, place) {
  adopt(selection, time, place);
  const item = selection?.item;
  if (item && run.labels[item.label].kind !== "mark" && item.end - item.begin < visibleRange().span * VISIBLE_SHARE)
    focus(item.begin, item.end);
  keepInView(state.cursor);
  if (item) reveals.dispatchEvent(new CustomEvent("reveal", { detail: item }));
}

/**
 * What a lane has at a time, or within `reach` of it.
 * @param {number} lane @param {number} time
 * @returns {Promise<Selection | undefined>}
 */
async function findInLane(lane, time, reach = 0) {
  const found = await ask("item", { lane, time, reach });
  return found.item && found;
}

/** The innermost thing that a thread is in; `reach` is for its calls. @param {number} thread @param {number} time */
async function findInThread(thread, time, reach = 0) {
  const { mainLane } = run.threads[thread];
  const nested = [...run.lanes.keys()]
    .filter((id) => run.lanes[id].thread === thread && run.lanes[id].kind === "nested")
    .sort((a, b) => run.lanes[b].depth - run.lanes[a].depth);
  let found = mainLane < 0 ? undefined : await findInLane(mainLane, time, reach);
  for (const lane of nested) found ??= await findInLane(lane, time);
  return found;
}

/**
 * Selects what the lane has there, or else the thread, and leaves the view as it is.
 * @param {{lane?: number, thread?: number}} where @param {number} time
 */
export function select({ lane, thread }, time, reach = 0) {
  move(async () => {
    let found = lane === undefined ? undefined : await findInLane(lane, time, reach);
    if (thread !== undefined) found ??= await findInThread(thread, time, lane === undefined ? reach : 0);
    return () => adopt(found, time);
  });
}

/** A line stays marked, though the item may show another line of an inlined call. @param {Item} item */
async function planMatch({ lane, begin }) {
  const found = await findInLane(lane, begin);
  return () => arrive(found, begin, state.marksLine ? null : undefined);
}

/** @param {Item} item one that is marked */
export const goToMarked = (item) => move(() => planMatch(item));

/** @param {number} lane @param {number} time */
export function goToItem(lane, time) {
  move(async () => {
    const found = await findInLane(lane, time);
    return () => arrive(found, time);
  });
}

/** @param {number} thread @param {number} time @param {Place} [place] @returns {Promise<Effect>} */
export async function planThread(thread, time, place) {
  const found = await findInThread(thread, time);
  return () => arrive(found, time, place);
}

/** @param {number} thread @param {number} time @param {Place} [place] */
export const goToThread = (thread, time, place) => move(() => planThread(thread, time, place));

/** @param {number} rank @param {number} time */
export function goToRank(rank, time) {
  const [first] = threadsOfRank.get(rank) ?? [];
  if (first !== undefined) goToThread(first, time);
}

/** @param {string} event like 0.1:25 @param {Place} [place] @returns {Promise<Effect>} */
export async function planEvent(event, place) {
  const found = await ask("event", { event });
  return () => arrive(found, found.time, place);
}

/** @param {string} event @param {Place} [place] */
export const goToEvent = (event, place) => move(() => planEvent(event, place));

/** Goes to a label's longest item, and marks all its items, or all of its line. @param {number} label */
export function goToLabel(label, marksLine = false) {
  move(async () => {
    const { longest, longestLane, longestBegin } = run.labels[label];
    const found = longest ? await findInLane(longestLane, longestBegin) : undefined;
    return () => {
      if (found) arrive(found, longestBegin);
      showPlace(placeOf(label));
      update({ label: marksLine ? 0 : label, find: "", marksLine });
    };
  });
}

/** @param {"forward" | "backward"} direction */
export function goToMatch(direction) {
  move(async () => {
    const match = matchQuery();
    const item = state.selection?.item;
    const start = item ? { time: item.begin, lane: item.lane + 1 } : { time: Math.max(state.cursor, 0), lane: 0 };
    const wrapped = { time: direction === "forward" ? 0 : run.end + 1e9, lane: 0 };
    for (const place of match ? [start, wrapped] : []) {
      const [next] = (await ask("find", { ...match, ...place, direction })).items;
      if (next) return planMatch(next);
    }
    return undefined;
  });
}

/** Makes the selection what the URL says, and keeps it fresh while the job runs. */
const reloadSelection = oneAtATime(async () => {
  const wanted = state.selected;
  const at = wanted.lastIndexOf("@");
  const [key, time] = [wanted.slice(0, at), Number(wanted.slice(at + 1))];
  const lane = at < 0 ? -1 : run.lanes.findIndex((_, id) => laneKey(id) === key);
  const found = lane >= 0 && Number.isSafeInteger(time) ? await findInLane(lane, time) : null;
  if (state.selected === wanted) unasked(() => update({ selection: found ?? null }));
});

const reloadMatches = oneAtATime(async () => {
  const [match, { onlyMatches }] = [matchQuery(), state];
  if (!match) return;
  const { labels } = await ask("find", { ...match, time: run.end + 1e9, lane: 0, direction: "forward" });
  const threads = onlyMatches ? (await ask("matching_threads", match)).threads : null;
  if (JSON.stringify([match, onlyMatches]) === JSON.stringify([matchQuery(), state.onlyMatches]))
    update({ matches: new Set(labels), matchingThreads: threads && new Set(threads) });
});

export function startNavigation() {
  watch(["generation"], reloadSelection);
  watch(["selected"], () => state.selection || reloadSelection());
  watch([...MATCH_KEYS, "onlyMatches", "generation"], () =>
    matchQuery() ? reloadMatches() : update({ matches: null, matchingThreads: null }),
  );
}
