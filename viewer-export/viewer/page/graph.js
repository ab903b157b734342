// The concurrency graph at the time cursor, and the buttons that move that.
import { ask, complain, oneAtATime, runTool } from "./api.js";
import { captionOf } from "./captions.js";
import { stepCursor, togglePlay } from "./cursor.js";
import { assign, byId, fill, shape } from "./dom.js";
import { count, instant } from "./format.js";
import { bendOf, layOut, LEAST_CAPTIONED_RADIUS } from "./layout.js";
import { select } from "./navigate.js";
import { categoryColour, categoryStyle, inkOn } from "./palette.js";
import { cursorTime, placesBy, processTitle, run, visibleRange } from "./run.js";
import { state, update, watch } from "./state.js";
import { describeCycle } from "./story.js";
import { learnNames, nameOf } from "./variables.js";
import { WaitGraph } from "./waits.js";
/** @import {Point} from "./layout.js" */
/** @import {Topology} from "./types.js" */
/** @import {GraphEdge, GraphNode} from "./waits.js" */

const LEAST_CAPTIONED_EDGE = 160;
// More threads than this that wait at one place show only by their colour.
const LARGEST_CROWD = 48;
const MOST_NAMED_OBJECTS = 24;

const stage = byId("graph-stage");
const [boxLayer, edgeLayer, nodeLayer] = ["boxes", "edges", "nodes"].map((name) => shape("g", { class: name }));

/** Nodes are kept from one moment to the next, so that they glide. @type {Map<string, SVGElement>} */
let shownNodes = new Map();

/** @param {GraphNode} node */
function choose({ thread, item }) {
  select(thread === undefined ? { lane: item?.lane } : { thread }, cursorTime());
}

/** @param {GraphNode} node @param {number} radius */
function drawNode(node, radius) {
  const group = shownNodes.get(node.id) ?? shape("g", { "data-node": node.id });
  const isSelected = node.thread !== undefined && node.thread === state.selection?.item.thread;
  const hasText = radius >= LEAST_CAPTIONED_RADIUS;
  const side = radius * 0.68;
  const square = { x: -side, y: -side, width: 2 * side, height: 2 * side, rx: side / 4 };
  group.onclick = () => choose(node);
  group.style.translate = `${node.x}px ${node.y}px`;
  assign(group, {
    class: `node ${node.kind} ${node.isInCycle ? "cycle" : ""} ${isSelected ? "selected" : ""}`,
    "--colour": node.kind === "lock" ? "var(--hold)" : categoryStyle(node.category),
  });
  return fill(
    group,
    shape("title", {}, `${node.title} ${node.caption}`),
    node.kind === "thread"
      ? shape("circle", { r: radius })
      : shape("rect", { ...square, transform: node.kind === "meeting" && "rotate(45)" }),
    node.kind === "lock" &&
      hasText &&
      shape("path", { class: "padlock", d: "M-3-1v-2a3 3 0 0 1 6 0v2M-4.5-1h9v6.5h-9z" }),
    node.kind === "thread" &&
      hasText &&
      shape("text", { class: "name", y: 4, fill: inkOn(categoryColour(node.category)) }, node.title),
    hasText && shape("text", { class: "caption", y: node.isCaptionAbove ? -radius - 6 : radius + 13 }, captionOf(node)),
  );
}

/** @param {GraphEdge} edge @param {Point} bend @param {number} radius */
function drawEdge({ from, to, kind, isInCycle, progress, caption }, bend, radius) {
  const [start, end] = [from, to].map(({ x, y }) => {
    const step = (radius * 1.25) / (Math.hypot(bend.x - x, bend.y - y) || 1);
    return { x: x + (bend.x - x) * step, y: y + (bend.y - y) * step };
  });
  const look = isInCycle ? "cycle" : kind;
  const path = shape("path", {
    d: `M${start.x} ${start.y}Q${bend.x} ${bend.y} ${end.x} ${end.y}`,
    "marker-end": `url(#head-${look})`,
  });
  const group = shape("g", { class: `edge ${kind} ${look}`, "data-edge": `${from.id}>${to.id}` }, path);
  const along = (/** @type {number} */ t) => ({
    x: (1 - t) ** 2 * start.x + 2 * t * (1 - t) * bend.x + t ** 2 * end.x,
    y: (1 - t) ** 2 * start.y + 2 * t * (1 - t) * bend.y + t ** 2 * end.y,
  });
  const { x, y } = along(progress ?? 0.5);
  if (progress !== undefined) group.append(shape("circle", { cx: x, cy: y, r: Math.max(2, radius / 3) }));
  const isLong = Math.hypot(to.x - from.x, to.y - from.y) > LEAST_CAPTIONED_EDGE;
  const text = caption ?? (isInCycle && isLong && (kind === "held" ? "held by" : "waits for"));
  if (text && radius >= LEAST_CAPTIONED_RADIUS)
    group.append(shape("text", { class: "caption", x, y: y + (caption ? -10 : 4) }, text));
  return group;
}

