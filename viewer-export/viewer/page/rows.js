// The chart's tree of hosts, ranks, threads and lanes, as the list of rows that are open.
import { isCriticalPath, laneKey, placesBy, processTitle, run, threadId, threadsOfRank, threadTitle } from "./run.js";
import { listed, state, update } from "./state.js";
/** @import {Lane, Process} from "./types.js" */

/**
 * @typedef {object} Row
 * @property {string} key
 * @property {"host" | "rank" | "thread" | "counters" | Lane["kind"]} kind
 * @property {string} title
 * @property {string} [detail]
 * @property {number} level
 * @property {boolean} [isOpen] for one that has children
 * @property {string} [query] how the server names it; a row without one is empty
 * @property {number} [lane]
 * @property {number} [thread]
 * @property {number[]} [threads] those whose arrows end here
 * @property {number} top
 * @property {number} height
 */

/** @type {Record<string, number>} */
const HEIGHTS = {
  host: 22,
  rank: 22,
  thread: 22,
  counters: 18,
  nested: 16,
  aside: 16,
  hold: 14,
  marks: 14,
  counter: 34,
};
const COLLAPSED_HEIGHT = 28;
const PATH_HEIGHT = 6;
const LANE_ORDER = ["aside", "marks", "nested", "hold", "counter"];

// With more than these, the rows above them start closed.
const FEW_THREADS = 64;
const FEW_RANKS = 64;

// Threads share the chart's height. One whose lanes do not fit starts closed, but shows its outermost functions.
let chartHeight = 0;

/** @param {number} height */
export const setChartHeight = (height) => (chartHeight = height);

/** Takes words that a name must hold, or ranks like 0,4-7. @returns {(thread: number) => boolean} */
function threadFilter() {
  const text = state.threads.trim().toLowerCase();
  const ranges =
    /^\d+(-\d+)?(,\s*\d+(-\d+)?)*$/.test(text) && text.split(",").map((part) => part.split("-").map(Number));
  const hosts = new Map(run.processes.map(({ rank, host }) => [rank, host]));
  return (thread) => {
    const { rank, number } = run.threads[thread];
    if (state.matchingThreads && !state.matchingThreads.has(thread)) return false;
    const counted = run.processes.length > 1 ? rank : number;
    if (ranges) return ranges.some(([first, last = first]) => counted >= first && counted <= last);
    return !text || `${hosts.get(rank)} ${processTitle(rank)} ${threadTitle(thread)}`.toLowerCase().includes(text);
  };
}

/** @param {number} a @param {number} b */
function compareLanes(a, b) {
  const [first, second] = [run.lanes[a], run.lanes[b]];
  return (
    Number(isCriticalPath(b)) - Number(isCriticalPath(a)) ||
    LANE_ORDER.indexOf(first.kind) - LANE_ORDER.indexOf(second.kind) ||
    (first.title ?? "").localeCompare(second.title ?? "") ||
    first.depth - second.depth
  );
}

/** Only the first of a stack of lanes has a title. @param {Lane} lane @param {Lane | undefined} before */
function laneTitle(lane, before) {
  if (before?.kind === lane.kind && before.title === lane.title) return "";
  if (lane.kind === "marks" && lane.title === "spec") return "departures";
  if (lane.kind === "marks") return lane.title ? `${lane.title} marks` : "marks";
  return lane.title ?? (lane.kind === "hold" ? "locks held" : "functions");
}

class Tree {
  /** @type {Row[]} */
  rows = [];
  top = 0;
  isShown = threadFilter();
  isFiltered = Boolean(state.threads.trim() || state.matchingThreads);
  lanesOfOwner = placesBy(run.lanes, (lane) => (lane.thread < 0 ? `rank ${lane.rank}` : lane.thread));
  hosts = placesBy(run.processes, (process) => process.host);

  /** @param {number} lanesPerThread @param {{opened: string, closed: string}} choices of the user */
  constructor(lanesPerThread, { opened, closed }) {
    this.lanesPerThread = lanesPerThread;
    this.opened = listed(opened);
    this.closed = listed(closed);
    for (const [host, places] of this.hosts)
      this.addHost(
        host,
        places.map((place) => run.processes[place]),
      );
  }

  /** @param {Omit<Row, "top" | "height">} row @param {number} height */
  add(row, height = HEIGHTS[row.kind]) {
    this.rows.push({ ...row, top: this.top, height });
    this.top += height;
  }

  /** @param {string} key @param {boolean} startsOpen */
  isOpen(key, startsOpen) {
    return this.opened.has(key) || (startsOpen && !this.closed.has(key));
  }

  /** @param {number[]} lanes @param {number} level */
  addLanes(lanes, level) {
    lanes.forEach((id, place) => {
      const lane = run.lanes[id];
      const title = laneTitle(lane, run.lanes[lanes[place - 1]]);
      const thread = lane.thread < 0 ? undefined : lane.thread;
      const row = { key: laneKey(id), kind: lane.kind, title, level, query: `l${id}`, lane: id, thread };
      if (isCriticalPath(id)) this.add({ ...row, title: "" }, PATH_HEIGHT);
      else this.add(row);
    });
  }

