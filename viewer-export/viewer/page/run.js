// The description of the job, and what follows from it.
import { clamp } from "./format.js";
import { state, unasked, update, watch } from "./state.js";
/** @import {Description, Item, Place, Process, Standing} from "./types.js" */

const LEAST_SPAN = 20;
const SETTLING_TIME = 300e6;

/** @type {Description} */
export let run;
/** @type {Standing} */
export let standing;
/** @type {Map<number, Process>} by rank */
export let processes;
/** @type {Map<number, number[]>} */
export let threadsOfRank;
/** @type {Map<string, number>} by RANK.THREAD */
export let threadsByName;

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 * @returns {Map<K, number[]>} the places of each key's items
 */
export function placesBy(items, keyOf) {
  const groups = new Map();
  items.forEach((item, place) => (groups.get(keyOf(item)) ?? groups.set(keyOf(item), []).get(keyOf(item))).push(place));
  return groups;
}

/**
 * A running job's threads are looked at one after another, and not each time. What was seen counts only for
 * those that have not moved since, and a cycle only once it has lasted.
 * @param {Standing} seen
 */
function keepLasting(seen) {
  const threads = seen.threads.filter(
    (place) => run.threads[threadsByName.get(place.thread) ?? -1]?.events === place.events,
  );
  const settled = new Set(threads.filter(({ time }) => run.end - time > SETTLING_TIME).map(({ thread }) => thread));
  return { threads, cycles: seen.cycles.filter((cycle) => cycle.every((thread) => settled.has(thread))) };
}

// This watcher comes first, so that the others never see a label from another trace's URL.
watch(["label"], () => run.labels[state.label] || unasked(() => update({ label: 0 })));

/** @param {Description} description */
export function loadRun(description) {
  if (run && run.build !== description.build) unasked(() => update({ label: 0, selection: null }));
  run = description;
  processes = new Map(run.processes.map((process) => [process.rank, process]));
  threadsOfRank = placesBy(run.threads, (thread) => thread.rank);
  threadsByName = new Map(run.threads.map((_, thread) => [threadId(thread), thread]));
  standing = JSON.parse(run.standing ?? '{"threads": [], "cycles": []}');
  if (run.isLive) standing = keepLasting(standing);
  update({ generation: run.generation, build: run.build, isLive: run.isLive });
}

/** Like 0.1, as events name it. @param {number} thread */
export const threadId = (thread) => `${run.threads[thread].rank}.${run.threads[thread].number}`;

/** @param {number} thread */
export function threadTitle(thread) {
  const { name } = run.threads[thread];
  return `thread ${threadId(thread)}${name ? ` ${name}` : ""}`;
}

/** @param {number} rank */
export function processTitle(rank) {
  const name = processes.get(rank)?.name;
  // A topology of one dimension names a rank by its place, which may say nothing new.
  return `rank ${rank}${name && name !== `(${rank})` ? ` ${name}` : ""}`;
}

/** @param {Item} item */
export const eventName = (item) => `${threadId(item.thread)}:${item.event}`;

/** Unlike its number, this stays when the index is built anew. @param {number} id */
export function laneKey(id) {
  const lane = run.lanes[id];
  return [lane.thread < 0 ? lane.rank : threadId(lane.thread), lane.kind, lane.depth, lane.title ?? ""].join("/");
}

/** A site, then the calls that it was inlined into. @param {number} site */
export function framesOf(site) {
  /** @type {Place[]} */
  const frames = [];
  for (; site; site = run.sites[site][3]) {
    const [file, line, name] = run.sites[site];
    frames.push({ file: run.files[file], line, function: name });
  }
  return frames;
}

/** The innermost frame that is the user's own. @param {Place[]} frames @returns {Place | undefined} */
export function ownFrame(frames) {
  const known = frames.filter((frame) => frame.file && frame.line);
  return known.find((frame) => frame.file[0] === "/" && !/^\/usr\/(include|lib|bin)\//.test(frame.file)) ?? known[0];
}

/** @param {number} label */
export const placeOf = (label) => ownFrame(framesOf(run.labels[label].site));

/** @param {number} lane */
export const isCriticalPath = (lane) => run.lanes[lane].group === "critical-path";

/** Whether a link's label is that of a message. @param {number} label */
export const isMessage = (label) => run.categories[run.labels[label]?.category]?.name === "message";

/** The stretch of time that the chart shows. */
export function visibleRange() {
  const end = Math.max(run.end, LEAST_SPAN);
  if (state.to <= state.from) return { from: 0, to: end, span: end };
  const span = clamp(Math.round(state.to - state.from), LEAST_SPAN, end);
  const from = run.isLive && state.follows ? end - span : clamp(Math.round(state.from), 0, end - span);
  return { from, to: from + span, span };
}

/** @param {number} from @param {number} span */
export function showRange(from, span) {
  if (span >= run.end) return update({ from: 0, to: 0, follows: true });
  span = Math.max(span, LEAST_SPAN);
  from = clamp(from, 0, run.end - span);
  update({ from, to: from + span, follows: !run.isLive || from + span >= run.end });
}

/** @param {number} factor @param {number} time which stays in its place */
export function zoom(factor, time) {
  const { from, span } = visibleRange();
  factor = Math.max(factor, LEAST_SPAN / span);
  showRange(time - (time - from) * factor, span * factor);
}

/** The latest moment at which some thread is still alive. */
export const lastMoment = () => Math.max(0, run.threads.reduce((last, thread) => Math.max(last, thread.end), 0) - 1);

/**
 * The last moment of a deadlock before a kill takes the first of the threads that are stuck, in it or behind it.
 * @param {string[]} cycle
 */
export function closingTime(cycle) {
  const arrival = Math.max(...standing.threads.filter(({ thread }) => cycle.includes(thread)).map(({ time }) => time));
  const firstEnd = standing.threads.reduce((first, { thread }) => {
    const { end } = run.threads[threadsByName.get(thread) ?? 0];
    return end > arrival || cycle.includes(thread) ? Math.min(first, end) : first;
  }, Infinity);
  return Math.max(arrival, firstEnd - 1);
}

/** When MPI_Init returned, or 0. */
function startUpEnd() {
  const init = run.labels.find(({ name, kind }) => kind === "call" && name.startsWith("MPI_Init"));
  return init ? init.longestBegin + init.longest : 0;
}

/** The time cursor. Until it is set, it stands where the most is to be seen. */
export function cursorTime() {
  if (state.cursor >= 0) return Math.min(state.cursor, lastMoment());
  if (run.isLive) return lastMoment();
  if (standing.cycles.length) return closingTime(standing.cycles[0]);
  const failed = threadsOfRank.get(run.failedRank) ?? [];
  return failed.length
    ? failed.reduce((last, thread) => Math.max(last, run.threads[thread].end - 1), 0)
    : Math.round((startUpEnd() + run.end) / 2);
}
