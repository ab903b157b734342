// The first tab: where the time went, where threads stand if the job did not end well, and what the trace lacks.
import { assign, element, heading, link, nameCell, note, numberCell, swatch, table, tableRow } from "./dom.js";
import { count, duration, percent, position, whole, withoutFolders } from "./format.js";
import { goToLabel, goToRank, showPlace } from "./navigate.js";
import { categoryStyle } from "./palette.js";
import { definePanel } from "./panels.js";
import { framesOf, ownFrame, placeOf, placesBy, run, standing } from "./run.js";
import { state, update } from "./state.js";
import { costliestCalls, goToWhereabouts, threadTime } from "./story.js";

const SHOWN_CALLS = 6;
const SHOWN_THREADS = 12;
const SHOWN_NOTICES = 8;
const SHOWN_SHARES = 8;

function timeSplit() {
  const total = threadTime();
  const parts = [...run.categories.entries()].filter(([, { time }]) => time).sort(([, a], [, b]) => b.time - a.time);
  const bar = parts.map(([id, { title, time }]) =>
    element("span", { title, "--colour": categoryStyle(id), "--share": time / total }),
  );
  const keys = parts
    .slice(0, SHOWN_SHARES)
    .map(([id, { title, time }]) =>
      element("span", {}, swatch(categoryStyle(id)), `${title} `, element("b", {}, percent(time / total))),
    );
  return [
    heading(`The threads' time, ${duration(total)} in all`),
    element("div", { class: "split" }, ...bar),
    element("div", { class: "keys" }, ...keys),
  ];
}

/** The calls of one name on one line share a row. */
function callTable() {
  const [labels, total] = [costliestCalls(), threadTime()];
  const groups = [...placesBy(labels, (id) => JSON.stringify([run.labels[id].name, placeOf(id)])).values()].map(
    (places) => {
      const ids = places.map((place) => labels[place]).sort((a, b) => run.labels[b].longest - run.labels[a].longest);
      const sum = (/** @type {"count" | "time"} */ key) => ids.reduce((all, id) => all + run.labels[id][key], 0);
      return { ids, calls: sum("count"), time: sum("time") };
    },
  );
  const rows = groups
    .sort((a, b) => b.time - a.time)
    .slice(0, SHOWN_CALLS)
    .map(({ ids: [id, other], calls, time }) => {
      const { name, category, longest } = run.labels[id];
      return tableRow(
        () => goToLabel(id, Boolean(other && placeOf(id))),
        nameCell(name, swatch(categoryStyle(category))),
        position(placeOf(id)),
        numberCell(whole(calls)),
        numberCell(duration(longest)),
        numberCell(duration(time)),
        numberCell(percent(time / total), time / total),
      );
    });
  const headings = ["Call", "Line", "#Count", "#Longest", "#Time", "#Share"];
  return rows.length ? [heading("Calls that took longest"), table(headings, rows)] : [];
}

function standingTable() {
  const inCycles = new Set(standing.cycles.flat());
  const weight = (/** @type {import("./types.js").Whereabouts} */ place) =>
    Number(place.hasCrashed || inCycles.has(place.thread));
  const places = [...standing.threads].sort((a, b) => weight(b) - weight(a));
  const shown = places.slice(0, SHOWN_THREADS);
  const rows = shown.map((place) =>
    tableRow(
      () => goToWhereabouts(place),
      element("td", { class: weight(place) > 0 && "bad" }, place.thread),
      place.hasCrashed ? "crashed" : (place.call ?? "running"),
      position(ownFrame(place.frames)),
      element("td", { class: "wrapped" }, withoutFolders(place.detail)),
    ),
  );
  return [
    heading(run.isLive ? "Where the threads are" : "Where the threads were at the end"),
    table(["Thread", "In", "Line", "Waits for"], rows),
    places.length > rows.length &&
      note(`And ${count(places.length - rows.length, "more thread")}; partrace stacks groups them all.`),
  ];
}

function untimedFunctions() {
  const untimed = run.notices.filter(({ isUntimed }) => isUntimed);
  const links = untimed.slice(0, SHOWN_NOTICES).flatMap(({ text, site }, place) => {
    const [frame] = framesOf(site);
    return [
      place > 0 && ", ",
      assign(
        link(frame?.function || text, () => showPlace(frame)),
        { title: text },
      ),
    ];
  });
  const rest = untimed.length > SHOWN_NOTICES && " and more";
  const lead = "Short, frequent functions were timed only at first, and then count with their callers: ";
  return untimed.length ? [element("li", { id: "untimed" }, lead, ...links, rest, ".")] : [];
}

function notices() {
  const items = [
    ...run.gaps.map((gap) => element("li", {}, gap)),
    ...run.notices
      .filter(({ isUntimed }) => !isUntimed)
      .map(({ text, rank, time }) =>
        element(
          "li",
          {},
          `${text} `,
          link("Show", () => goToRank(rank, time)),
        ),
      ),
    ...untimedFunctions(),
  ];
  const rest = items.length - SHOWN_NOTICES;
  return items.length
    ? [
        heading("About this trace"),
        element("ul", {}, ...items.slice(0, SHOWN_NOTICES)),
        rest > 0 && note(`And ${rest} more.`),
      ]
    : [];
}

function render() {
  const findings = state.check?.findings ?? [];
  const events = run.processes.reduce((sum, process) => sum + process.events, 0);
  const started =
    run.importedFrom === null
      ? `started ${new Date(run.started).toISOString().slice(0, 19).replace("T", " ")} UTC`
      : `imported from ${run.importedFrom}`;
  return [
    findings.length > 0 &&
      element(
        "p",
        { class: `callout ${findings[0].severity}` },
        link(count(findings.length, "finding"), () => update({ tab: "findings" })),
        `${findings.length > 1 ? ", first" : ""}: ${findings[0].message}`,
      ),
    ...(standing.threads.length ? standingTable() : []),
    ...timeSplit(),
    ...callTable(),
    ...notices(),
    note(`${run.path} · ${count(events, "event")} · ${started}`),
  ];
}

definePanel("overview", ["generation", "check"], render);
