// Talks to the server. The URL of this module carries the token.
import { byId } from "./dom.js";
/** @import {Query} from "./types.js" */

const TOOL_POLL_MILLISECONDS = 150;

let openRequests = 0;
let knownBuild = 0;

/** Later requests use the numbers of this build of the index. @param {number} build */
export const useBuild = (build) => (knownBuild = build);

/** While anything loads, the body is marked as busy. @param {number} change */
function countRequests(change) {
  openRequests += change;
  document.body.ariaBusy = String(openRequests > 0);
}

/**
 * @param {string} name
 * @param {Query} query
 * @param {"GET" | "POST"} method
 * @returns {Promise<any>}
 */
export async function ask(name, query = {}, method = "GET") {
  const url = new URL(`api/${name}`, import.meta.url);
  for (const [key, value] of Object.entries(query))
    url.searchParams.set(key, typeof value === "number" ? String(Math.max(0, Math.round(value))) : value);
  if (knownBuild && name !== "run") url.searchParams.set("build", String(knownBuild));
  const weight = name === "status" ? 0 : 1;
  countRequests(weight);
  try {
    const response = await fetch(url, { method });
    if (!response.ok) throw Object.assign(new Error((await response.text()).trim()), { status: response.status });
    return await response.json();
  } finally {
    countRequests(-weight);
  }
}

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Whether a request has failed only because the index is being built anew. @param {any} error */
export const isRebuilding = (error) => error?.status === 503;

/** Shows a failure until it is clicked. @param {unknown} error */
export function complain(error) {
  if (isRebuilding(error)) return;
  const banner = byId("complaint");
  banner.textContent = error instanceof Error ? error.message : String(error);
  banner.hidden = false;
  banner.onclick = () => (banner.hidden = true);
}

/**
 * Returns a function that runs `work`. Calls that come meanwhile make it run once more afterwards, so a fast
 * hand never queues up requests.
 * @param {() => Promise<unknown>} work
 */
export function oneAtATime(work) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await work().catch(complain);
    }
    isRunning = false;
  };
}

/**
 * The JSON that a command prints. A run that the server has already made is used, unless `isFresh`.
 * @param {string} name
 * @param {{isFresh?: boolean, value?: string}} options
 * @returns {Promise<any>}
 */
export async function runTool(name, { isFresh = false, value } = {}) {
  if (isFresh || (await ask("tool", { name })).phase === "idle")
    await ask("start_tool", value === undefined ? { name } : { name, value }, "POST");
  for (;;) {
    const run = await ask("tool", { name });
    if (run.phase === "ended" && run.output.trim()) return JSON.parse(run.output);
    if (run.phase !== "running") throw new Error(run.messages?.trim() || `${name} ended with status ${run.status}`);
    await sleep(TOOL_POLL_MILLISECONDS);
  }
}