/** @type {Topology | null} */
let topology = null;
/** The build of the index that it was asked for: a running job may make its topology later. */
let topologyBuild = 0;

/** Without a specification, the job may simply have none. */
const loadTopology = oneAtATime(async () => {
  const options = { isFresh: run.isLive || run.build > 1 };
  topology = await runTool("topology", options).catch((error) => (run.hasSpec && complain(error), null));
  show();
});

const show = oneAtATime(async () => {
  if (state.tab !== "graph") return;
  if (topologyBuild !== run.build && (run.hasSpec || run.processes.length > 1)) loadTopology();
  topologyBuild = run.build;
  const time = cursorTime();
  const { threads } = await ask("moment", { time });
  const graph = new WaitGraph(threads, time);
  const alarm = fill(
    byId("graph-alarm"),
    ...graph.cycles.flatMap((cycle) => ["Deadlock: ", ...describeCycle(cycle), ". "]),
  );
  alarm.hidden = !graph.cycles.length;
  const objects = [...graph.nodes.values()].filter((node) => node.kind !== "thread" && node.rank >= 0 && node.title);
  await learnNames(objects.slice(0, MOST_NAMED_OBJECTS).map(({ rank, title }) => ({ rank, address: title })));
  for (const node of objects) node.caption = nameOf({ rank: node.rank, address: node.title }) || node.caption;
  // The tab may have closed meanwhile, and the stage then has no size.
  if (state.tab !== "graph") return;
  const { boxes, wires, radius } = layOut(graph, stage.clientWidth, stage.clientHeight, topology);

  const frames = [...boxes].flatMap(([rank, { x, y, width, height }]) => [
    shape("rect", {
      x: x - width / 2,
      y: y - height / 2,
      width,
      height,
      rx: Math.min(10, width / 6),
      "data-rank": rank,
    }),
    width > 60 && height > 40 && shape("text", { x: x - width / 2 + 8, y: y - height / 2 + 14 }, processTitle(rank)),
  ]);
  const lines = wires.map(({ from, to }) => shape("line", { x1: from.x, y1: from.y, x2: to.x, y2: to.y }));
  fill(boxLayer, ...lines, ...frames);
  // A cycle is drawn over the other edges.
  const edges = [...graph.edges.values()].sort((a, b) => Number(a.isInCycle ?? 0) - Number(b.isInCycle ?? 0));
  const crowds = placesBy(edges, (edge) => edge.to);
  const isLegible = (/** @type {GraphEdge} */ edge) =>
    edge.isInCycle || (crowds.get(edge.to)?.length ?? 0) <= LARGEST_CROWD;
  const obstacles = radius < LEAST_CAPTIONED_RADIUS ? [] : [...graph.nodes.values()];
  stage.classList.toggle("dense", radius < LEAST_CAPTIONED_RADIUS);
  fill(edgeLayer, ...edges.filter(isLegible).map((edge) => drawEdge(edge, bendOf(edge, obstacles, radius), radius)));
  const nodes = new Map([...graph.nodes.values()].map((node) => [node.id, drawNode(node, radius)]));
  for (const [id, old] of shownNodes) if (!nodes.has(id)) old.remove();
  for (const [id, node] of nodes) if (!shownNodes.has(id)) nodeLayer.append(node);
  shownNodes = nodes;

  const messages = edges.filter((edge) => edge.kind === "message").length;
  const facts = [
    instant(time, visibleRange().span / 1e4),
    count(threads.length, "thread"),
    topology?.kind,
    messages && `${count(messages, "message")} in flight`,
  ];
  byId("graph-time").textContent = facts.filter(Boolean).join(" · ");
  stage.dataset.time = String(time);
});

export function startGraph() {
  const heads = ["waits", "held", "message", "cycle"].map((look) =>
    shape(
      "marker",
      {
        id: `head-${look}`,
        class: look,
        viewBox: "0 0 10 10",
        refX: 7,
        refY: 5,
        markerWidth: 10,
        markerHeight: 10,
        markerUnits: "userSpaceOnUse",
        orient: "auto",
      },
      shape("path", { d: "M0 0L10 5L0 10z" }),
    ),
  );
  fill(
    stage,
    shape(
      "svg",
      { role: "img", "aria-label": "Who waits for whom" },
      shape("defs", {}, ...heads),
      boxLayer,
      edgeLayer,
      nodeLayer,
    ),
  );
  watch(["build"], () => {
    for (const node of shownNodes.values()) node.remove();
    shownNodes.clear();
  });
  watch(["generation", "cursor", "tab", "selection", "theme"], show);
  watch(["isPlaying"], () => (byId("graph-play").textContent = state.isPlaying ? "Pause" : "Play"));
  new ResizeObserver(show).observe(stage);
  byId("graph-play").onclick = togglePlay;
  byId("graph-start").onclick = () => update({ cursor: visibleRange().from, isPlaying: false });
  byId("graph-end").onclick = () => update({ cursor: run.isLive ? -1 : visibleRange().to, isPlaying: false });
  byId("graph-back").onclick = () => stepCursor("backward");
  byId("graph-step").onclick = () => stepCursor("forward");
}
