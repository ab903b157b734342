// The header, the chart's toolbar, the splitter and the keyboard.
import { stepCursor, togglePlay } from "./cursor.js";
import { byId, fill, table, tableRow, element } from "./dom.js";
import { baseName, clamp, count, position } from "./format.js";
import { isMoving, move } from "./moves.js";
import { focus, goToMatch, showPlace, unselect } from "./navigate.js";
import { applyTheme } from "./palette.js";
import { TABS } from "./panels.js";
import { setAllThreads } from "./rows.js";
import { cursorTime, placeOf, run, showRange, visibleRange, zoom } from "./run.js";
import { listed, state, unasked, update, watch } from "./state.js";
import { costliestCalls, tellStory } from "./story.js";

const SCROLL_PIXELS = 60;

const search = byId("search", HTMLInputElement);
const filter = byId("filter", HTMLInputElement);
const arrows = byId("arrows", HTMLInputElement);
const onlyMatches = byId("only-matches", HTMLInputElement);
const help = byId("help", HTMLDialogElement);

/** Around the cursor if that is in view. @param {number} factor */
function zoomBy(factor) {
  const { from, to } = visibleRange();
  zoom(factor, cursorTime() >= from && cursorTime() <= to ? cursorTime() : (from + to) / 2);
}

/** @param {number} share of the view */
function pan(share) {
  const { from, span } = visibleRange();
  showRange(from + span * share, span);
}

const fit = () => showRange(0, Infinity);
const areThreadsOpen = () => listed(state.opened).has("threads");
const expand = () => setAllThreads(!areThreadsOpen());
const unmark = () => update({ find: "", label: 0, marksLine: false });
const toggleTheme = () => update({ theme: document.documentElement.dataset.theme === "dark" ? "light" : "dark" });

/** @type {[keys: string[], description: string, action: (key: string) => unknown][]} */
const KEYS = [
  [["w", "+", "="], "Zoom in", () => zoomBy(1 / 2)],
  [["s", "-"], "Zoom out", () => zoomBy(2)],
  [["a", "ArrowLeft"], "Pan left", () => pan(-1 / 5)],
  [["d", "ArrowRight"], "Pan right", () => pan(1 / 5)],
  [
    ["ArrowUp", "ArrowDown"],
    "Scroll the rows",
    (key) => byId("rows").scrollBy(0, key === "ArrowUp" ? -SCROLL_PIXELS : SCROLL_PIXELS),
  ],
  [["0"], "Show the whole run", fit],
  [
    ["f"],
    "Zoom to the selection",
    () => move(() => () => state.selection && focus(state.selection.item.begin, state.selection.item.end)),
  ],
  [["e"], "Open or close all threads", expand],
  [["/"], "Search", () => search.select()],
  [["n", "N"], "Next and previous match", (key) => goToMatch(key === "n" ? "forward" : "backward")],
  [["Escape"], "Clear the search and the selection", () => (unmark(), unselect())],
  [["p"], "Play or pause the time cursor", togglePlay],
  [[".", ","], "Step the cursor forward and back", (key) => stepCursor(key === "." ? "forward" : "backward")],
  [
    Object.keys(TABS).map((_, i) => String(i + 1)),
    "Open a tab",
    (key) => update({ tab: Object.keys(TABS)[Number(key) - 1] }),
  ],
  [["t"], "Light or dark theme", toggleTheme],
  [["?"], "This help", () => help.showModal()],
];

const MOUSE = [
  ["Wheel", "Zoom; over the names, scroll the rows"],
  ["Drag", "Pan; in the strip on top, choose a stretch"],
  ["Shift + drag", "Zoom to a stretch"],
  ["Click", "Select an event; on the axis, set the cursor"],
];

