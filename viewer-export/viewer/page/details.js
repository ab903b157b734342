// Describes the selection, and offers the ways to it in a replay.
import { oneAtATime } from "./api.js";
import { button, byId, command, element, fill, link, note, swatch } from "./dom.js";
import { duration, instant, position, size, whole, withoutFolders } from "./format.js";
import { focus, goToItem, goToThread, showPlace } from "./navigate.js";
import { categoryStyle } from "./palette.js";
import { isDebugged, steer } from "./replay.js";
import { eventName, framesOf, isCriticalPath, run, standing, threadId, threadTitle } from "./run.js";
import { state, watch } from "./state.js";
import { learnNames, nameOf } from "./variables.js";
/** @import {Item} from "./types.js" */

const SHOWN_LINKS = 3;

/** @param {Item} item */
const objectOf = (item) => ({ rank: run.threads[item.thread].rank, address: item.object ?? "0" });

/** @param {Item} item */
function listFacts(item) {
  const { kind, role } = run.labels[item.label];
  const noun =
    kind === "stall"
      ? "address"
      : role === "mpi_collective"
        ? "communicator"
        : role === "condition_wait"
          ? "condition"
          : "object";
  const stuck =
    item.isUnfinished &&
    standing.threads.find((place) => place.thread === threadId(item.thread) && place.event === item.event);
  return [
    stuck && stuck.detail
      ? `waits for ${withoutFolders(stuck.detail)}`
      : item.object && `${noun} ${nameOf(objectOf(item)) || item.object}`,
    (item.peer ?? -1) >= 0 && `peer rank ${item.peer}`,
    (item.tag ?? -1) >= 0 && `tag ${item.tag}`,
    item.bytes && size(item.bytes),
    item.joined !== undefined && !stuck && `joins thread ${run.threads[item.thread].rank}.${item.joined}`,
    item.value !== undefined && `value ${whole(item.value)}`,
    item.text,
  ].filter(Boolean);
}

/** @param {Item} item @param {Item} arrow */
function linkToOtherEnd(item, arrow) {
  const arrives = arrow.thread === item.thread && arrow.end <= item.end;
  const other = arrives ? (arrow.source ?? 0) : arrow.thread;
  const text = `${run.labels[arrow.label].name} ${arrives ? "from" : "to"} ${threadTitle(other)}`;
  return link(text, () => goToThread(other, arrives ? arrow.begin : arrow.end));
}

/** @param {string} title @param {HTMLElement[]} links @param {string} separator */
const linkList = (title, links, separator) =>
  links.length > 0 &&
  element(
    "div",
    {},
    element("span", { class: "quiet" }, title),
    ...links.flatMap((each, i) => [i ? separator : " ", each]),
  );

function show() {
  if (!state.selection)
    return fill(byId("details"), note("Click an event in the chart to see its line, or a line to see its events."));
  const { item, stack, links } = state.selection;
  const label = run.labels[item.label];
  const event = eventName(item);
  const length = `${duration(item.end - item.begin)}${item.isUnfinished ? (run.isLive ? " so far" : ", unfinished") : ""}`;
  const frames = framesOf(label.site);
  const enclosing = stack.filter((outer) => outer.lane !== item.lane && outer.end >= item.end);
  const around = enclosing.filter((outer) => !isCriticalPath(outer.lane));
  const canReplay = run.importedFrom === null && !run.isLive && run.lanes[item.lane].kind !== "aside";
  return fill(
    byId("details"),
    element(
      "div",
      { class: "heading" },
      swatch(categoryStyle(label.category)),
      element("b", { id: "selected-name" }, label.name),
      label.kind !== "mark" && element("span", {}, length),
      element("span", { class: "spacer" }),
      state.replay &&
        canReplay &&
        button("Run to here", () => steer("goto", event), { id: "run-to-here", class: "primary", disabled: isDebugged() }),
      button("Zoom to it", () => focus(item.begin, item.end)),
    ),
    element(
      "div",
      { class: "quiet" },
      [
        threadTitle(item.thread),
        `from ${instant(item.begin, Math.min(1e3, item.end - item.begin))}`,
        ...listFacts(item),
        ...(around.length < enclosing.length ? ["on the critical path"] : []),
      ].join(" · "),
    ),
    linkList(
      "In",
      around.map((outer) => link(run.labels[outer.label].name, () => goToItem(outer.lane, outer.begin))),
      " › ",
    ),
    frames.length > 1 &&
      linkList(
        "Inlined",
        frames.map((frame) => link(position(frame), () => showPlace(frame))),
        " ‹ ",
      ),
    linkList(
      "Arrows",
      links.slice(0, SHOWN_LINKS).map((arrow) => linkToOtherEnd(item, arrow)),
      ", ",
    ),
    canReplay && command(`partrace replay --gdb --stop-at ${event} ${run.quotedPath}`),
  );
}

export function startDetails() {
  const name = oneAtATime(async () => {
    if (state.selection?.item.object && (await learnNames([objectOf(state.selection.item)]))) show();
  });
  watch(["selection"], () => (show(), name()));
  // Only the first status tells whether there is a replay to steer.
  watch(["replay"], () => {
    const runToHere = document.getElementById("run-to-here");
    if (runToHere) runToHere.toggleAttribute("disabled", isDebugged());
    else show();
  });
}
