// Places the nodes of the concurrency graph. Ranks keep their places from one moment to the next.
import { captionWidth, chooseSides, shareRoom } from "./captions.js";
import { clamp } from "./format.js";
import { placesBy, run } from "./run.js";
/** @import {Topology} from "./types.js" */
/** @import {GraphEdge, GraphNode, WaitGraph} from "./waits.js" */

/** @typedef {{x: number, y: number}} Point */
/** @typedef {Point & {width: number, height: number}} Box x and y are its middle */

const LARGEST_RING = 12;
const LEAST_RING_HEIGHT = 130;
const LARGEST_RADIUS = 17;
export const LEAST_CAPTIONED_RADIUS = 11;
const MARGIN = 8;

/**
 * Boxes for `count` things inside a box: on a ring if they are few, else in a grid.
 * @param {number} count @param {Box} box
 * @returns {Box[]}
 */
function divide(count, box) {
  if (count > 2 && count <= LARGEST_RING && box.height > LEAST_RING_HEIGHT) {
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
  const isTall = box.height > LEAST_RING_HEIGHT && box.width < 1.5 * box.height;
  const columns =
    count <= 2 ? (isTall ? 1 : count) : Math.min(count, Math.ceil(Math.sqrt((count * box.width) / box.height)));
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

/**
 * Boxes that are as large as they can be without touching, with their middles at the topology's places.
 * @param {Point[]} points @param {Box} box
 */
function placePoints(points, box) {
  let gap = 1;
  points.forEach((a, place) => {
    for (const b of points.slice(0, place))
      gap = Math.min(gap, Math.max(Math.abs(a.x - b.x), Math.abs(a.y - b.y)) || 1);
  });
  const [left, top] = [Math.min(...points.map(({ x }) => x)), Math.min(...points.map(({ y }) => y))];
  return placeCells(
    points.map(({ x, y }) => [(x - left) / gap, (y - top) / gap]),
    box,
  );
}

/**
 * A box for each key. Those that the topology does not place go into a strip below it.
 * @template K
 * @param {K[]} keys @param {Map<K, Point>} points @param {Box} box
 */
function arrange(keys, points, box) {
  const others = keys.filter((key) => !points.has(key));
  const strip = others.length ? box.height * (points.size ? 0.22 : 1) : 0;
  const placed = placePoints([...points.values()], { ...box, y: box.y - strip / 2, height: box.height - strip });
  const rest = divide(others.length, { ...box, y: box.y + (box.height - strip) / 2, height: strip });
  const all = [...placed, ...rest];
  return new Map([...points.keys(), ...others].map((key, place) => [key, all[place]]));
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

/**
 * What all ranks meet in stands in the middle, or far enough beside a cycle through it to leave room for the captions.
 * @param {GraphNode} node @param {GraphEdge[]} edges @param {Box} area @param {number} gap
 */
function wishForShared(node, edges, area, gap) {
  const from = edges.find((edge) => edge.isInCycle && edge.to === node)?.from;
  const to = edges.find((edge) => edge.isInCycle && edge.from === node)?.to;
  if (!from || !to) return area;
  const length = Math.hypot(to.x - from.x, to.y - from.y) || 1;
  const { x, y } = middleOf([from, to]);
  return { x: x + ((to.y - from.y) / length) * 1.8 * gap, y: y - ((to.x - from.x) / length) * gap };
}

/** @typedef {Point & {width: number}} Spot as wide as its node, with the caption */

/** The nearest free place, on a spiral. @param {Spot} wish @param {Spot[]} taken @param {Box} area @param {number} gap */
function findRoom(wish, taken, area, gap) {
  for (let turn = 0; turn < 60; turn++) {
    const reach = (gap / 2) * Math.sqrt(turn);
    const x = clamp(wish.x + 1.6 * reach * Math.cos(turn * 2.4), wish.width / 2, area.width - wish.width / 2);
    const y = clamp(wish.y + reach * Math.sin(turn * 2.4), gap / 3, area.height - gap / 2);
    const isApart = (/** @type {Spot} */ other) =>
      Math.abs(other.x - x) > (other.width + wish.width) / 2 || Math.abs(other.y - y) > 0.85 * gap;
    if (taken.every(isApart)) return { ...wish, x, y };
  }
  return wish;
}

/**
 * The control point of an edge's curve. Edges between threads bow to their left, so that two opposite ones stay
 * apart, and any edge bows around a node that would seem to be part of it.
 * @param {GraphEdge} edge @param {GraphNode[]} obstacles @param {number} radius
 */
export function bendOf({ from, to, kind }, obstacles, radius) {
  const [right, down] = [to.x - from.x, to.y - from.y];
  const length = Math.hypot(right, down) || 1;
  const usual = from.kind === "thread" && to.kind === "thread" ? (kind === "message" ? 0.16 : 0.08) : 0;
  const isClear = (/** @type {number} */ bow) =>
    obstacles.every((node) => {
      const along = ((node.x - from.x) * right + (node.y - from.y) * down) / length ** 2;
      const aside = ((node.x - from.x) * down - (node.y - from.y) * right) / length;
      const isBeside = node !== from && node !== to && along > 0 && along < 1;
      return !isBeside || Math.abs(aside - 2 * along * (1 - along) * bow * length) > 1.4 * radius;
    });
  const bow = [0, 0.15, 0.3, -0.3, 0.45].map((more) => usual + more).find(isClear) ?? usual;
  return { x: (from.x + to.x) / 2 + down * bow, y: (from.y + to.y) / 2 - right * bow };
}

/**
 * Sets the nodes' places. Returns the ranks' boxes, the topology's edges, and the radius that a thread may have.
 * @param {WaitGraph} graph @param {number} width @param {number} height @param {Topology | null} topology
 */
export function layOut(graph, width, height, topology) {
  const area = { x: width / 2, y: height / 2, width: width - 2 * MARGIN, height: height - 2 * MARGIN };
  const ranks = [...run.processes].sort((a, b) => a.order - b.order).map(({ rank }) => rank);
  const members = topology?.kind ? topology.nodes : [];
  const rankPoints = new Map(members.flatMap((member) => (member.thread === null ? [[member.rank, member]] : [])));
  const boxes = arrange(ranks, rankPoints, area);

  const threads = [...graph.nodes.values()].filter((node) => node.kind === "thread");
  const membersOfRank = placesBy(members, (member) => (member.thread === null ? -1 : member.rank));
  let radius = LARGEST_RADIUS;
  for (const [rank, places] of placesBy(threads, (node) => node.rank)) {
    const box = boxes.get(rank) ?? area;
    const points = new Map(
      membersOfRank.get(rank)?.map((place) => [`${rank}.${members[place].thread}`, members[place]]),
    );
    const seats = arrange(
      places.map((place) => threads[place].id),
      points,
      { ...box, height: box.height * 0.9 },
    );
    for (const place of places) {
      const { x, y, ...size } = seats.get(threads[place].id) ?? box;
      Object.assign(threads[place], { x, y });
      radius = Math.min(radius, Math.max(3, Math.min(size.width, size.height) / 2.6));
    }
    if (radius >= LEAST_CAPTIONED_RADIUS)
      shareRoom(
        places.map((place) => threads[place]),
        box,
      );
  }
  const anchors = members.map(({ rank, thread }) =>
    thread === null ? boxes.get(rank) : graph.nodes.get(`${rank}.${thread}`),
  );
  const wires = (members.length ? (topology?.edges ?? []) : []).flatMap(([a, b]) => {
    const [from, to] = [anchors[a], anchors[b]];
    return from && to ? { from, to } : [];
  });

  const edges = [...graph.edges.values()];
  const [arriving, leaving] = [placesBy(edges, (edge) => edge.to), placesBy(edges, (edge) => edge.from)];
  const gap = 3.4 * radius;
  const hasCaptions = radius >= LEAST_CAPTIONED_RADIUS;
  const widthOf = (/** @type {GraphNode} */ node) => Math.max(1.4 * gap, hasCaptions ? captionWidth(node) : 0);
  const taken = threads.map((node) => ({ x: node.x, y: node.y, width: widthOf(node) }));
  for (const node of graph.nodes.values()) {
    if (node.kind === "thread") continue;
    const waiting = (arriving.get(node) ?? []).map((place) => edges[place].from);
    const awaited = (leaving.get(node) ?? []).map((place) => edges[place].to);
    const wish =
      node.rank < 0
        ? wishForShared(node, edges, area, gap)
        : wishFor(waiting, awaited, boxes.get(node.rank) ?? area, gap);
    const spot = findRoom({ ...wish, width: widthOf(node) }, taken, area, gap);
    Object.assign(node, { x: spot.x, y: spot.y });
    taken.push(spot);
  }
  if (hasCaptions) chooseSides([...graph.nodes.values()], edges, boxes, radius);
  return { boxes, wires, radius };
}
