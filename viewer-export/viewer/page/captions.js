// Keeps the captions of the graph's nodes clear of each other and of the edges.
/** @import {Box} from "./layout.js" */
/** @import {GraphEdge, GraphNode} from "./waits.js" */
import { processTitle } from "./run.js";

const WIDEST_CAPTION = 260;
const CAPTION_GAP = 10;
const CAPTION_HEIGHT = 18;

const pen = /** @type {CanvasRenderingContext2D} */ (document.createElement("canvas").getContext("2d"));
pen.font = `11px ${getComputedStyle(document.body).fontFamily}`;

/** As much of it as fits. @param {GraphNode} node */
export function captionOf({ caption, captionRoom = WIDEST_CAPTION }) {
  let text = caption.slice(0, WIDEST_CAPTION);
  while (text.length > 2 && pen.measureText(text).width > captionRoom) text = `${text.slice(0, -2)}…`;
  return text;
}

/** With a margin. @param {GraphNode} node */
export const captionWidth = (node) => pen.measureText(captionOf(node)).width + CAPTION_GAP;

/**
 * Each caption stays in its box, and goes half the way to the threads beside it.
 * @param {GraphNode[]} threads @param {Box} box
 */
export function shareRoom(threads, box) {
  for (const node of threads) {
    const beside = threads.filter((other) => other !== node && Math.abs(other.y - node.y) < 2 * CAPTION_HEIGHT);
    const inBox = box.width - 2 * Math.abs(node.x - box.x);
    node.captionRoom =
      Math.min(WIDEST_CAPTION, inBox, ...beside.map((other) => Math.abs(other.x - node.x))) - CAPTION_GAP;
  }
}

/**
 * A caption goes above its node if edges would cross it below, and there is room.
 * @param {GraphNode[]} nodes @param {GraphEdge[]} edges @param {Map<number, Box>} boxes @param {number} radius
 */
export function chooseSides(nodes, edges, boxes, radius) {
  const reach = radius + CAPTION_HEIGHT;
  for (const node of nodes) {
    const width = captionWidth(node);
    const ends = edges.flatMap(({ from, to }) => (from === node ? to : to === node ? from : []));
    const crossings = (/** @type {number} */ side) =>
      ends.filter(({ x, y }) => side * (y - node.y) * width > 2 * Math.abs(x - node.x) * (reach - 6)).length;
    const isRightAbove = (/** @type {GraphNode} */ other) =>
      other.y < node.y && node.y - other.y < 2 * reach && 2 * Math.abs(other.x - node.x) < width + captionWidth(other);
    const box = boxes.get(node.rank);
    const meetsTitle =
      box &&
      node.y - reach < box.y - box.height / 2 + CAPTION_HEIGHT &&
      node.x - width / 2 < box.x - box.width / 2 + CAPTION_GAP + pen.measureText(processTitle(node.rank)).width;
    const hasRoom = node.y > reach + CAPTION_GAP && !meetsTitle && !nodes.some(isRightAbove);
    node.isCaptionAbove = crossings(1) > crossings(-1) && hasRoom;
  }
}
