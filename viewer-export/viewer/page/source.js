// The source view. Each line carries the time of its calls and its findings. Only the lines in view exist.
import { ask, isRebuilding, oneAtATime } from "./api.js";
import { byId, element, fill } from "./dom.js";
import { baseName, count, duration, withoutDetours } from "./format.js";
import { framesOf, run } from "./run.js";
import { state, update, watch } from "./state.js";
import { colourise } from "./syntax.js";
/** @import {Finding} from "./types.js" */

const LINE_HEIGHT = 18;
const LONGEST_LINE = 1000;
// A line's time is faded below this share of the file's costliest line.
const NOTABLE_SHARE = 0.001;

/** @type {Record<string, string>} */
const WARNINGS = {
  changed: "This file has changed since the program was compiled, so the lines may not be the right ones.",
  newer:
    "This file has changed since the program was built, going by its date, so the lines may not be the right ones.",
  missing: "This source file is missing: ",
};

const scroller = byId("source-lines");
const chooser = byId("source-file", HTMLSelectElement);

let loadedFile = "";
/** @type {ReturnType<typeof colourise>} */
let code = colourise([]);
/** @type {Map<number, {time: number, count: number, names: Set<string>, findings: Finding[]}>} */
let annotations = new Map();

/** @param {number} line */
function annotationAt(line) {
  const annotation = annotations.get(line) ?? { time: 0, count: 0, names: new Set(), findings: [] };
  annotations.set(line, annotation);
  return annotation;
}

/**
 * A function counts at the line where it starts, and a call at each line that it was inlined into. What
 * starts at one line may nest, like a parallel region and its barrier, so only the calls' times add up.
 */
function annotate() {
  annotations = new Map();
  /** @type {Map<string, number>} */
  const sums = new Map();
  for (const { kind, name, site, time, count: events } of run.labels) {
    if (kind === "link") continue;
    for (const line of new Set(framesOf(site).flatMap((frame) => (frame.file === loadedFile ? frame.line : [])))) {
      const key = `${line} ${kind === "call" || kind === "stall" ? "" : name}`;
      const sum = (sums.get(key) ?? 0) + (kind === "hold" || kind === "mark" ? 0 : time);
      sums.set(key, sum);
      const annotation = annotationAt(line);
      annotation.time = Math.max(annotation.time, sum);
      annotation.count += events;
      annotation.names.add(name);
    }
  }
  for (const finding of state.check?.findings ?? [])
    for (const line of new Set(
      finding.locations.flatMap((place) => (place.file === loadedFile ? (place.line ?? []) : [])),
    ))
      annotationAt(line).findings.push(finding);
}

/** @param {number} line @param {number} most */
function lineElement(line, most) {
  const { time = 0, count: events = 0, names = [], findings = [] } = annotations.get(line) ?? {};
  const severity = findings.some((finding) => finding.severity === "error")
    ? "error"
    : findings.length > 0 && "warning";
  const attributes = {
    class: `line ${line === state.line ? "current" : ""} ${severity || ""}`,
    "data-line": line,
    "--top": `${(line - 1) * LINE_HEIGHT}px`,
    title: [
      events && `${count(events, "event")} of ${[...names].join(", ")}; click to show them`,
      ...findings.map((finding) => finding.message),
    ]
      .filter(Boolean)
      .join("\n"),
    onclick: () =>
      getSelection()?.isCollapsed !== false &&
      update({ file: loadedFile, line, marksLine: true, find: "", label: 0, tab: "events" }),
  };
  return element(
    "div",
    attributes,
    element(
      "span",
      { class: `line-time ${time < most * NOTABLE_SHARE ? "faint" : ""}`, "--share": time / most },
      time ? duration(time) : "",
    ),
    element("span", { class: "line-number" }, String(line)),
    element("span", { class: "line-text" }, ...code.tokens(line - 1)),
    severity &&
      element("span", { class: `badge ${severity}` }, [...new Set(findings.map((finding) => finding.kind))].join(", ")),
  );
}

function showLines() {
  const first = Math.floor(scroller.scrollTop / LINE_HEIGHT) + 1;
  const last = Math.min(code.length, first + Math.ceil(scroller.clientHeight / LINE_HEIGHT));
  const most = [...annotations.values()].reduce((highest, { time }) => Math.max(highest, time), 1);
  const lines = Array.from({ length: Math.max(0, last - first + 1) }, (_, i) => lineElement(first + i, most));
  fill(byId("source-text"), ...lines);
}

function scrollToLine() {
  const top = (state.line - 1) * LINE_HEIGHT;
  if (top < scroller.scrollTop || top + 2 * LINE_HEIGHT > scroller.scrollTop + scroller.clientHeight)
    scroller.scrollTop = top - scroller.clientHeight / 2 + LINE_HEIGHT;
  showLines();
}

function listFiles() {
  const files = [...new Set([...run.files, state.file])].filter(Boolean);
  if (files.length !== chooser.options.length || ![...chooser.options].some(({ value }) => value === state.file)) {
    const isShared = (/** @type {string} */ file) =>
      files.some((other) => other !== file && baseName(other) === baseName(file));
    files.sort((a, b) => baseName(a).localeCompare(baseName(b)));
    fill(chooser, ...files.map((file) => element("option", { value: file }, isShared(file) ? file : baseName(file))));
  }
  chooser.value = state.file;
  chooser.hidden = !files.length;
  fill(byId("source-path"), element("bdi", { title: state.file }, withoutDetours(state.file)));
}

/** @param {Error} error */
function asMissing(error) {
  if (isRebuilding(error)) throw error;
  return { state: "missing", text: error.message };
}

const load = oneAtATime(async () => {
  const { file } = state;
  listFiles();
  if (file !== loadedFile || !file) {
    const reply = file ? await ask("source", { file }).catch(asMissing) : null;
    if (file !== state.file) return;
    const hasText = reply && reply.state !== "missing";
    const lines = hasText ? reply.text.replace(/^\uFEFF|(\r\n|\n|\r)$/g, "").split(/\r\n|\n|\r/) : [];
    loadedFile = file;
    code = colourise(lines.map((/** @type {string} */ text) => text.slice(0, LONGEST_LINE)));
    const warning = byId("source-warning");
    warning.textContent = reply
      ? (WARNINGS[reply.state] ?? "") + (hasText ? "" : reply.text)
      : run.files.some(Boolean)
        ? ""
        : "This trace names no source files.";
    warning.hidden = !warning.textContent;
    byId("source-text").style.height = `${code.length * LINE_HEIGHT}px`;
  }
  annotate();
  scrollToLine();
});

export function startSource() {
  watch(["file", "line"], load);
  watch(["generation", "check"], () => {
    if (!loadedFile || loadedFile !== state.file) return load();
    listFiles();
    annotate();
    showLines();
  });
  scroller.onscroll = showLines;
  let height = 0;
  new ResizeObserver(() => {
    // The line stays in view, unless the user has scrolled away from it.
    const top = (state.line - 1) * LINE_HEIGHT - scroller.scrollTop;
    if (!height || (top >= 0 && top < height)) scrollToLine();
    else showLines();
    height = scroller.clientHeight;
  }).observe(scroller);
  chooser.onchange = () => update({ file: chooser.value, line: 0, marksLine: false });
}
