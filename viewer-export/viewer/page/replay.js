// The bar that steers a replay.
import { ask, complain } from "./api.js";
import { byId, command, fill } from "./dom.js";
import { goToEvent } from "./navigate.js";
import { run, threadId, threadTitle } from "./run.js";
import { state, update, watch } from "./state.js";

// The thread that the last order was for. The selection goes to its event once the replay has paused.
let steered = -1;
let isSelectionDue = false;

/** The selected thread, or else the last one that was steered. */
const currentThread = () => state.selection?.item.thread ?? Math.max(steered, 0);

/** @param {number} thread @param {number} back */
function lastEvent(thread, back = 0) {
  return `${threadId(thread)}:${Math.max(0, (state.replay?.threads[thread].events ?? 0) - 1 - back)}`;
}

let orders = 0;

/** Rises when an order is given and again when it is taken, so that a status from before can be told. */
export const countOrders = () => orders;

/** @param {"run" | "pause" | "step" | "goto"} order @param {string} [event] */
export async function steer(order, event) {
  steered = currentThread();
  isSelectionDue = order !== "goto" || !state.selection?.item || !event?.endsWith(`:${state.selection.item.event}`);
  orders++;
  if (state.replay) update({ replay: { ...state.replay, phase: "moving" } });
  await ask("steer", event ? { order, event } : { order }, "POST").catch(complain);
  orders++;
}

function show() {
  const { replay } = state;
  byId("replay").hidden = !replay;
  if (!replay) return;
  const thread = currentThread();
  const { events, pid } = replay.threads[thread];
  const isPaused = replay.phase === "paused";
  const words = {
    moving: "Replaying…",
    paused: events
      ? `Paused: ${threadTitle(thread)} of process ${pid} is at event ${lastEvent(thread)}`
      : `Paused: ${threadTitle(thread)} has not started`,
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
  byId("replay-pause", HTMLButtonElement).disabled = replay.phase !== "moving";
  byId("replay-step", HTMLButtonElement).disabled = !isPaused;
  byId("replay-back", HTMLButtonElement).disabled = replay.phase === "moving" || events < 2;
  fill(
    byId("replay-gdb"),
    isPaused && events > 0 && command(`partrace replay --gdb --stop-at ${lastEvent(thread)} ${run.quotedPath}`),
  );
  if (isPaused && isSelectionDue && events) goToEvent(lastEvent(thread)).catch(complain);
  if (isPaused) isSelectionDue = false;
}

export function startReplay() {
  watch(["replay", "selection"], show);
  byId("replay-run").onclick = () => steer("run");
  byId("replay-pause").onclick = () => steer("pause");
  byId("replay-step").onclick = () => steer("step", lastEvent(currentThread()));
  byId("replay-back").onclick = () => steer("goto", lastEvent(currentThread(), 1));
}
