// Talks to the server. The URL of this module carries the token.
import { byId } from "./dom.js";
/** @import {Description, Query} from "./types.js" */

const TOOL_POLL_MILLISECONDS = 150;
const REBUILDING = 503;

let openRequests = 0;
/** The index that the page's description is of. */
let known = { build: 0, generation: 0 };
/** @type {((description: Description) => void) | undefined} */
let takeDescription;
/** @type {Promise<void> | undefined} */
let describing;

/** @param {(description: Description) => void} take is given each newer description of the job */
export const onDescription = (take) => (takeDescription = take);

/** Makes the page's description at least as new as that. @param {number} generation */
export async function catchUp(generation) {
  while (known.generation < generation)
    await (describing ??= ask("run")
      .then((description) => takeDescription?.((known = description)))
      .finally(() => (describing = undefined)));
}

/** While anything loads, the body is marked as busy. @param {number} change */
function countRequests(change) {
  openRequests += change;
  document.body.ariaBusy = String(openRequests > 0);
}

/**
 * An answer comes only once the page's description has all the lanes and labels that it names.
 * @param {string} name
 * @param {Query} query
 * @param {"GET" | "POST"} method
 * @returns {Promise<any>}
 */
export async function ask(name, query = {}, method = "GET") {
  const url = new URL(`api/${name}`, import.meta.url);
  for (const [key, value] of Object.entries(query))
    url.searchParams.set(key, typeof value === "number" ? String(Math.max(0, Math.round(value))) : value);
  const { build } = known;
  if (build && name !== "run") url.searchParams.set("build", String(build));
  const weight = name === "status" ? 0 : 1;
  countRequests(weight);
  try {
    const response = await fetch(url, { method });
    if (!response.ok) throw Object.assign(new Error((await response.text()).trim()), { status: response.status });
    const reply = await response.json();
    const generation = name !== "run" && Number(response.headers.get("Index-Generation"));
    if (generation) await catchUp(generation);
    if (generation && build !== known.build) throw Object.assign(new Error("Working…"), { status: REBUILDING });
    return reply;
  } finally {
    countRequests(-weight);
  }
}

/** @param {number} milliseconds */
export const sleep = (milliseconds) => new Promise((resolve) => setTimeout(resolve, milliseconds));

/** Whether a request has failed only because the index is being built anew. @param {any} error */
export const isRebuilding = (error) => error?.status === REBUILDING;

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

/** Returns a function that starts each piece of work once those before it have ended. */
export function inOrder() {
  /** @type {Promise<unknown>} */
  let last = Promise.resolve();
  return /** @template T @param {() => Promise<T>} work */ (work) => {
    const result = last.then(work);
    last = result.catch(() => {});
    return result;
  };
}

/** @param {string} name */
async function awaitTool(name) {
  for (;;) {
    const run = await ask("tool", { name });
    if (run.phase !== "running") return run;
    await sleep(TOOL_POLL_MILLISECONDS);
  }
}

/**
 * The JSON that a command prints. A run that the server has already begun is used, unless `isFresh`.
 * @param {string} name
 * @param {{isFresh?: boolean, value?: string}} options
 * @returns {Promise<any>}
 */
export async function runTool(name, { isFresh = false, value } = {}) {
  let run = await awaitTool(name);
  if (isFresh || run.phase === "idle") {
    await ask("start_tool", value === undefined ? { name } : { name, value }, "POST");
    run = await awaitTool(name);
  }
  if (run.output?.trim()) return JSON.parse(run.output);
  throw new Error(run.messages?.trim() || `${name} ended with status ${run.status}`);
}
