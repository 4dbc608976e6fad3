/** @import { Edge, Graph, RelationTypes, Span, Work } from "./types.js" */

/** @param {Span} span */
const keyOf = (span) => `${span.start}-${span.end}`;

/** An article, what the model suggests for it, and what the annotator has decided so far. */
export class Draft {
  /**
   * @param {Work} work
   * @param {RelationTypes} types
   */
  constructor(work, types) {
    const { prediction, annotation } = work;
    this.work = work;
    this.types = types;
    // Offsets count code points, while JavaScript's strings count UTF-16 units.
    this.letters = Array.from(work.text);
    const untouched = new Set(annotation?.untouched);
    this.bias = work.sentences.map((_, index) => (untouched.has(index) ? null : annotation?.bias[index] ?? null));
    this.leaning = annotation?.leaning ?? null;

    const spans = [...(prediction?.events ?? []), ...(annotation?.events ?? [])];
    const distinct = new Map(spans.map((span) => [keyOf(span), span]));
    for (const span of annotation?.rejected_events ?? []) distinct.delete(keyOf(span));
    this.events = [...distinct.values()].sort((a, b) => a.start - b.start || a.end - b.end);
    this.indexOf = new Map(this.events.map((span, index) => [keyOf(span), index]));
    this.sentenceOf = this.events.map(({ start }) => Math.max(0, work.sentences.findLastIndex((s) => s.start <= start)));

    /** @type {Map<string, Edge>} */
    this.edges = new Map();
    for (const [source, target, { family, type, score }] of this.#relations(prediction)) {
      Object.assign(this.#edge(source, target, family), { suggested: type, score });
    }
    for (const [source, target, { family, type }] of this.#relations(annotation)) {
      this.decide(source, target, family, type);
    }
    this.saved = JSON.stringify(this.labels());
  }

  /** @param {Span} span */
  quote(span) {
    return this.letters.slice(span.start, span.end).join("").replace(/█+/g, "████"); // its length would name the outlet
  }

  /** @param {number} sentence */
  suggestion(sentence) {
    const { prediction } = this.work;
    return prediction && prediction.bias[sentence] > prediction.threshold;
  }

  /** @param {string} type */
  inverse(type) {
    return this.types[type]?.inverse ?? type;
  }

  /**
   * @param {number} source
   * @param {number} target
   * @param {string} family
   * @param {string | undefined} type "none" rejects the edge, and `undefined` withdraws the decision
   */
  decide(source, target, family, type) {
    if (source < target) this.#edge(source, target, family).decided = type;
    else this.#edge(target, source, family).decided = type && this.inverse(type);
  }

  get changed() {
    return JSON.stringify(this.labels()) !== this.saved;
  }

  /** Only what was decided is a label. */
  labels() {
    const decided = [...this.edges.values()].filter((edge) => edge.decided);
    const alone = this.#eventsWithoutEdges();
    const used = [...new Set([...decided.flatMap((edge) => [edge.source, edge.target]), ...alone])].sort((a, b) => a - b);
    return {
      bias: this.bias,
      leaning: this.leaning,
      events: used.map((index) => this.events[index]),
      rejected_events: this.work.annotation?.rejected_events ?? [],
      relations: decided.map(({ source, target, family, decided: type }) => (
        { source: used.indexOf(source), target: used.indexOf(target), family, type }
      )),
    };
  }

  /** Events that were labelled through the API, which a revision made here must keep. */
  #eventsWithoutEdges() {
    const { events = [], relations = [] } = this.work.annotation ?? {};
    const joined = new Set(relations.flatMap((relation) => [relation.source, relation.target]));
    return events.flatMap((span, index) => (joined.has(index) ? [] : this.indexOf.get(keyOf(span)) ?? []));
  }

  /** @param {Graph | null} graph */
  *#relations(graph) {
    if (!graph) return;
    const own = graph.events.map((span) => this.indexOf.get(keyOf(span)));
    for (const relation of graph.relations) {
      const [source, target] = [own[relation.source], own[relation.target]];
      if (source !== undefined && target !== undefined) yield /** @type {const} */ ([source, target, relation]);
    }
  }

  /**
   * @param {number} source
   * @param {number} target
   * @param {string} family
   */
  #edge(source, target, family) {
    const key = `${source} ${target} ${family}`;
    const edge = this.edges.get(key) ?? { source, target, family };
    this.edges.set(key, edge);
    return edge;
  }
}
