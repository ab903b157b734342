// Says in a sentence what happened in the run.
import { link } from "./dom.js";
import { count, duration, percent, position, withoutFolders } from "./format.js";
import { goToEvent } from "./navigate.js";
import { closingTime, ownFrame, processes, run, standing } from "./run.js";
import { state, update } from "./state.js";
/** @import {Child} from "./dom.js" */
/** @import {Place, Whereabouts} from "./types.js" */

const SHOWN_MEMBERS = 4;
// A running job hangs if all its threads have waited for so long.
const HANG_TIME = 1e9;
const NOTABLE_SHARE = 0.05;

/** @typedef {{tone: "good" | "bad" | "live", verdict: string, story: Child[], place?: Place}} Story */

/** @param {Whereabouts} place */
export const goToWhereabouts = (place) => goToEvent(`${place.thread}:${place.event}`, ownFrame(place.frames));

/** @param {Whereabouts} place */
const linkTo = (place) =>
  link(position(ownFrame(place.frames)) || place.call || "its last event", () => goToWhereabouts(place));

/** @param {string} thread */
const whereaboutsOf = (thread) => standing.threads.find((place) => place.thread === thread);

/** @param {string[]} cycle @returns {Child[]} */
export function describeCycle(cycle) {
  const parts = cycle.slice(0, SHOWN_MEMBERS).flatMap((thread, i) => {
    const place = whereaboutsOf(thread);
    const subject = i ? ", which waits" : `thread ${thread} waits`;
    return [`${subject} in ${place?.call} at `, place && linkTo(place), ` for thread ${cycle[(i + 1) % cycle.length]}`];
  });
  return [...parts, cycle.length > SHOWN_MEMBERS && `, and so on through ${count(cycle.length, "thread")}`];
}

/** The calls that took most time, the longest first. */
export const costliestCalls = () =>
  [...run.labels.keys()]
    .filter((id) => ["call", "stall"].includes(run.labels[id].kind) && run.labels[id].time)
    .sort((a, b) => run.labels[b].time - run.labels[a].time);

export const threadTime = () => run.categories.reduce((sum, { time }) => sum + time, 0);

function describeShares() {
  const total = threadTime() || 1;
  const largest = run.categories.filter(({ time }) => time / total >= NOTABLE_SHARE).sort((a, b) => b.time - a.time);
  const parts = largest
    .slice(0, 3)
    .map(
      ({ name, title, time }) =>
        `${percent(time / total)} ${["named", "system", "startup"].includes(name) ? title : title.toLowerCase()}`,
    );
  return parts.length ? ` ${run.threads.length > 1 ? "Their" : "Its"} time: ${parts.join(", ")}.` : "";
}

function describeSize() {
  const threads = count(run.threads.length, "thread");
  return run.processes.length > 1 ? `${threads} in ${count(run.processes.length, "rank")}` : threads;
}

/** Whether it sleeps or waits for input, which no other thread need end. @param {Whereabouts} place */
const waitsForOutside = (place) =>
  ["sleep", "input", "output", "other"].includes(run.labels.find(({ name }) => name === place.call)?.role ?? "");

/** @returns {Story | undefined} */
function tellOfHang() {
  const places = standing.threads;
  const since = places.reduce((latest, { time }) => Math.max(latest, time), 0);
  const hasAll = !run.isLive || places.length === run.threads.filter(({ end }) => end >= run.end).length;
  const allWait = places.length && hasAll && places.every((place) => place.call && !place.isPolling);
  if (!allWait || run.end - since < HANG_TIME) return undefined;
  const hopeful = places.find(waitsForOutside);
  if (hopeful && !run.isLive) return undefined;
  const first = hopeful ?? places.find((place) => !place.call?.includes("join")) ?? places[0];
  const lead = run.isLive
    ? `Every thread has been waiting for ${duration(run.end - since)}`
    : `Every thread waited for the last ${duration(run.end - since)}`;
  const story = [
    `${lead}; thread ${first.thread} in ${first.call} at `,
    linkTo(first),
    first.detail && ` (${withoutFolders(first.detail)})`,
    ".",
  ];
  const verdict = hopeful ? "Waiting" : run.isLive ? "Hanging" : "Hung";
  return { tone: hopeful ? "live" : "bad", verdict, story, place: ownFrame(first.frames) };
}

/** A run may end well in spite of its errors. @returns {Child[]} */
function mentionErrors() {
  const errors = state.check?.findings.filter(({ severity }) => severity === "error").length;
  return errors ? [" But it has ", link(count(errors, "error"), () => update({ tab: "findings" })), "."] : [];
}

/** @returns {Story} */
export function tellStory() {
  const [cycle] = standing.cycles;
  if (cycle) {
    const show = link("Show the cycle", () =>
      update({ tab: "graph", cursor: run.isLive ? -1 : closingTime(cycle), isPlaying: false }),
    );
    const story = describeCycle(cycle);
    story[0] = String(story[0]).replace("thread", "Thread");
    return {
      tone: "bad",
      verdict: "Deadlock",
      story: [...story, ". ", show],
      place: ownFrame(whereaboutsOf(cycle[0])?.frames ?? []),
    };
  }
  const outcome = `Rank ${run.failedRank} ${processes.get(run.failedRank)?.outcome}`;
  const crash = standing.threads.find((place) => place.hasCrashed);
  if (crash && run.failedRank >= 0)
    return {
      tone: "bad",
      verdict: "Crashed",
      story: [`${outcome} at `, linkTo(crash), `, after ${duration(run.end)}.`],
      place: ownFrame(crash.frames),
    };
  const hang = tellOfHang();
  if (hang) return hang;
  const size = `${describeSize()} ${run.isLive ? "so far, over" : "ran for"} ${duration(run.end)}.${describeShares()}`;
  if (run.isLive) return { tone: "live", verdict: "Running", story: [size] };
  if (run.importedFrom !== null) return { tone: "good", verdict: "Imported", story: [size] };
  if (run.failedRank >= 0) return { tone: "bad", verdict: "Failed", story: [`${outcome}. ${size}`] };
  return run.status
    ? { tone: "bad", verdict: "Incomplete", story: [size] }
    : { tone: "good", verdict: "Ended well", story: [size, ...mentionErrors()] };
}