/** @param {KeyboardEvent} event */
function press(event) {
  const isTyping = event.target instanceof Element && event.target.matches("input:not([type=checkbox]), select");
  const action = KEYS.find(([keys]) => keys.includes(event.key))?.[2];
  if (isTyping && event.key === "Escape" && event.target instanceof HTMLElement) {
    // Or else the browser empties a search box that has lost the focus, and tells nobody.
    event.preventDefault();
    event.target.blur();
  }
  if (!action || isTyping || help.open || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  // A key that is held must not run ahead of the server.
  if (!event.repeat || !isMoving()) action(event.key);
}

let shownStory = "";

function showHeader() {
  const { tone, verdict, story } = tellStory();
  const program = baseName(run.command[0] ?? run.importedFrom ?? run.path);
  document.title = `${program} · partrace`;
  Object.assign(byId("program"), { textContent: program, title: run.command.join(" ") });
  Object.assign(byId("verdict"), { textContent: verdict, className: tone });
  const told = element("span", {}, ...story);
  if (told.textContent !== shownStory) fill(byId("story"), told);
  shownStory = told.textContent ?? "";
}

/** Until a file is chosen, the source shows where the run went wrong, or else its costliest call. */
function suggestPlace() {
  if (state.file) return;
  unasked(() => showPlace(tellStory().place ?? [...costliestCalls(), ...run.labels.keys()].map(placeOf).find(Boolean)));
}

function showToolbar() {
  if (search.value !== state.find) search.value = state.find;
  if (filter.value !== state.threads) filter.value = state.threads;
  byId("expand").textContent = areThreadsOpen() ? "Collapse" : "Expand";
  arrows.checked = state.arrows;
  onlyMatches.checked = state.onlyMatches;
  const total = [...(state.matches ?? [])].reduce((sum, id) => sum + (run.labels[id]?.count ?? 0), 0);
  const subject = state.marksLine
    ? ` at ${position(state)}`
    : state.label
      ? ` of ${run.labels[state.label]?.name}`
      : "";
  byId("marked").hidden = !state.matches;
  byId("marked-count").textContent = count(total, "event") + subject;
  byId("app").style.setProperty("--split", `${clamp(state.split, 15, 80)}%`);
}

/** @param {PointerEvent} start */
function dragSplitter(start) {
  const splitter = byId("splitter");
  splitter.setPointerCapture(start.pointerId);
  splitter.onpointermove = (event) =>
    update({ split: ((event.clientY - byId("chart").offsetTop) / innerHeight) * 100 });
  splitter.onpointerup = () => (splitter.onpointermove = null);
}

export function startControls() {
  watch(["generation", "check"], showHeader);
  watch(["generation", "file"], suggestPlace);
  watch(["generation", "find", "threads", "arrows", "onlyMatches", "matches", "opened", "split"], showToolbar);
  matchMedia("(prefers-color-scheme: dark)").onchange = (event) =>
    state.theme || update({ theme: event.matches ? "dark" : "light" });
  watch(["theme"], () => applyTheme(state.theme));

  search.oninput = () => update({ find: search.value, label: 0, marksLine: false });
  search.onkeydown = (event) => {
    if (event.key !== "Enter") return;
    update({ tab: "events" });
    goToMatch(event.shiftKey ? "backward" : "forward");
  };
  filter.oninput = () => update({ threads: filter.value, scroll: 0 });
  arrows.onchange = () => update({ arrows: arrows.checked });
  onlyMatches.onchange = () => update({ onlyMatches: onlyMatches.checked, scroll: 0 });
  const clicks = {
    "zoom-in": () => zoomBy(1 / 2),
    "zoom-out": () => zoomBy(2),
    "zoom-fit": fit,
    "match-next": () => goToMatch("forward"),
    "match-previous": () => goToMatch("backward"),
    "match-clear": unmark,
    expand,
    theme: toggleTheme,
    "show-help": () => help.showModal(),
    help: () => help.close(),
  };
  for (const [id, action] of Object.entries(clicks)) byId(id).onclick = action;
  byId("splitter").onpointerdown = dragSplitter;
  addEventListener("keydown", press);

  const keyRows = KEYS.map(([keys, description]) =>
    tableRow(
      null,
      element("span", {}, ...keys.map((key) => element("kbd", {}, key.replace("Arrow", "")))),
      description,
    ),
  );
  fill(
    help,
    table(
      ["Mouse", ""],
      MOUSE.map((cells) => tableRow(null, ...cells)),
    ),
    table(["Keys", ""], keyRows),
  );
}
