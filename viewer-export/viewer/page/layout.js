// Places the nodes of the concurrency graph. Ranks keep their places from one moment to the next.
import { clamp } from "./format.js";
import { placesBy, run } from "./run.js";
/** @import {GraphNode, WaitGraph} from "./waits.js" */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {width: number, height: number}} Box x and y are its middle */

const LARGEST_RING = 12;
const LARGEST_RADIUS = 17;
const MARGIN = 8;

/**
 * Boxes for `count` things inside a box: on a ring if they are few, else in a grid.
 * @param {number} count @param {Box} box @param {boolean} isRing
 * @returns {Box[]}
 */
function divide(count, box, isRing = count > 2 && count <= LARGEST_RING) {
  if (isRing) {
    const share = clamp(2.2 / count, 0.05, 0.36);
    const [width, height] = [box.width * share * 0.8, box.height * share * 1.1];
    return Array.from({ length: count }, (_, i) => {
      const angle = (2 * Math.PI * i) / count - Math.PI / 2;
      const rise = count === 3 ? (Math.sin(angle) + 0.25) / 0.75 : Math.sin(angle);
      return {
        x: box.x + (Math.cos(angle) * (box.width - width)) / 2.2,
        y: box.y + (rise * (box.height - height)) / 2,
        width,
        height,
      };
    });
  }
  const columns = count <= 2 ? count : Math.min(count, Math.ceil(Math.sqrt((count * box.width) / box.height)));
  const cells = Array.from({ length: count }, (_, i) => [i % columns, Math.floor(i / columns)]);
  return placeCells(cells, box);
}

/** @param {number[][]} cells each one's column and row, which need not be whole @param {Box} box */
function placeCells(cells, box) {
  const [columns, rows] = [0, 1].map((axis) => cells.reduce((most, cell) => Math.max(most, cell[axis]), 0) + 1);
  const [width, height] = [box.width / columns, box.height / rows];
  return cells.map(([column, row]) => ({
    x: box.x + (column + 0.5 - columns / 2) * width,
    y: box.y + (row + 0.5 - rows / 2) * height,
    width: width * (columns > 1 ? 0.72 : 1),
    height: height * (rows > 1 ? 0.8 : 1),
  }));
}

/** @param {Point[]} points */
const middleOf = (points) => ({
  x: points.reduce((sum, { x }) => sum + x, 0) / points.length,
  y: points.reduce((sum, { y }) => sum + y, 0) / points.length,
});

/**
 * A lock stands beside the way from those who wait to those who hold, so that a cycle opens into a ring.
 * @param {Point[]} waiting @param {Point[]} awaited @param {Box} box @param {number} gap
 */
function wishFor(waiting, awaited, box, gap) {
  const middle = middleOf([...waiting, ...awaited]);
  if (waiting.length && awaited.length) {
    const [from, to] = [middleOf(waiting), middleOf(awaited)];
    const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
    const aside = Math.min(length / 4, 1.1 * gap);
    return { x: middle.x + ((to.y - from.y) / length) * aside, y: middle.y - ((to.x - from.x) / length) * aside };
  }
  if (waiting.length + awaited.length > 1) return middleOf([middle, box]);
  const distance = Math.hypot(box.x - middle.x, box.y - middle.y);
  const step = Math.min(1, (1.6 * gap) / distance);
  return distance < 1
    ? { x: middle.x + 1.5 * gap, y: middle.y }
    : { x: middle.x + (box.x - middle.x) * step, y: middle.y + (box.y - middle.y) * step };
}

/** The nearest free place, on a spiral. @param {Point} wish @param {Point[]} taken @param {Box} area @param {number} gap */
function findRoom(wish, taken, area, gap) {
  for (let turn = 0; turn < 60; turn++) {
    const reach = (gap / 2) * Math.sqrt(turn);
    const x = clamp(wish.x + 1.6 * reach * Math.cos(turn * 2.4), gap / 2, area.width - gap / 2);
    const y = clamp(wish.y + reach * Math.sin(turn * 2.4), gap / 3, area.height - gap / 2);
    if (taken.every((other) => Math.abs(other.x - x) > 1.4 * gap || Math.abs(other.y - y) > 0.85 * gap))
      return { x, y };
  }
  return wish;
}

/**
 * Sets the nodes' places. Returns the ranks' boxes, and the radius that a thread may have.
 * @param {WaitGraph} graph @param {number} width @param {number} height
 */
export function layOut(graph, width, height) {
  const area = { x: width / 2, y: height / 2, width: width - 2 * MARGIN, height: height - 2 * MARGIN };
  const ranks = [...run.processes].sort((a, b) => a.order - b.order).map(({ rank }) => rank);
  const cells = divide(ranks.length, area);
  const boxes = new Map(ranks.map((rank, place) => [rank, cells[place]]));

  const threads = [...graph.nodes.values()].filter((node) => node.kind === "thread");
  let radius = LARGEST_RADIUS;
  for (const [rank, places] of placesBy(threads, (node) => node.rank)) {
    const box = boxes.get(rank) ?? area;
    const seats = divide(
      places.length,
      { ...box, height: box.height * 0.9 },
      places.length > 2 && places.length <= LARGEST_RING && box.height > 150,
    );
    places.forEach((place, seat) => Object.assign(threads[place], { x: seats[seat].x, y: seats[seat].y }));
    radius = Math.min(radius, Math.max(3, Math.min(seats[0].width, seats[0].height) / 2.6));
  }

  const edges = [...graph.edges.values()];
  const [arriving, leaving] = [placesBy(edges, (edge) => edge.to), placesBy(edges, (edge) => edge.from)];
  /** @type {GraphNode[]} */
  const taken = [...threads];
  for (const node of graph.nodes.values()) {
    if (node.kind === "thread") continue;
    const waiting = (arriving.get(node) ?? []).map((place) => edges[place].from);
    const awaited = (leaving.get(node) ?? []).map((place) => edges[place].to);
    const gap = 3.4 * radius;
    const wish = node.rank < 0 ? area : wishFor(waiting, awaited, boxes.get(node.rank) ?? area, gap);
    const { x, y } = findRoom(wish, taken, area, gap);
    taken.push(Object.assign(node, { x, y }));
  }
  return { boxes, radius };
}
