/** @import { Edge, Labels, Row, Work } from "./types.js" */
import { inTextOrder, inverse, keyOf, NONE, placed, TYPES } from "./labels.js";

const FAMILIES = [...new Set(Object.values(TYPES).map(({ family }) => family))];
const STORY_ORDER = ["causal", "subevent", "temporal", "coreference"];
const FORWARD = ["before", "causes", "contains"];
/** Between the same two events, what already says this, and what cannot hold beside it. */
const IMPLIED_BY = /** @type {Record<string, string[]>} */ ({ before: ["causes"], after: ["caused_by"], overlap: ["contains", "contained_by"] });
const EXCLUDED_BY = /** @type {Record<string, string[]>} */ ({ before: ["overlap", "contains"], after: ["overlap", "contained_by"] });

/**
 * @param {string} key
 * @returns {Edge}
 */
function unlinked(key) {
  const [source, target, family] = key.split(" ");
  return { source, target, family, type: NONE, score: 1 };
}

/** The model's graph with the annotator's decisions in its place. It is built anew after each of those. */
export class Graph {
  /** @type {string[]} */
  #suggestedTimeline;

  /**
   * @param {Work} work
   * @param {Labels} labels
   */
  constructor(work, labels) {
    const predicted = work.prediction?.events.map(keyOf) ?? [];
    /** @type {Map<string, Edge>} */
    this.edges = new Map();
    const suggestions = (work.prediction?.relations ?? []).map(({ source, target, family, type, score = 1 }) => {
      const [key, forward] = placed(predicted[source], predicted[target], family, type);
      return Object.assign(this.#edge(key), { type: forward, suggested: forward, score });
    });
    for (const [key, type] of Object.entries(labels.edges)) Object.assign(this.#edge(key), { type, decided: type });
    const ends = Object.keys(labels.edges).flatMap((key) => key.split(" ", 2));
    this.events = [...new Set([...predicted, ...Object.keys(labels.events), ...ends])].filter((key) => labels.events[key] !== false).sort(inTextOrder);
    /** @param {Edge} edge */
    const stands = (edge) => labels.events[edge.source] !== false && labels.events[edge.target] !== false;
    this.all = [...this.edges.values()].filter(stands);
    this.key = (work.prediction?.key_relations ?? []).map((index) => Object.assign(suggestions[index], { isKey: true })).filter(stands);
    this.phrases = new Map(work.prediction?.phrases.map((phrase, index) => [predicted[index], phrase]));
    this.#suggestedTimeline = work.prediction?.timeline.map((index) => predicted[index]) ?? [];
    this.toCheck = work.edges_to_check.map((index) => suggestions[index]).filter(stands);

    /** Each event's mentions, in one array that they all share. */
    this.mentions = new Map(this.events.map((key) => [key, [key]]));
    for (const { source, target } of this.all.filter((edge) => edge.type === "coreference")) {
      const [ours, theirs] = [this.cluster(source), this.cluster(target)];
      if (ours === theirs) continue;
      ours.push(...theirs);
      for (const key of theirs) this.mentions.set(key, ours);
    }
    /** @type {Map<string[], { to: string[], type: string, edge: Edge }[]>} each cluster's edges, read from it */
    this.from = new Map([...this.mentions.values()].map((cluster) => [cluster, []]));
    for (const edge of this.all.filter(({ type }) => type !== NONE && type !== "coreference")) {
      this.from.get(this.cluster(edge.source))?.push({ to: this.cluster(edge.target), type: edge.type, edge });
      this.from.get(this.cluster(edge.target))?.push({ to: this.cluster(edge.source), type: inverse(edge.type), edge });
    }
    this.contradiction = this.#contradiction();
    /** These are listed whatever the filters say, or the annotator could not mend them. */
    this.contradicting = new Set(this.contradiction?.rows.map((row) => row.edges[0]));
  }

  /** @param {string} event */
  cluster(event) {
    return this.mentions.get(event) ?? [event];
  }

  /** The key edges and the annotator's own, each read forward: causes first, and then parts, time and mentions. */
  get story() {
    const edges = new Set([...this.key, ...this.contradicting, ...this.all.filter(({ decided }) => decided && decided !== NONE)]);
    /** @param {Edge} edge */
    const rank = (edge) => STORY_ORDER.indexOf(edge.family);
    const sorted = [...edges].sort((a, b) => rank(a) - rank(b) || inTextOrder(a.source, b.source) || inTextOrder(a.target, b.target));
    // By what was suggested, so that a row does not turn round under the annotator's eyes when it is reversed.
    return sorted.map((edge) => this.row(edge, !FORWARD.includes(inverse(edge.suggested ?? edge.type))));
  }

  /** The model's, less the events that the annotator removed or merged, and in their order where they gave one. */
  get timeline() {
    const standing = this.#suggestedTimeline.filter((event) => this.mentions.has(event));
    const left = standing.filter((event) => standing.find((other) => this.cluster(other) === this.cluster(event)) === event);
    /** @type {(one: string, other: string) => boolean} */
    const precedes = (one, other) => one !== other && Boolean(this.#path(this.cluster(one), this.cluster(other), (type, edge) => Boolean(edge.decided) && FORWARD.includes(type)));
    const arranged = [];
    while (left.length) {
      const free = left.findIndex((event) => !left.some((other) => precedes(other, event)));
      arranged.push(...left.splice(Math.max(free, 0), 1)); // in a cycle, none is free
    }
    return arranged;
  }

  /**
   * The edges of some events, less those that the filter hides or that follow from others. A decision always shows.
   * @param {string[]} events
   * @param {(edge: Edge) => boolean} passes
   */
  neighbourhood(events, passes) {
    /** @type {Map<string, Row>} */
    const rows = new Map();
    const own = this.all.filter((edge) => (edge.decided || this.contradicting.has(edge) || passes(edge)) && (events.includes(edge.source) || events.includes(edge.target)));
    for (const edge of own.sort((a, b) => this.#length(a) - this.#length(b))) {
      const row = this.row(edge, events.includes(edge.source));
      const key = [this.cluster(row.near)[0], this.cluster(row.far)[0], row.type, edge.decided && edge.source + edge.target].join();
      rows.get(key)?.edges.push(edge);
      if (!rows.has(key)) rows.set(key, row);
    }
    const shown = [...rows.values()].filter((row) => row.edges[0].decided || row.edges.some((edge) => this.contradicting.has(edge)) || !this.#follows(row, passes));
    /** @param {Row} row */
    const rank = (row) => FAMILIES.indexOf(row.edges[0].family);
    return { rows: shown.sort((a, b) => rank(a) - rank(b) || inTextOrder(a.near, b.near) || inTextOrder(a.far, b.far)), hidden: rows.size - shown.length };
  }

  /**
   * @param {Edge} edge
   * @param {boolean} forward
   * @returns {Row}
   */
  row(edge, forward) {
    const type = edge.type === NONE ? edge.suggested ?? NONE : edge.type;
    return forward ? { near: edge.source, far: edge.target, type, edges: [edge] } : { near: edge.target, far: edge.source, type: inverse(type), edges: [edge] };
  }

  /**
   * A link of the map, which may have been drawn before the last decision.
   * @param {{ source: string, edges: string[] }} link
   * @returns {Row}
   */
  rowOfLink({ source, edges: keys }) {
    const edges = keys.map((key) => this.edges.get(key) ?? unlinked(key));
    return { ...this.row(edges[0], this.cluster(source).includes(edges[0].source)), edges };
  }

  /** The first thing that a decision makes impossible, as the edges that cannot all hold. */
  #contradiction() {
    for (const edge of this.all.filter(({ decided }) => decided)) {
      const row = this.row(edge, !FORWARD.includes(inverse(edge.type)));
      const [near, far] = [this.cluster(row.near), this.cluster(row.far)];
      if (edge.type === NONE) {
        if (edge.family === "coreference" && near === far) return { problem: "Other mentions still join these; splitting parts them", rows: [row] };
      } else if (near === far) {
        if (edge.type !== "coreference") return { problem: "These are one event", rows: [row] };
        const inner = this.from.get(near)?.find(({ to }) => to === near);
        if (inner) return { problem: "One event has an edge to itself", rows: [row, this.row(inner.edge, true)] };
      } else {
        const clash = this.from.get(near)?.find(({ to, type }) => to === far && (EXCLUDED_BY[row.type]?.includes(type) || EXCLUDED_BY[type]?.includes(row.type)));
        if (clash) return { problem: "These cannot both hold", rows: [row, this.row(clash.edge, true)] };
        // A cause, a whole and an earlier event all start first.
        const back = FORWARD.includes(row.type) && this.#path(far, near, (type) => FORWARD.includes(type));
        if (back) return { problem: "This is a cycle in time", rows: [row, ...back.map((step) => this.row(step, FORWARD.includes(step.type)))] };
      }
    }
    return null;
  }

  /**
   * @param {Row} row
   * @param {(edge: Edge) => boolean} passes
   */
  #follows(row, passes) {
    const [near, far] = [this.cluster(row.near), this.cluster(row.far)];
    if (this.from.get(near)?.some(({ to, type, edge }) => to === far && passes(edge) && IMPLIED_BY[row.type]?.includes(type))) return true;
    const transitive = ["before", "after", "contains", "contained_by"].includes(row.type);
    return transitive && Boolean(this.#path(near, far, (type, edge, from, to) => type === row.type && passes(edge) && !(from === near && to === far)));
  }

  /**
   * The shortest way between two clusters.
   * @param {string[]} start
   * @param {string[]} goal
   * @param {(type: string, edge: Edge, from: string[], to: string[]) => boolean} usable
   */
  #path(start, goal, usable) {
    /** @type {Map<string[], Edge[]>} */
    const ways = new Map([[start, []]]);
    for (const [cluster, way] of ways) {
      for (const { to, type, edge } of this.from.get(cluster) ?? []) {
        if (ways.has(to) || !usable(type, edge, cluster, to)) continue;
        if (to === goal) return [...way, edge];
        ways.set(to, [...way, edge]);
      }
    }
    return null;
  }

  /** @param {Edge} edge */
  #length(edge) {
    return parseInt(edge.target) - parseInt(edge.source);
  }

  /** @param {string} key */
  #edge(key) {
    const edge = this.edges.get(key) ?? unlinked(key);
    this.edges.set(key, edge);
    return edge;
  }
}
