// The tables of `partrace report`. A click on a row leads to its moment and its line.
import { Analysis } from "./analysis.js";
import { choices, element, link, nameCell, note, numberCell, table, tableRow } from "./dom.js";
import { duration, percent, position, whole } from "./format.js";
import { goToLabel, goToThread, showPlace } from "./navigate.js";
import { definePanel } from "./panels.js";
import { framesOf, run, standing, threadsByName } from "./run.js";
import { state, update } from "./state.js";
/** @import {Child} from "./dom.js" */

/** A row of the report. @typedef {Record<string, any>} Entry */
/** @typedef {[heading: string, cell: (entry: Entry) => string | HTMLTableCellElement]} Column */

const report = new Analysis("report");
const path = new Analysis("critical-path");

/** @param {Entry} entry */
const placeIn = (entry, prefix = "") => ({ file: entry[`${prefix}file`], line: entry[`${prefix}line`] });

/** A row that names no moment leads to the longest of its calls. @param {Entry} entry */
function follow(entry) {
  const thread = threadsByName.get(`${entry.rank}.${entry.thread}`);
  if (thread !== undefined && entry.start !== undefined)
    return goToThread(thread, entry.start + Math.floor((entry.longest ?? 0) / 2), placeIn(entry));
  const name = entry.name ?? entry.call;
  const isRecorder = entry.kind === "recorder" || entry.part === "in recorder";
  const isAtPlace = (/** @type {number} */ id) =>
    framesOf(run.labels[id].site).some(({ file, line }) => file === entry.file && line === entry.line);
  const candidates = [...run.labels.keys()].filter((id) => {
    const label = run.labels[id];
    const isNamed = isRecorder ? label.kind === "stall" : !name || label.name === name;
    return !["link", "hold"].includes(label.kind) && isNamed && (!entry.file || isAtPlace(id));
  });
  const [longest] = candidates.sort((a, b) => run.labels[b].longest - run.labels[a].longest);
  if (longest && (name || entry.file || isRecorder)) goToLabel(longest);
  else showPlace(placeIn(entry));
}

/** @param {string} heading @param {string} key @returns {Column} */
const time = (heading, key) => [`#${heading}`, (entry) => numberCell(duration(entry[key]))];
/** @param {string} heading @param {string} key @returns {Column} */
const number = (heading, key) => [`#${heading}`, (entry) => numberCell(whole(entry[key]))];
/** @param {string} heading @returns {Column} */
const line = (heading, prefix = "") => [heading, (entry) => position(placeIn(entry, prefix))];
/** @type {Column} */
const share = ["#Share", (entry) => numberCell(percent(entry.share), entry.share)];
/** @type {Column} */
const name = [
  "Name",
  (entry) => nameCell(`${"\u2003".repeat(entry.depth ?? 0)}${entry.name}${entry.estimated ? " ~" : ""}`),
];

/** An object without a name comes as "ADDRESS in `CODE`", of which the code says more. @type {Column} */
const object = [
  "Name",
  (entry) => {
    const [, address, code] = /^(0x\w+) in `(.*)`$/s.exec(entry.name) ?? [];
    if (!code) return nameCell(entry.name);
    return nameCell(code, element("span", { class: "quiet", title: address }, `…${address.slice(-4)} in `));
  },
];

/** How the critical path's time at a line was spent. @type {Record<string, string>} */
const PATH_PARTS = {
  "in call": "in",
  before: "computing before",
  "in body": "computing in",
  "in recorder": "in the recorder",
  outside: "outside timed functions",
};

/**
 * @typedef {object} Sheet
 * @property {string} title
 * @property {Analysis} analysis
 * @property {(result: any) => Entry[]} rows
 * @property {Column[]} columns
 * @property {string} [absence]
 * @property {boolean} [needsEnds] it counts only the waits that have ended
 */

/** @type {Record<string, Sheet>} */
const SHEETS = {
  flat: {
    title: "Flat",
    analysis: report,
    rows: (result) => result.profile,
    columns: [name, line("Line"), number("Calls", "count"), time("Total", "total"), time("Self", "self"), share],
  },
  tree: {
    title: "Call tree",
    analysis: report,
    rows: (result) => result.call_tree,
    columns: [name, line("Line"), number("Calls", "count"), time("Total", "total"), time("Self", "self")],
  },
  waits: {
    title: "Waits",
    analysis: report,
    rows: (result) => result.waits,
    absence: "No thread waited for another.",
    needsEnds: true,
    columns: [
      ["Cause", (entry) => nameCell(`${entry.cause}, in ${entry.call}`)],
      line("Waited at"),
      line("Caused by", "caused_by_"),
      number("Waits", "count"),
      time("Time", "time"),
    ],
  },
  locks: {
    title: "Locks",
    analysis: report,
    rows: (result) => result.locks,
    absence: "No thread waited for a lock.",
    needsEnds: true,
    columns: [
      object,
      line("Waited at"),
      number("Taken", "acquisitions"),
      number("Contended", "contended"),
      time("Held", "hold_time"),
      time("Waited", "wait_time"),
    ],
  },
  variables: {
    title: "Variables",
    analysis: report,
    rows: (result) => result.variables,
    absence: "No variable moved between threads.",
    columns: [object, line("Accessed at"), ["Sharing", (entry) => entry.verdict], number("Transfers", "transfers")],
  },
  path: {
    title: "Critical path",
    analysis: path,
    rows: (result) => result.critical_path.lines,
    columns: [
      ["Spent", (entry) => nameCell(`${PATH_PARTS[entry.part] ?? entry.part} ${entry.call ?? entry.function ?? ""}`)],
      line("Line"),
      time("Time", "time"),
      share,
    ],
  },
};

/** @param {Entry} summary */
function efficiency(summary) {
  const parts = { "Load balance": summary.load_balance, "Communication efficiency": summary.communication_efficiency };
  const known = Object.entries(parts).filter(([, value]) => typeof value === "number");
  return element(
    "div",
    { class: "keys" },
    ...known.map(([title, value]) => element("span", {}, `${title} `, element("b", {}, percent(value)))),
  );
}

/** @param {(children: Child[]) => void} meanwhile */
async function render(meanwhile) {
  const key = Object.hasOwn(SHEETS, state.sheet) ? state.sheet : "flat";
  const { analysis, rows, columns, absence = "This run has none.", needsEnds } = SHEETS[key];
  const titles = Object.fromEntries(Object.entries(SHEETS).map(([each, { title }]) => [each, title]));
  const sheets = () => choices(titles, key, (sheet) => update({ sheet }), analysis.updateButton(refresh));
  const reading = analysis.get();
  if (!analysis.isReady) meanwhile([sheets(), note("Working…")]);
  const result = await reading.catch((error) => error);
  if (result instanceof Error) return [sheets(), note(result.message)];
  const body = rows(result).map((entry) => tableRow(() => follow(entry), ...columns.map(([, cell]) => cell(entry))));
  return [
    sheets(),
    key === "flat" && efficiency(result.summary),
    body.length
      ? table(
          columns.map(([heading]) => heading),
          body,
        )
      : note(absence),
    needsEnds &&
      standing.threads.some(({ call }) => call) &&
      note(
        "Waits that have not ended are left out here; ",
        link("the overview", () => update({ tab: "overview" })),
        " lists them.",
      ),
  ];
}

const refresh = definePanel("profile", ["isLive", "sheet"], render);
