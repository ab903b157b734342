// Starts the views once the index is there, and keeps them up to date.
import { ask, catchUp, complain, isRebuilding, onDescription, sleep } from "./api.js";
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
import { startReplay, whileUnsteered } from "./replay.js";
import "./resources.js";
import { startRuler } from "./ruler.js";
import { loadRun, run } from "./run.js";
import { startSource } from "./source.js";
import { restore, state, update } from "./state.js";
/** @import {Description, Status} from "./types.js" */

const LOADING_POLL_MILLISECONDS = 40;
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

/** @param {Description} description */
function describe(description) {
  const isFirst = !state.generation;
  loadRun(description);
  byId("app").hidden = false;
  for (const start of isFirst ? VIEWS : []) start();
}

/** Returns whether more is about to change. */
async function poll() {
  const isCurrent = whileUnsteered();
  /** @type {Status} */
  const status = await ask("status");
  byId("loading").hidden = status.isReady;
  byId("loading-work").textContent = `${status.work}…`;
  byId("progress", HTMLProgressElement).value = status.progress;
  if (status.trouble) complain(status.trouble);
  if (!status.isReady) return true;

  await catchUp(status.generation);
  if (isCurrent() && JSON.stringify(status.replay ?? null) !== JSON.stringify(state.replay))
    update({ replay: status.replay });
  return run.isLive || Boolean(status.replay);
}

onDescription(describe);
restore(location.href);
applyTheme(state.theme);
// The address may have been saved over by the time that the event comes.
addEventListener("hashchange", (event) => restore(event.newURL));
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
  const interval = state.generation ? BUSY_POLL_MILLISECONDS : LOADING_POLL_MILLISECONDS;
  await sleep(isBusy && !document.hidden ? interval : IDLE_POLL_MILLISECONDS);
}
