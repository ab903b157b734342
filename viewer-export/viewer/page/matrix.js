// Who sent how much to whom: messages between ranks, or hand-overs between threads.
import { Analysis } from "./analysis.js";
import { ask } from "./api.js";
import { button, choices, element, note, numberCell, table, tableRow } from "./dom.js";
import { count, size, whole } from "./format.js";
import { drawMatrix } from "./matrix_paint.js";
import { move } from "./moves.js";
import { planThread } from "./navigate.js";
import { definePanel } from "./panels.js";
import { run, threadId } from "./run.js";
import { state, update } from "./state.js";

/** @typedef {{sender: number, receiver: number, count: number, bytes?: number}} Pair */

/**
 * @typedef {object} Traffic
 * @property {"rank" | "thread"} member
 * @property {"message" | "hand-over"} noun
 * @property {string} route which finds a pair's next link
 * @property {() => number[]} listMembers in the order of the matrix
 * @property {(member: number) => string} nameOf
 * @property {() => Promise<Pair[]>} listPairs
 * @property {string} absence
 */

const SHOWN_PAIRS = 40;
const MEASURES = { bytes: "Bytes", messages: "Messages", "hand-overs": "Hand-overs" };

const analysis = new Analysis("messages");

/** @type {Traffic} */
const MESSAGES = {
  member: "rank",
  noun: "message",
  route: "message",
  listMembers: () => [...run.processes].sort((a, b) => a.order - b.order).map(({ rank }) => rank),
  nameOf: String,
  listPairs: async () =>
    (await analysis.get()).communication.map((/** @type {any} */ pair) => ({ ...pair, count: pair.messages })),
  absence: "No rank sent a point-to-point message.",
};

/** @type {Traffic} */
const HAND_OVERS = {
  member: "thread",
  noun: "hand-over",
  route: "hand_over",
  listMembers: () => [...run.threads.keys()],
  nameOf: threadId,
  listPairs: async () => (await ask("hand_overs")).pairs,
  absence: "No lock or semaphore passed from one thread to another.",
};

/** To the pair's next link after the cursor, or else to its first. @param {Traffic} traffic @param {Pair} pair */
function goToLink({ route }, { sender, receiver }) {
  move(async () => {
    for (const time of state.cursor < 0 ? [0] : [state.cursor + 1, 0]) {
      const { link } = await ask(route, { from: sender, to: receiver, time });
      if (link) return planThread(link.source, link.begin);
    }
    return undefined;
  });
}

/** @param {Traffic} traffic @param {Pair[]} pairs @param {"bytes" | "count"} key */
function drawPairs(traffic, pairs, key) {
  const { member, noun, nameOf } = traffic;
  const valueOf = (/** @type {Pair} */ pair) => pair[key] ?? 0;
  const hasBytes = traffic === MESSAGES;
  pairs.sort((a, b) => valueOf(b) - valueOf(a));
  const shareOf = (/** @type {Pair} */ pair, column = "") => (column === key ? valueOf(pair) / valueOf(pairs[0]) : 0);
  const rows = pairs
    .slice(0, SHOWN_PAIRS)
    .map((pair) =>
      tableRow(
        () => goToLink(traffic, pair),
        `${nameOf(pair.sender)} → ${nameOf(pair.receiver)}`,
        numberCell(whole(pair.count), shareOf(pair, "count")),
        ...(hasBytes ? [numberCell(size(pair.bytes ?? 0), shareOf(pair, "bytes") || 0)] : []),
      ),
    );
  const canvas = drawMatrix(pairs, {
    member,
    members: traffic.listMembers(),
    nameOf,
    key,
    describe: (sum) => [count(sum.count, noun), hasBytes && size(sum.bytes)].filter(Boolean).join(", "),
    choose: (pair) => goToLink(traffic, pair),
  });
  const headings = hasBytes ? ["Ranks", "#Messages", "#Bytes"] : ["Threads", "#Hand-overs"];
  return element("div", { class: "matrix" }, canvas, element("div", {}, table(headings, rows)));
}

async function render() {
  const usual = run.processes.length > 1 ? "bytes" : "hand-overs";
  const measure = Object.hasOwn(MEASURES, state.measure) ? state.measure : usual;
  const traffic = measure === "hand-overs" ? HAND_OVERS : MESSAGES;
  const pairs = await traffic.listPairs().catch((/** @type {Error} */ error) => error);
  const hasPairs = Array.isArray(pairs) && pairs.length > 0;
  return [
    choices(
      MEASURES,
      measure,
      (chosen) => update({ measure: chosen }),
      hasPairs && element("span", { class: "quiet" }, `A click goes to the pair's next ${traffic.noun}.`),
      traffic === MESSAGES ? analysis.updateButton(refresh) : run.isLive && button("Update", refresh),
    ),
    hasPairs
      ? drawPairs(traffic, pairs, measure === "bytes" ? "bytes" : "count")
      : note(pairs instanceof Error ? pairs.message : traffic.absence),
  ];
}

const refresh = definePanel("matrix", ["isLive", "measure", "theme"], render);
