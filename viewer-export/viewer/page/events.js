// Lists the events of the marked line, search or label.
import { ask } from "./api.js";
import { assign, button, element, nameCell, note, numberCell, swatch, table, tableRow } from "./dom.js";
import { count, duration, instant, position } from "./format.js";
import { goToMarked } from "./navigate.js";
import { categoryStyle } from "./palette.js";
import { definePanel } from "./panels.js";
import { eventName, placeOf, run } from "./run.js";
import { matchQuery, state, watch } from "./state.js";
/** @import {Item} from "./types.js" */

/** The list starts after this place, or ends before it. */
const FIRST_PAGE = { time: 0, lane: 0, direction: "forward" };

let page = FIRST_PAGE;
let pagedMatch = "";

/** @param {Item} [item] */
const keyOf = (item) => `${item?.lane}@${item?.begin}`;

/** @param {Item} item */
function eventRow(item) {
  const label = run.labels[item.label];
  const row = tableRow(
    () => goToMarked(item),
    numberCell(instant(item.begin, 1e3)),
    eventName(item),
    nameCell(label.name, swatch(categoryStyle(label.category))),
    position(placeOf(item.label)),
    numberCell(label.kind === "mark" ? "" : duration(item.end - item.begin)),
  );
  return assign(row, {
    "data-item": keyOf(item),
    "aria-selected": String(keyOf(item) === keyOf(state.selection?.item)),
  });
}

function markSelectedRow() {
  for (const row of document.querySelectorAll("[data-item]"))
    row.ariaSelected = String(row.getAttribute("data-item") === keyOf(state.selection?.item));
}

/** @param {string} text @param {Item} edge @param {string} direction */
function pageButton(text, edge, direction) {
  return button(text, async () => {
    const next = { time: edge.begin, lane: edge.lane + 1, direction };
    const match = pagedMatch;
    const { items } = await ask("find", { ...JSON.parse(match), ...next });
    if (items.length && match === pagedMatch) page = next;
    refresh();
  });
}

async function render() {
  const match = matchQuery();
  if (!match)
    return [
      note("Search for a name, or click a line of the source, to list its events here and mark them in the chart."),
    ];
  if (JSON.stringify(match) !== pagedMatch) page = FIRST_PAGE;
  pagedMatch = JSON.stringify(match);
  const subject = state.marksLine
    ? `at ${position(state)}`
    : state.label
      ? `of ${run.labels[state.label]?.name}`
      : `with “${state.find}”`;
  /** @type {{labels: number[], items: Item[]}} */
  const found = await ask("find", { ...match, ...page });
  const items = found.items.sort((a, b) => a.begin - b.begin || a.lane - b.lane);
  const total = Math.max(
    items.length,
    found.labels.reduce((sum, id) => sum + (run.labels[id]?.count ?? 0), 0),
  );
  const summary = element("b", { id: "event-count" }, `${count(total, "event")} ${subject}`);
  if (!items.length) return [summary];
  const pager =
    total > items.length
      ? [pageButton("Earlier", items[0], "backward"), pageButton("Later", items[items.length - 1], "forward")]
      : [];
  return [
    element("div", { class: "heading" }, summary, element("span", { class: "spacer" }), ...pager),
    table(["#Time", "Event", "Name", "Line", "#Duration"], items.map(eventRow)),
  ];
}

const refresh = definePanel("events", ["matches"], render);
watch(["selection"], markSelectedRow);
