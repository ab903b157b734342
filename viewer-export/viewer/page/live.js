// The bar of a running job, which switches its timed functions.
import { inOrder, runTool } from "./api.js";
import { byId } from "./dom.js";
import { run } from "./run.js";
import { state, update, watch } from "./state.js";

const globs = byId("live-functions", HTMLInputElement);

/** A program that was built with a model starts with `!*`. @param {{action: string, functions: string}} rule */
const describeRule = ({ action, functions }) =>
  action === "only" && functions === "!*" ? "no functions" : `${action} ${functions}`;

/** @param {string} name @param {string} [value] */
async function tell(name, value) {
  const status = byId("live-status");
  status.textContent = "Asking the job…";
  try {
    /** @type {{selections: {ranks: string, rules: {action: string, functions: string}[]}[]}} */
    const { selections } = await runTool(name, { isFresh: true, value });
    const parts = selections.map(({ ranks, rules }) => {
      const timed = rules.map(describeRule).join(", ") || "as by default";
      return selections.length > 1 ? `ranks ${ranks}: ${timed}` : timed;
    });
    status.textContent = `Timing: ${parts.join("; ")}`;
  } catch (error) {
    status.textContent = /** @type {Error} */ (error).message;
  }
}

const enqueue = inOrder();

/** The job takes the rules in the order of the clicks. @param {string} name @param {string} [value] */
const control = (name, value) => enqueue(() => tell(name, value));

function show() {
  if (run.isLive && byId("live").hidden) control("functions");
  byId("live").hidden = !run.isLive;
  byId("live-follow").ariaPressed = String(state.follows && state.cursor < 0);
}

export function startLive() {
  watch(["generation", "follows", "cursor"], show);
  byId("live-follow").onclick = () => update({ follows: true, cursor: -1, isPlaying: false });
  byId("live-reset").onclick = () => control("functions-reset");
  for (const action of ["on", "off", "only"])
    byId(`live-${action}`).onclick = () =>
      globs.value.trim() ? control(`functions-${action}`, globs.value.trim()) : globs.focus();
}
