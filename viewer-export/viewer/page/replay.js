// The bar that steers a replay.
import { ask, complain, inOrder } from "./api.js";
import { byId, command, fill } from "./dom.js";
import { move } from "./moves.js";
import { planEvent } from "./navigate.js";
import { run, threadId, threadTitle } from "./run.js";
import { asOfNow, state, update, watch } from "./state.js";

// The thread that the last order was for. The selection goes to its event once the replay has paused.
let steered = -1;
/** @type {ReturnType<typeof asOfNow> | null} */
let dueSelection = null;

/** The selected thread, or else the last one that was steered. */
const currentThread = () => state.selection?.item.thread ?? Math.max(steered, 0);

/** @param {number} thread @param {number} back */
function lastEvent(thread, back = 0) {
  return `${threadId(thread)}:${Math.max(0, (state.replay?.threads[thread].events ?? 0) - 1 - back)}`;
}

export const isDebugged = () => state.replay?.phase === "debugged";

const enqueue = inOrder();
let given = 0;
let taken = 0;

/** Returns a function that tells whether a status that is asked for now reflects all orders, when it comes. */
export function whileUnsteered() {
  const before = taken;
  return () => given === before;
}

/** @param {"run" | "pause" | "step" | "goto"} order @param {string} [event] */
export async function steer(order, event) {
  steered = currentThread();
  const movesSelection =
    order !== "goto" || !state.selection?.item || !event?.endsWith(`:${state.selection.item.event}`);
  dueSelection = movesSelection ? asOfNow() : null;
  given++;
  if (state.replay) update({ replay: { ...state.replay, phase: "moving" } });
  await enqueue(() => ask("steer", event ? { order, event } : { order }, "POST")).catch(complain);
  taken++;
}

function show() {
  const { replay } = state;
  byId("replay").hidden = !replay;
  if (!replay) return;
  const thread = currentThread();
  const { events, pid, attachId } = replay.threads[thread];
  const isPaused = replay.phase === "paused";
  const standing = events
    ? `${threadTitle(thread)} of process ${pid} is at event ${lastEvent(thread)}`
    : `${threadTitle(thread)} has not started`;
  const words = {
    moving: "Replaying…",
    paused: `Paused: ${standing}`,
    debugged: `gdb steers until it detaches: ${standing}`,
    ended: "The replay has reached the end of the recording",
    failed: `The replay has failed: ${
      replay.output
        .trim()
        .split("\n")
        .find((line) => line.startsWith("partrace:")) ?? "see its output"
    }`,
  };
  byId("replay").dataset.phase = replay.phase;
  byId("replay-status").textContent = words[replay.phase];
  byId("replay-output").textContent = replay.output || "Nothing yet.";
  byId("replay-run", HTMLButtonElement).disabled = isDebugged();
  byId("replay-pause", HTMLButtonElement).disabled = replay.phase !== "moving";
  byId("replay-step", HTMLButtonElement).disabled = !isPaused;
  byId("replay-back", HTMLButtonElement).disabled = replay.phase === "moving" || isDebugged() || events < 2;
  const options = attachId ? `--attach ${attachId}` : `--gdb --stop-at ${lastEvent(thread)} ${run.quotedPath}`;
  fill(byId("replay-gdb"), isPaused && events > 0 && command(`partrace replay ${options}`));
  if (isPaused && dueSelection && replay.threads[steered].events) {
    const event = lastEvent(steered);
    move(() => planEvent(event), dueSelection);
  }
  if (isPaused) dueSelection = null;
}

export function startReplay() {
  watch(["replay", "selection"], show);
  byId("replay-run").onclick = () => steer("run");
  byId("replay-pause").onclick = () => steer("pause");
  byId("replay-step").onclick = () => steer("step", lastEvent(currentThread()));
  byId("replay-back").onclick = () => steer("goto", lastEvent(currentThread(), 1));
}
