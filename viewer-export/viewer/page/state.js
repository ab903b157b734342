// All that the views share: one selection, one time cursor, one stretch of time. The URL keeps the settings.
/** @import {Check, Query, ReplayStatus, Selection} from "./types.js" */

const SAVE_MILLISECONDS = 200;

const defaults = {
  from: 0,
  to: 0, // 0 shows the whole run
  cursor: -1,
  tab: "overview",
  theme: "", // follows the system
  opened: "", // keys of rows, separated by commas; "threads" stands for all threads
  closed: "",
  scroll: 0,
  threads: "", // the filter
  muted: "", // categories, separated by commas
  arrows: true,
  find: "",
  label: 0, // whose items are marked
  marksLine: false, // the items of `file` and `line` are marked
  onlyMatches: false,
  file: "",
  line: 0,
  selected: "", // LANE_KEY@TIME
  follows: true, // a running job's end
  measure: "", // of the matrix; by default, what suits the job
  sheet: "flat", // of the profile
  split: 54, // the chart's part of the height, in percent
};

export const state = {
  ...defaults,
  generation: 0, // 0 until the job's description has come
  build: 0, // of the index; a new one numbers lanes, labels and threads anew
  isLive: false,
  /** @type {Selection | null} */
  selection: null,
  /** @type {Set<number> | null} the labels that are marked */
  matches: null,
  /** @type {Set<number> | null} */
  matchingThreads: null,
  /** @type {Check | null} */
  check: null,
  /** @type {ReplayStatus | null} */
  replay: null,
  isPlaying: false,
};

/** @typedef {keyof typeof state} Key */

/** @type {{keys: Key[], react: () => unknown}[]} */
const watchers = [];
/** @type {Set<string>} */
const changed = new Set();
let saveTimer = 0;
let hasBegun = false;

// Each action of the user has a number, and each key remembers the last one that set it.
const UNASKED = Infinity;
let lastAction = 0;
/** @type {number | undefined} the action whose late effects are being applied */
let acting;
/** @type {Map<Key, number>} */
const setBy = new Map();

/**
 * Every watcher is also called once when the job's description has first come, and never before.
 * @param {Key[]} keys
 * @param {() => unknown} react
 */
export function watch(keys, react) {
  watchers.push({ keys, react });
}

function save() {
  saveTimer = 0;
  const query = new URLSearchParams();
  for (const [key, usual] of Object.entries(defaults)) {
    const value = state[/** @type {Key} */ (key)];
    if (value !== usual) query.set(key, String(typeof value === "number" ? Math.round(value) : value));
  }
  history.replaceState(null, "", `#${query}`);
}

function notify() {
  const due = watchers.filter(({ keys }) => state.generation && (!hasBegun || keys.some((key) => changed.has(key))));
  hasBegun = state.generation > 0;
  if ([...changed].some((key) => key in defaults)) saveTimer ||= setTimeout(save, SAVE_MILLISECONDS);
  changed.clear();
  for (const { react } of due) react();
}

/** Watchers hear of all changes of one task at once. @param {Partial<typeof state>} changes */
export function update(changes) {
  const action = acting ?? ++lastAction;
  for (const key of /** @type {Key[]} */ (Object.keys(changes))) {
    if (action < (setBy.get(key) ?? 0)) continue;
    if (action !== UNASKED) setBy.set(key, action);
    if (state[key] === changes[key]) continue;
    if (!changed.size) queueMicrotask(notify);
    changed.add(key);
    Object.assign(state, { [key]: changes[key] });
  }
}

/** @param {number} action @param {() => unknown} effect */
function actAs(action, effect) {
  const outer = acting;
  acting = action;
  try {
    effect();
  } finally {
    acting = outer;
  }
}

/** Returns a function that applies an effect later, but leaves the keys that have been set meanwhile. */
export function asOfNow() {
  const action = ++lastAction;
  return (/** @type {() => unknown} */ effect) => actAs(action, effect);
}

/** For what the page changes by itself, which overrules no action that is under way. @param {() => unknown} effect */
export const unasked = (effect) => actAs(UNASKED, effect);

/** Takes the settings from a URL. One that makes no sense keeps its default. @param {string} url */
export function restore(url) {
  const query = new URLSearchParams(new URL(url).hash.slice(1));
  const entries = Object.entries(defaults).map(([key, usual]) => {
    const text = query.get(key);
    if (text === null) return [key, usual];
    if (typeof usual === "number") return [key, /^\d{1,15}$/.test(text) ? Number(text) : usual];
    return [key, typeof usual === "boolean" ? text === "true" : text];
  });
  const selection = query.get("selected") === state.selected ? state.selection : null;
  update({ ...Object.fromEntries(entries), selection, isPlaying: false });
}

/** @param {string} list */
export const listed = (list) => new Set(list.split(",").filter(Boolean));

/** @param {string} list @param {string} member */
export function flipped(list, member) {
  const members = listed(list);
  if (!members.delete(member)) members.add(member);
  return [...members].join(",");
}

/** @type {Key[]} */
export const MATCH_KEYS = ["find", "label", "marksLine", "file", "line"];

/** What is marked, as the server takes it. @returns {Query | null} */
export function matchQuery() {
  if (state.marksLine && state.file && state.line) return { file: state.file, line: state.line };
  if (state.label) return { label: state.label };
  return state.find ? { find: state.find } : null;
}