  /** A closed thread still shows what analyses have added to it. @param {number} thread */
  addThread(thread) {
    const { mainLane } = run.threads[thread];
    const lanes = (this.lanesOfOwner.get(thread) ?? [])
      .filter((id) => id !== mainLane && LANE_ORDER.includes(run.lanes[id].kind))
      .sort(compareLanes);
    const isOverlay = (/** @type {number} */ id) =>
      ["aside", "marks"].includes(run.lanes[id].kind) && run.lanes[id].title && !run.lanes[id].depth;
    const key = `t${threadId(thread)}`;
    const hasRoom = lanes.filter((id) => !isCriticalPath(id)).length <= this.lanesPerThread || run.threads.length === 1;
    const isOpen = lanes.every(isOverlay) ? undefined : this.isOpen(key, this.isOpen("threads", hasRoom));
    this.add({
      key,
      kind: "thread",
      title: threadTitle(thread),
      level: 2,
      isOpen,
      query: `t${thread}`,
      thread,
      threads: [thread],
    });
    const depth = this.closed.has(key) || this.closed.has("threads") ? 0 : this.lanesPerThread;
    const isOuter = (/** @type {number} */ id) => run.lanes[id].kind === "nested" && run.lanes[id].depth < depth;
    this.addLanes(isOpen ? lanes : lanes.filter((id) => isOverlay(id) || isOuter(id)), 3);
  }

  /** @param {number} rank */
  addCounters(rank) {
    const lanes = this.lanesOfOwner.get(`rank ${rank}`) ?? [];
    if (!lanes.length) return;
    const isOwn = (/** @type {number} */ id) => run.lanes[id].group === "user";
    const isOpen = this.isOpen(`c${rank}`, false);
    this.add({ key: `c${rank}`, kind: "counters", title: "counters", level: 2, isOpen });
    this.addLanes(isOpen ? lanes : lanes.filter(isOwn), 3);
  }

  /** @param {Process} process */
  addProcess({ rank, outcome }) {
    const all = threadsOfRank.get(rank) ?? [];
    const threads = all.filter(this.isShown);
    if (this.isFiltered && !threads.length) return;
    const key = `p${rank}`;
    const isOpen = this.isOpen(key, run.threads.length <= FEW_THREADS || run.processes.length === 1);
    const row = { key, kind: /** @type {const} */ ("rank"), title: processTitle(rank), level: 1, isOpen };
    if (!isOpen && all.length === 1) return this.add({ ...row, query: `t${all[0]}`, thread: all[0], threads: all });
    if (!isOpen) return this.add({ ...row, query: key, threads: all }, COLLAPSED_HEIGHT);
    this.add({ ...row, detail: run.importedFrom === null ? outcome : "" }, HEIGHTS.counters);
    for (const thread of threads) this.addThread(thread);
    this.addCounters(rank);
  }

  /** @param {string} host @param {Process[]} members */
  addHost(host, members) {
    const threads = members.flatMap(({ rank }) => threadsOfRank.get(rank) ?? []);
    if (this.isFiltered && !threads.some(this.isShown)) return;
    const key = `h${members[0].rank}`;
    const isOpen = this.isOpen(key, run.processes.length <= FEW_RANKS || this.hosts.size === 1);
    const row = { key, kind: /** @type {const} */ ("host"), title: host || "host", level: 0, isOpen };
    if (!isOpen) return this.add({ ...row, query: key, threads }, COLLAPSED_HEIGHT);
    this.add(row, HEIGHTS.counters);
    for (const process of members.sort((a, b) => a.order - b.order)) this.addProcess(process);
  }
}

/** Whatever the user opens, the other threads stay as they are. */
function countFittingLanes() {
  const most = Math.floor(chartHeight / HEIGHTS.nested);
  let lanes = 0;
  while (
    run.threads.length <= FEW_THREADS &&
    lanes < most &&
    new Tree(lanes + 1, { opened: "", closed: "" }).top < chartHeight
  )
    lanes++;
  return lanes;
}

export const listRows = () => new Tree(countFittingLanes(), state).rows;

/** @param {Row} row */
export function toggleRow(row) {
  const without = (/** @type {string} */ list) => [...listed(list)].filter((key) => key !== row.key);
  const [opened, closed] = [without(state.opened), without(state.closed)];
  (row.isOpen ? closed : opened).push(row.key);
  update({ opened: opened.join(), closed: closed.join() });
}

/** @param {boolean} areOpen */
export function setAllThreads(areOpen) {
  const others = (/** @type {string} */ list) => [...listed(list)].filter((key) => key[0] !== "t");
  const [opened, closed] = [others(state.opened), others(state.closed)];
  (areOpen ? opened : closed).push("threads");
  update({ opened: opened.join(), closed: closed.join() });
}

/**
 * Opens rows until one shows the lane, and returns that. They stay closed if the user has set them since.
 * @param {number} thread
 * @param {number} lane
 */
export function openRowOf(thread, lane) {
  const isMain = lane === run.threads[thread].mainLane;
  for (let last; ; ) {
    const rows = listRows();
    const own = rows.find((row) => (isMain ? row.query === `t${thread}` : row.lane === lane));
    const closed = rows.find((row) => row.isOpen === false && row.threads?.includes(thread));
    if (own || !closed || closed.key === last) return own;
    last = closed.key;
    toggleRow(closed);
  }
}
