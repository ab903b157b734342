// Who sent how much to whom. With many ranks, a cell sums up a square of them.
import { Analysis } from "./analysis.js";
import { ask } from "./api.js";
import { choices, element, note, numberCell, prepareCanvas, showTooltip, table, tableRow } from "./dom.js";
import { count, size, whole } from "./format.js";
import { move } from "./moves.js";
import { planThread } from "./navigate.js";
import { colour, inkOn } from "./palette.js";
import { definePanel } from "./panels.js";
import { run } from "./run.js";
import { state, update } from "./state.js";

/** @typedef {{sender: number, receiver: number, messages: number, bytes: number}} Traffic */
/** @typedef {{messages: number, bytes: number, largest: Traffic}} Cell */

const MOST_CELLS = 128;
const SHOWN_PAIRS = 40;
const MARGIN = 44;
const LEAST_SHADE = 0.12;

const analysis = new Analysis("messages");

/** To the pair's next message after the cursor, or else to its first. @param {Traffic} pair */
function goToMessage({ sender, receiver }) {
  move(async () => {
    for (const time of state.cursor < 0 ? [0] : [state.cursor + 1, 0]) {
      const { link } = await ask("message", { from: sender, to: receiver, time });
      if (link) return planThread(link.source, link.begin);
    }
    return undefined;
  });
}

/** @param {Traffic[]} pairs the largest first @param {"bytes" | "messages"} measure */
function drawMatrix(pairs, measure) {
  const ranks = [...run.processes].sort((a, b) => a.order - b.order).map(({ rank }) => rank);
  const step = Math.ceil(ranks.length / MOST_CELLS);
  const side = Math.ceil(ranks.length / step);
  const places = new Map(ranks.map((rank, place) => [rank, Math.floor(place / step)]));
  /** @type {Map<number, Cell>} */
  const cells = new Map();
  for (const pair of pairs) {
    const key = (places.get(pair.sender) ?? 0) * side + (places.get(pair.receiver) ?? 0);
    const { messages = 0, bytes = 0, largest = pair } = cells.get(key) ?? {};
    cells.set(key, { messages: messages + pair.messages, bytes: bytes + pair.bytes, largest });
  }
  const most = Math.max(1, ...[...cells.values()].map((cell) => cell[measure]));
  const canvas = element("canvas", { id: "matrix" });
  const cellSize = () => (Math.min(canvas.clientWidth, canvas.clientHeight) - MARGIN) / side;

  new ResizeObserver(() => {
    const { pen } = prepareCanvas(canvas);
    const room = cellSize();
    const gap = room > 6 ? 1 : 0;
    pen.textAlign = "center";
    pen.fillStyle = colour("background");
    pen.fillRect(MARGIN, MARGIN, room * side, room * side);
    for (const [key, cell] of cells) {
      const [x, y] = [MARGIN + (key % side) * room, MARGIN + Math.floor(key / side) * room];
      pen.globalAlpha = LEAST_SHADE + (1 - LEAST_SHADE) * (cell[measure] / most);
      pen.fillStyle = colour("hold");
      pen.fillRect(x, y, room - gap, room - gap);
      pen.fillStyle = pen.globalAlpha > 0.6 ? inkOn(colour("hold")) : colour("text");
      pen.globalAlpha = 1;
      if (room > 46) pen.fillText((measure === "bytes" ? size : whole)(cell[measure]), x + room / 2, y + room / 2);
    }
    pen.fillStyle = colour("quiet");
    for (let place = 0; place < side; place += 2 ** Math.max(0, Math.ceil(Math.log2(34 / room)))) {
      pen.fillText(String(ranks[place * step]), MARGIN + (place + 0.5) * room, MARGIN - 7);
      pen.fillText(String(ranks[place * step]), MARGIN - 15, MARGIN + (place + 0.5) * room);
    }
    pen.fillText("to rank", MARGIN + (room * side) / 2, 20);
    pen.rotate(-Math.PI / 2);
    pen.fillText("from rank", -MARGIN - (room * side) / 2, 6);
  }).observe(canvas);

  /** @param {MouseEvent} event */
  const cellAt = (event) => {
    const [column, row] = [event.offsetX, event.offsetY].map((offset) => Math.floor((offset - MARGIN) / cellSize()));
    return column >= 0 && column < side && row >= 0 ? cells.get(row * side + column) : undefined;
  };
  canvas.onpointerleave = (event) => showTooltip(event);
  canvas.onpointermove = (event) => {
    const cell = cellAt(event);
    const pair =
      cell && `rank ${cell.largest.sender} to rank ${cell.largest.receiver}${step > 1 ? ", and their neighbours" : ""}`;
    showTooltip(
      event,
      pair && element("b", {}, pair),
      cell && element("div", {}, `${count(cell.messages, "message")}, ${size(cell.bytes)}`),
    );
  };
  canvas.onclick = (event) => {
    const cell = cellAt(event);
    return cell && goToMessage(cell.largest);
  };
  return canvas;
}

async function render() {
  const measure = state.measure === "messages" ? "messages" : "bytes";
  /** @type {Traffic[]} */
  const pairs = [...(await analysis.get()).communication].sort((a, b) => b[measure] - a[measure]);
  const again = analysis.updateButton(refresh);
  if (!pairs.length) return [note("No rank sent a point-to-point message."), again];
  const most = pairs[0][measure] || 1;
  const rows = pairs
    .slice(0, SHOWN_PAIRS)
    .map((pair) =>
      tableRow(
        () => goToMessage(pair),
        `${pair.sender} → ${pair.receiver}`,
        numberCell(whole(pair.messages), measure === "messages" ? pair.messages / most : 0),
        numberCell(size(pair.bytes), measure === "bytes" ? pair.bytes / most : 0),
      ),
    );
  return [
    choices(
      { bytes: "Bytes", messages: "Messages" },
      measure,
      (chosen) => update({ measure: chosen }),
      element("span", { class: "quiet" }, "A click goes to the pair's next message."),
      again,
    ),
    element(
      "div",
      { class: "matrix" },
      drawMatrix(pairs, measure),
      element("div", {}, table(["Ranks", "#Messages", "#Bytes"], rows)),
    ),
  ];
}

const refresh = definePanel("matrix", ["isLive", "measure", "theme"], render);
