/** @import { Session } from "./session.js" */
/** @import { Labels, Row } from "./types.js" */
import { confidence, filters, listed, selectedRow } from "./graph-panel.js";
import { inverse, keyOf, NONE, placed, spanOf, TYPES } from "./labels.js";
import { pick } from "./picker.js";

/**
 * Gives a row's edges another type, read from its near end. NONE rejects them, and `null` withdraws the decision.
 * @param {Session} session
 * @param {(row: Row) => string | null} typeOf
 * @param {number} step how far to move on afterwards
 */
function decide(session, typeOf, step) {
  const row = selectedRow(session);
  if (!row) return;
  const [type, near] = [typeOf(row), session.graph.cluster(row.near)];
  const family = TYPES[type ?? ""]?.family ?? row.edges[0].family;
  session.change((labels) => {
    for (const edge of row.edges) {
      const forward = edge === row.edges[0] ? edge.source === row.near : near.includes(edge.source);
      const key = `${edge.source} ${edge.target} ${edge.family}`;
      // A relation of another family replaces this one, which is thereby rejected if the model had made it.
      if (type === null || !edge.suggested) delete labels.edges[key];
      else labels.edges[key] = NONE;
      if (type && type !== NONE) labels.edges[`${edge.source} ${edge.target} ${family}`] = forward ? type : inverse(type);
    }
  });
  const place = focusOn(session, row.near, row.far, family);
  if (place >= 0 && step) move(session, step);
}

/** @type {(session: Session, near: string, far: string, family: string) => number} */
export function focusOn(session, near, far, family) {
  const ends = session.mode === "map" ? [near, far].flatMap((end) => session.graph.cluster(end)) : [near, far];
  const place = listed(session).rows.findIndex((row) => ends.includes(row.near) && ends.includes(row.far) && row.edges[0].family === family);
  session.pair = [near, far, family];
  if (place >= 0) session.row = place;
  return place;
}

/**
 * @param {Session} session
 * @param {number} steps
 */
export function move(session, steps) {
  const { rows } = listed(session);
  const own = session.mode === "map" && session.event ? session.graph.cluster(session.event) : [];
  const first = rows.findIndex(({ near, far }) => own.includes(near) || own.includes(far));
  selectRow(session, first >= 0 ? first : Math.max(0, Math.min(session.row + steps, rows.length - 1)));
}

/**
 * @param {Session} session
 * @param {number} place
 */
export function selectRow(session, place) {
  const row = listed(session).rows[place];
  if (session.roams && row) {
    session.select(session.text.sentenceAt(parseInt(row.near)));
    Object.assign(session, { event: null, pair: [row.near, row.far, row.edges[0].family] });
  }
  session.row = place;
}

/**
 * @param {Session} session
 * @param {string} event
 */
export function selectEvent(session, event) {
  session.select(session.text.sentenceAt(parseInt(event)));
  Object.assign(session, { event, row: 0, pair: null });
}

/**
 * Events first, and then any other word. A number lists that sentence's, as in "54" or "54 vote".
 * @param {Session} session
 * @param {string} title
 * @param {number[]} sentences where to look until a number is typed
 * @param {(key: string) => boolean} allowed
 */
function pickWord(session, title, sentences, allowed) {
  const { text, graph } = session;
  return pick(title, (typed) => {
    const [, number, letters] = typed.match(/^(\d*)\s*(.*)$/) ?? [];
    const within = number ? session.content.filter((index) => index === Number(number) - 1) : sentences;
    const events = graph.events.filter((key) => within.includes(text.sentenceAt(parseInt(key))));
    const words = number || letters.length > 1 || within.length === 1 ? within.flatMap((index) => text.words(index)).map(keyOf) : [];
    const onTheMap = session.mode === "map" && !number ? session.mapped.events.map(([key]) => key).filter((key) => events.includes(key)) : [];
    return [...new Set([...onTheMap, ...events, ...words])].filter((key) => allowed(key) && text.quote(spanOf(key)).toLowerCase().startsWith(letters)).slice(0, 200).map((key) => (
      { words: text.quote(spanOf(key)), hint: `${text.sentenceAt(parseInt(key)) + 1}: ${text.around(spanOf(key), 30).join("")}`, value: key }
    ));
  });
}

/**
 * The selected event, or else one of the sentence's that the annotator picks.
 * @param {Session} session
 * @param {string} title
 * @param {boolean} anyWord
 */
async function ownEvent(session, title, anyWord = false) {
  return session.event ?? pickWord(session, title, session.mode === "map" ? session.content : [session.sentence], (key) => anyWord || session.graph.mentions.has(key));
}

/**
 * @param {Session} session
 * @param {{ type?: string, source?: string, target?: string }} given whatever need not be asked
 */
