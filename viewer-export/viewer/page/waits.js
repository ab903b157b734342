// Turns one moment into a graph: threads, the locks and meetings between them, and who waits for whom.
import { size } from "./format.js";
import { isMessage, run, standing, threadId, threadsByName, threadsOfRank } from "./run.js";
/** @import {Item, ThreadMoment} from "./types.js" */

/**
 * @typedef {object} GraphNode
 * @property {string} id
 * @property {"thread" | "lock" | "meeting"} kind
 * @property {string} title
 * @property {string} caption
 * @property {number} rank -1 for what ranks share
 * @property {number} category
 * @property {number} [thread]
 * @property {Item} [item] what a click selects
 * @property {boolean} [isInCycle]
 * @property {number} [captionRoom] in pixels
 * @property {boolean} [isCaptionAbove]
 * @property {number} x
 * @property {number} y
 */

/**
 * @typedef {object} GraphEdge
 * @property {GraphNode} from
 * @property {GraphNode} to
 * @property {"waits" | "held" | "message"} kind
 * @property {string} [caption]
 * @property {number} [progress] of a message, from 0 to 1
 * @property {boolean} [isInCycle]
 */

/** What the calls of a role wait at. @type {Record<string, string>} */
const OBJECT_NAMES = {
  lock: "lock",
  read_lock: "lock",
  write_lock: "lock",
  condition_wait: "condition",
  semaphore_wait: "semaphore",
  barrier: "barrier",
  omp_barrier: "barrier",
  omp_barrier_tasks: "barrier",
  omp_join: "barrier",
};
const WAITS_FOR_PEER = ["mpi_send", "mpi_receive", "mpi_send_receive", "mpi_probe"];

export class WaitGraph {
  /** @type {Map<string, GraphNode>} */
  nodes = new Map();
  /** @type {Map<string, GraphEdge>} */
  edges = new Map();
  /** @type {string[][]} the deadlocks that have closed by now */
  cycles = [];

  /** @param {ThreadMoment[]} threads @param {number} time */
  constructor(threads, time) {
    for (const moment of threads) this.addThread(moment);
    for (const moment of threads) {
      const node = this.threadNode(moment.thread);
      if (!node) continue;
      for (const hold of moment.holds) this.addEdge(this.objectNode("lock", node.rank, hold), node, "held");
      if (moment.call) this.addWaits(node, moment.call, moment.links, time);
      for (const link of moment.links) this.addMessage(node, link, time);
    }
    this.cycles = standing.cycles.filter((cycle) => cycle.every((name) => this.stuckPlace(this.nodes.get(name))));
    for (const cycle of this.cycles) this.markCycle(cycle);
  }

  /** @param {number | undefined} thread */
  threadNode(thread) {
    return thread === undefined || !run.threads[thread] ? undefined : this.nodes.get(threadId(thread));
  }

  /** Any thread may answer for a rank; its first stands for all. @param {number} rank */
  rankNode(rank) {
    return (threadsOfRank.get(rank) ?? []).map((thread) => this.threadNode(thread)).find(Boolean);
  }

  /** @param {ThreadMoment} moment */
  addThread({ thread, call, stack }) {
    if (!run.threads[thread]) return;
    const item = call ?? stack.at(-1);
    const label = item && run.labels[item.label];
    const { rank, name } = run.threads[thread];
    const id = threadId(thread);
    const caption = [name, label?.name ?? "running"].filter(Boolean).join(": ");
    const category = call && label ? label.category : 0;
    this.nodes.set(id, { id, kind: "thread", title: id, caption, rank, category, thread, item, x: 0, y: 0 });
  }

  /** @param {string} title @param {number} rank @param {Item} item */
  objectNode(title, rank, item) {
    const id = `${title} ${rank} ${item.object ?? ""}`;
    const kind = title === "lock" ? "lock" : "meeting";
    const caption = rank < 0 || !item.object ? title : `${title} …${item.object.slice(-4)}`;
    const category = run.labels[item.label]?.category ?? 0;
    const node = this.nodes.get(id) ?? {
      id,
      kind,
      title: item.object ?? "",
      caption,
      rank,
      category,
      item,
      x: 0,
      y: 0,
    };
    this.nodes.set(id, node);
    return node;
  }

  /** @param {GraphNode} from @param {GraphNode | undefined} to @param {GraphEdge["kind"]} kind */
  addEdge(from, to, kind) {
    if (to && to !== from) this.edges.set(`${from.id}>${to.id}`, { from, to, kind });
  }

  /** Where the thread is at the end of its log, if it is there already. @param {GraphNode | undefined} node */
  stuckPlace(node) {
    const item = node?.item;
    return item?.isUnfinished
      ? standing.threads.find((place) => place.thread === node?.id && place.event === item.event)
      : undefined;
  }

  /** @param {GraphNode} node @param {Item} call @param {Item[]} links @param {number} time */
  addWaits(node, call, links, time) {
    const { role = "", name = "" } = run.labels[call.label] ?? {};
    const blockers = this.stuckPlace(node)?.blockers ?? [];
    const blocking = blockers.map(({ rank, thread }) =>
      thread < 0 ? this.rankNode(rank) : this.nodes.get(`${rank}.${thread}`),
    );
    if (OBJECT_NAMES[role] || role === "mpi_collective") {
      const object = OBJECT_NAMES[role]
        ? this.objectNode(OBJECT_NAMES[role], node.rank, call)
        : this.objectNode(name, -1, call);
      this.addEdge(node, object, "waits");
      for (const other of object.kind === "lock" ? [] : blocking) this.addEdge(object, other, "waits");
      return;
    }
    const awaited = links.filter((link) => link.begin > time).map((link) => this.threadNode(link.source));
    if (call.joined !== undefined) awaited.push(this.threadNode(threadsByName.get(`${node.rank}.${call.joined}`)));
    if (!links.length && !blocking.length && WAITS_FOR_PEER.includes(role))
      awaited.push(this.rankNode(call.peer ?? -1));
    for (const other of [...awaited, ...blocking]) this.addEdge(node, other, "waits");
  }

  /** @param {GraphNode} to @param {Item} link @param {number} time */
  addMessage(to, link, time) {
    const from = this.threadNode(link.source);
    if (!from || from === to || !isMessage(link.label) || link.begin > time) return;
    const progress = (time - link.begin) / (link.end - link.begin);
    this.edges.set(`${from.id}>${to.id}@${link.begin}`, {
      from,
      to,
      kind: "message",
      progress,
      caption: link.bytes || run.importedFrom === null ? size(link.bytes ?? 0) : run.labels[link.label].name,
    });
  }

  /** @param {string[]} cycle */
  markCycle(cycle) {
    cycle.forEach((name, place) => {
      const next = cycle[(place + 1) % cycle.length];
      for (const edge of this.edges.values()) {
        if (edge.from.id !== name || edge.kind !== "waits") continue;
        const onward = edge.to.kind === "thread" ? undefined : this.edges.get(`${edge.to.id}>${next}`);
        for (const part of onward ? [edge, onward] : edge.to.id === next ? [edge] : [])
          part.isInCycle = part.from.isInCycle = part.to.isInCycle = true;
      }
    });
  }
}
