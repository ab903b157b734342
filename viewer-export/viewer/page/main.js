// Starts the views once the index is there, and keeps them up to date.
import { ask, complain, isRebuilding, sleep } from "./api.js";
import { startChart } from "./chart.js";
import { startControls } from "./controls.js";
import { startDetails } from "./details.js";
import { byId } from "./dom.js";
import "./events.js";
import "./findings.js";
import { startGraph } from "./graph.js";
import { startLive } from "./live.js";
import "./matrix.js";
import { startNavigation } from "./navigate.js";
import "./overview.js";
import { applyTheme } from "./palette.js";
import { startPanels } from "./panels.js";
import "./profile.js";
import { countOrders, startReplay } from "./replay.js";
import "./resources.js";
import { startRuler } from "./ruler.js";
import { loadRun, run } from "./run.js";
import { startSource } from "./source.js";
import { restore, state, update } from "./state.js";
/** @import {Status} from "./types.js" */

const BUSY_POLL_MILLISECONDS = 150;
const IDLE_POLL_MILLISECONDS = 2000;

// The controls come first, so that the theme is set before anything is drawn.
const VIEWS = [
  startControls,
  startNavigation,
  startPanels,
  startChart,
  startRuler,
  startDetails,
  startSource,
  startGraph,
  startLive,
  startReplay,
];

let hasStarted = false;

/** Returns whether more is about to change. */
async function poll() {
  const orders = countOrders();
  /** @type {Status} */
  const status = await ask("status");
  byId("loading").hidden = status.isReady;
  byId("loading-work").textContent = `${status.work}…`;
  byId("progress", HTMLProgressElement).value = status.progress;
  if (status.trouble) complain(status.trouble);
  if (!status.isReady) return true;

  if (status.generation !== state.generation) {
    loadRun(await ask("run"));
    byId("app").hidden = false;
    for (const start of hasStarted ? [] : VIEWS) start();
    hasStarted = true;
  }
  if (orders === countOrders() && JSON.stringify(status.replay ?? null) !== JSON.stringify(state.replay))
    update({ replay: status.replay });
  return run.isLive || Boolean(status.replay);
}

restore();
applyTheme(state.theme);
addEventListener("hashchange", restore);
addEventListener("unhandledrejection", (event) => complain(event.reason));
for (;;) {
  let isBusy = false;
  try {
    isBusy = await poll();
    byId("offline").hidden = true;
  } catch (error) {
    isBusy = isRebuilding(error);
    byId("offline").hidden = isBusy;
    if (!isBusy) console.error(error);
  }
  await sleep(isBusy && !document.hidden ? BUSY_POLL_MILLISECONDS : IDLE_POLL_MILLISECONDS);
}