export async function link(session, given = {}) {
  const source = given.source ?? await ownEvent(session, "From which event?", true);
  if (!source) return;
  const from = session.text.quote(spanOf(source));
  const target = given.target ?? await pickWord(session, `From “${from}” to which? Type its letters, or its sentence's number first`, session.content, (key) => key !== source);
  if (!target) return;
  const types = Object.entries(TYPES).map(([value, { words }]) => ({ words, hint: "", value }));
  const type = given.type ?? await pick(`“${from}” … “${session.text.quote(spanOf(target))}”`, (typed) => types.filter(({ words }) => words.startsWith(typed)));
  if (!type) return;
  const [key, forward] = placed(source, target, TYPES[type].family, type);
  if (session.mode !== "map") session.mode = "edges";
  else session.event = type === "coreference" ? source : null;
  session.change((labels) => {
    for (const end of [source, target].filter((other) => !session.graph.mentions.has(other))) labels.events[end] = true;
    labels.edges[key] = forward;
  });
  focusOn(session, source, target, TYPES[type].family);
}

/**
 * @param {Session} session
 * @param {Promise<string | undefined>} chosen
 * @param {(labels: Labels, event: string) => void} edit
 */
async function withEvent(session, chosen, edit) {
  const event = await chosen;
  if (event) session.change((labels) => edit(labels, event));
}

/** @type {(session: Session, steps: number) => void} */
function stepEvent(session, steps) {
  if (session.mode === "map") {
    const { events } = session.mapped;
    const from = events.findIndex((mentions) => mentions.includes(session.event ?? ""));
    const next = events.at((from < 0 && steps < 0 ? -1 : from + steps) % events.length);
    if (next) selectEvent(session, next[0]);
    return;
  }
  const choices = [null, ...session.events];
  Object.assign(session, { mode: "edges", row: 0, event: choices.at((choices.indexOf(session.event) + steps) % choices.length) ?? null });
}

/** @type {(family: string) => () => void} */
const toggle = (family) => () => { if (!filters.hiddenFamilies.delete(family)) filters.hiddenFamilies.add(family); };

/** @type {Record<string, (session: Session) => unknown>} */
export const GRAPH_ACTIONS = {
  edges: (session) => { session.mode = session.mode === "edges" ? "sentences" : "edges"; },
  check: (session) => {
    Object.assign(session, { mode: "check", row: Math.max(0, session.graph.toCheck.findIndex((edge) => !edge.decided)) });
    move(session, 0);
  },
  story: (session) => {
    Object.assign(session, { mode: session.mode === "story" ? "sentences" : "story", event: null, row: 0 });
    move(session, 0);
  },
  map: (session) => Object.assign(session, { mode: session.mode === "map" ? "sentences" : "map", event: null, row: 0, pair: null }),
  allEdges: () => { filters.keyEdgesOnly = !filters.keyEdgesOnly; },
  back: (session) => Object.assign(session, { mode: "sentences", event: null }),
  nextEdge: (session) => move(session, 1),
  previousEdge: (session) => move(session, -1),
  nextEvent: (session) => stepEvent(session, 1),
  previousEvent: (session) => stepEvent(session, -1),
  accept: (session) => decide(session, (row) => row.type, 1),
  reject: (session) => decide(session, () => NONE, 1),
  clearEdge: (session) => decide(session, () => null, 0),
  reverse: (session) => {
    const type = selectedRow(session)?.type;
    if (type && inverse(type) !== type) decide(session, () => inverse(type), 0); // one without a direction would be accepted
  },
  retype: async (session) => {
    if (!selectedRow(session)) return;
    const types = Object.entries(TYPES).map(([value, { words }], index) => ({ words, hint: String(index + 1), value }));
    const type = await pick("To which type?", (typed) => types.filter(({ words, hint }) => words.startsWith(typed) || hint === typed));
    if (type) decide(session, () => type, 0);
  },
  ...Object.fromEntries(Object.keys(TYPES).map((type) => [`to_${type}`, (/** @type {Session} */ session) => decide(session, () => type, 0)])),
  link: (session) => link(session),
  merge: (session) => link(session, { type: "coreference" }),
  split: (session) => withEvent(session, ownEvent(session, "Which mention is another event?"), (labels, event) => {
    for (const edge of session.graph.all.filter(({ type, source, target }) => type === "coreference" && [source, target].includes(event))) {
      labels.edges[`${edge.source} ${edge.target} coreference`] = NONE;
    }
  }),
  addEvent: (session) => withEvent(session, pickWord(session, "Which word is an event?", [session.sentence], (key) => !session.graph.mentions.has(key)), (labels, event) => {
    labels.events[event] = true;
  }),
  removeEvent: (session) => withEvent(session, ownEvent(session, "Which is no event?"), (labels, event) => {
    if (session.work.prediction?.events.some((span) => keyOf(span) === event)) labels.events[event] = false;
    else delete labels.events[event];
    for (const key of Object.keys(labels.edges).filter((other) => other.split(" ").includes(event))) delete labels.edges[key];
  }),
  ...Object.fromEntries(["coreference", "causal", "subevent", "temporal"].map((family) => [family, toggle(family)])),
  surer: () => confidence.stepUp(),
  lessSure: () => confidence.stepDown(),
};
