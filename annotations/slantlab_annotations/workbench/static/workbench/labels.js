/** @import { Answer, Decisions, Labels, Span, Work } from "./types.js" */
import { asNamedNow } from "./variables.js";

/** @type {Record<string, { family: string, inverse: string, words: string }>} */
export const TYPES = {
  coreference: { family: "coreference", inverse: "coreference", words: "same event as" },
  causes: { family: "causal", inverse: "caused_by", words: "causes" },
  caused_by: { family: "causal", inverse: "causes", words: "caused by" },
  contains: { family: "subevent", inverse: "contained_by", words: "contains" },
  contained_by: { family: "subevent", inverse: "contains", words: "part of" },
  before: { family: "temporal", inverse: "after", words: "before" },
  after: { family: "temporal", inverse: "before", words: "after" },
  overlap: { family: "temporal", inverse: "overlap", words: "overlaps" },
};
export const NONE = "none";

/** @param {string} type */
export const inverse = (type) => TYPES[type]?.inverse ?? type;

/** @param {Span} span */
export const keyOf = (span) => `${span.start}-${span.end}`;

/** @param {string} key */
export function spanOf(key) {
  const [start, end] = key.split("-").map(Number);
  return { start, end };
}

/**
 * @param {string} one
 * @param {string} other
 */
export const inTextOrder = (one, other) => parseInt(one) - parseInt(other) || spanOf(one).end - spanOf(other).end;

/**
 * An edge's key and type, read from its earlier event.
 * @param {string} source
 * @param {string} target
 * @param {string} family
 * @param {string} type
 */
export function placed(source, target, family, type) {
  return inTextOrder(source, target) < 0 ? [`${source} ${target} ${family}`, type] : [`${target} ${source} ${family}`, inverse(type)];
}

/**
 * @param {Work} work
 * @param {Decisions | null} draft
 * @returns {Labels}
 */
export function labelsFrom(work, draft) {
  const events = draft?.events.map(keyOf) ?? [];
  /** @type {(Answer | null)[]} */
  const answers = work.sentences.map((_, index) => ((draft?.bias[index] ?? null) === null ? null : draft?.bias[index] ? "biased" : "neutral"));
  for (const index of draft?.unsure ?? []) answers[index] = "unsure";
  for (const index of draft?.not_content ?? []) answers[index] = "furniture";
  return {
    answers,
    quoted: work.sentences.map((_, index) => draft?.quoted[index] ?? null),
    spans: draft?.biased_spans ?? [],
    events: Object.fromEntries([...events.map((key) => [key, true]), ...(draft?.rejected_events ?? []).map((span) => [keyOf(span), false])]),
    edges: Object.fromEntries((draft?.relations ?? []).map((edge) => placed(events[edge.source], events[edge.target], edge.family, edge.type))),
    leaning: draft?.leaning ?? null,
    given: asNamedNow(draft?.answers ?? {}, work.variables),
  };
}

/**
 * Only what was decided is a label.
 * @param {Labels} labels
 * @returns {Decisions}
 */
export function decisionsFrom(labels) {
  const edges = Object.entries(labels.edges).map(([key, type]) => [...key.split(" "), type]).filter((edge) => edge.slice(0, 2).every((end) => labels.events[end] !== false));
  /** @param {boolean} accepted */
  const marked = (accepted) => Object.keys(labels.events).filter((key) => labels.events[key] === accepted);
  /** @param {Answer} wanted */
  const where = (wanted) => labels.answers.flatMap((answer, index) => (answer === wanted ? [index] : []));
  const events = [...new Set([...marked(true), ...edges.flatMap((edge) => edge.slice(0, 2))])].sort(inTextOrder);
  return {
    bias: labels.answers.map((answer) => (answer === "biased" || answer === "neutral" ? answer === "biased" : null)),
    unsure: where("unsure"),
    not_content: where("furniture"),
    quoted: labels.quoted.some((mark) => mark !== null) ? labels.quoted : [],
    biased_spans: labels.spans,
    events: events.map(spanOf),
    rejected_events: marked(false).sort(inTextOrder).map(spanOf),
    relations: edges.sort().map(([source, target, family, type]) => ({ source: events.indexOf(source), target: events.indexOf(target), family, type })),
    leaning: labels.leaning,
    answers: labels.given,
  };
}
