// What `partrace check` finds, and what `partrace advise` would do next.
import { Analysis } from "./analysis.js";
import { ask, complain, inOrder, runTool } from "./api.js";
import { button, command, element, heading, link, note } from "./dom.js";
import { count, duration, position, withoutFolders } from "./format.js";
import { goToEvent, setCursor, showPlace } from "./navigate.js";
import { definePanel } from "./panels.js";
import { run } from "./run.js";
import { state, update, watch } from "./state.js";
/** @import {Finding, FindingLocation} from "./types.js" */

/**
 * @typedef {object} Advice
 * @property {string} finding
 * @property {string | null} evidence
 * @property {string | null} next
 * @property {string | null} alternative
 * @property {string | null} event
 * @property {number | null} start
 */

// A larger trace is checked only once this tab is opened.
const MOST_EVENTS_TO_CHECK_AT_ONCE = 5e6;
const SHOWN_FINDINGS = 100;

const advisor = new Analysis("advise");

/** @type {Advice[] | undefined} */
let advice;
let adviceStatus = "Working…";
let checkStatus = "";
/** How long the job had run when it was checked; 0 if it had ended. */
let checkedAfter = 0;
/** @type {boolean | undefined} whether the job was running when the checks last started by themselves */
let startedLive;

const enqueue = inOrder();

/** @param {string} tool */
async function runCheck(tool) {
  const time = run.isLive ? run.end : 0;
  checkStatus = tool === "check" ? "Checking…" : "Replaying the program with the race detector…";
  refresh();
  try {
    update({ check: await runTool(tool, { isFresh: true }) });
    checkStatus = "";
    checkedAfter = time;
  } catch (error) {
    checkStatus = /** @type {Error} */ (error).message;
  }
  refresh();
}

/** Advice draws on the findings that a check leaves in the trace, so it comes after that. @param {string} tool */
function check(tool) {
  enqueue(async () => {
    await runCheck(tool);
    advisor.forget();
    await advise();
  });
}

async function advise() {
  try {
    advice = await advisor.get();
    adviceStatus = advice?.length ? "" : "No rule has any advice for this run.";
  } catch (error) {
    adviceStatus = /** @type {Error} */ (error).message;
  }
  refresh();
}

/** A check that the trace keeps may have found more than one without a replay would. */
async function checkUnlessKept() {
  const kept = run.hasSpec || run.isLive ? undefined : (await ask("findings")).check;
  if (!kept) return runCheck("check");
  checkedAfter = 0;
  return update({ check: kept });
}

/** A running job is read only on request, so that it keeps its cores. */
function start() {
  const events = run.processes.reduce((sum, process) => sum + process.events, 0);
  const isOpen = state.tab === "findings";
  if (startedLive !== run.isLive && (isOpen || (!run.isLive && events <= MOST_EVENTS_TO_CHECK_AT_ONCE))) {
    startedLive = run.isLive;
    enqueue(checkUnlessKept).catch(complain);
  }
  if (isOpen) enqueue(advise);
}

/** @param {FindingLocation} location */
function goToLocation({ file, line, event }) {
  const place = file && line ? { file, line } : undefined;
  return event ? goToEvent(event, place) : showPlace(place);
}

/** @param {Finding} finding */
function findingCard({ kind, severity, message, locations, notes = [] }) {
  const places = locations.map((location) => {
    const text = position({ file: location.file ?? "", line: location.line ?? 0 }) || location.event;
    const label = withoutFolders(location.label ?? "");
    return element("div", {}, text && link(text, () => goToLocation(location)), ` ${label}`);
  });
  return element(
    "div",
    { class: `callout finding ${severity}` },
    element("div", {}, element("b", {}, withoutFolders(message)), element("span", { class: "badge" }, kind)),
    ...places,
    ...notes.map((text) => element("div", { class: "quiet" }, withoutFolders(text))),
  );
}

/** @param {string} text whose backquotes mark commands */
const withCode = (text) => text.split("`").map((part, place) => (place % 2 ? element("code", {}, part) : part));

/** @param {Advice} entry */
function adviceCard({ finding, evidence, next, alternative, event, start: time }) {
  const show = () => (event ? goToEvent(event) : setCursor(time ?? 0));
  return element(
    "div",
    { class: "callout advice" },
    element("div", {}, element("b", {}, withoutFolders(finding)), " ", (event || time !== null) && link("Show", show)),
    evidence && element("div", {}, withoutFolders(evidence)),
    next && command(next),
    alternative && element("div", { class: "quiet" }, ...withCode(`Or: ${alternative}`)),
  );
}

function render() {
  const { findings = [], skipped = [] } = state.check ?? {};
  const shown = findings.slice(0, SHOWN_FINDINGS);
  const reasons = [...new Set(skipped.map(({ reason }) => reason))].map((reason) => {
    const kinds = skipped.filter((each) => each.reason === reason).map((each) => each.check);
    const names = kinds.join(", ");
    return note(
      reason.includes("--no-replay") ? `Only a replay can check for: ${names}.` : `Not checked: ${names}; ${reason}.`,
    );
  });
  const isIdle = !checkStatus.endsWith("…");
  const canReplay = isIdle && !run.isLive && skipped.some(({ reason }) => reason.includes("--no-replay"));
  return [
    heading(findings.length ? count(findings.length, "finding") : "Findings"),
    checkedAfter > 0 &&
      note(
        `This covers the job's first ${duration(checkedAfter)}. `,
        run.isLive && isIdle && button("Update", () => check("check"), { id: "check-again" }),
      ),
    checkStatus ? note(checkStatus) : state.check && !findings.length && note("The checks that ran found nothing."),
    ...shown.map(findingCard),
    findings.length > SHOWN_FINDINGS && note("partrace check lists the rest."),
    ...reasons,
    canReplay &&
      button("Replay the program to look for data races", () => check("check-by-replay"), { id: "check-by-replay" }),
    heading("Advice"),
    adviceStatus && note(adviceStatus),
    ...(advice ?? []).map(adviceCard),
  ];
}

const refresh = definePanel("findings", ["isLive", "check"], render);
watch(["isLive", "tab"], start);
