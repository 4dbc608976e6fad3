/** @import { Work } from "./types.js" */
import { make } from "../dom.js";
import { TYPES } from "./labels.js";

/** @typedef {[keys: string[], action: string, does: string]} Binding a capital letter is one with Shift */

/** @type {Binding[]} */
const ANYWHERE = [
  [["Enter"], "submit", "submit, after a summary"],
  [["S"], "skip", "skip the article"],
  [["z"], "undo", "undo"],
  [["Z"], "redo", "redo"],
  [["e"], "edges", "edit this sentence's events and edges, or stop"],
  [["o"], "map", "the story as a map"],
  [["O"], "story", "the story as a list: its key edges and timeline"],
  [["."], "allEdges", "all of a sentence's edges, or only the key ones"],
  [["r"], "check", "review the edges most worth checking"],
  [["w"], "why", "why this sentence's score?"],
  [["W"], "whyLeaning", "why this leaning?"],
  [["c"], "comment", "comment or flag"],
  [["g"], "guidelines", "the guidelines"],
  [["?"], "shortcuts", "these keys"],
];
/** @type {Binding[]} */
const SENTENCES = [
  [["j", "ArrowDown"], "next", "next sentence"],
  [["k", "ArrowUp"], "previous", "previous sentence"],
  [["d"], "doubtful", "next doubtful one, or else unlabelled one"],
  [["f"], "flagged", "next one suggested as biased"],
  [["b"], "biased", "biased"],
  [["n"], "neutral", "not biased"],
  [[" "], "confirm", "as suggested; without a suggestion, not biased"],
  [["u"], "unsure", "unsure"],
  [["x"], "furniture", "not content"],
  [["Backspace"], "clear", "take the label back"],
  [["q"], "voice", "quoted voice or the outlet's own"],
  [["s"], "details", "mark the biased words"],
  [["l"], "leaning", "the article's leaning: each label in turn"],
];
/** @type {Binding[]} */
const QUESTIONS = [
  [["1–0"], "", "answer the outlined question; ⇧ gives ten more"],
  [["ArrowRight"], "nextQuestion", "next question"],
  [["ArrowLeft"], "previousQuestion", "previous question"],
  [["/"], "findOption", "find an option by its name"],
  [[" "], "confirm", "go on, with your answer or the suggested one"],
  [["Backspace"], "clear", "take the answer back"],
];
/** @type {Binding[]} */
const EDGES = [
  [["j", "ArrowDown"], "nextEdge", "next edge"],
  [["k", "ArrowUp"], "previousEdge", "previous edge"],
  [["ArrowRight"], "nextEvent", "only the next event's edges; on the map, the next event"],
  [["ArrowLeft"], "previousEvent", "only the previous event's"],
  [["J"], "next", "next sentence"],
  [["K"], "previous", "previous sentence"],
  [["a"], "accept", "accept"],
  [["x"], "reject", "reject"],
  [["v"], "reverse", "reverse"],
  [["t"], "retype", "retype, from a list; or press its digit at once"],
  ...Object.keys(TYPES).map((type, index) => /** @type {Binding} */ ([[String(index + 1)], `to_${type}`, ""])),
  [["Backspace"], "clearEdge", "take the decision back"],
  [["l"], "link", "link two events"],
  [["m"], "merge", "merge two mentions into one event"],
  [["p"], "split", "split a mention from its event"],
  [["n"], "expand", "on the map, add all that is linked to the event"],
  [["+", "="], "addEvent", "add an event"],
  [["-"], "removeEvent", "remove an event"],
  [["I"], "coreference", "show or hide: same event"],
  [["C"], "causal", "causes"],
  [["P"], "subevent", "parts"],
  [["T"], "temporal", "time"],
  [["]"], "surer", "only surer edges"],
  [["["], "lessSure", "less sure ones too"],
  [["Escape"], "back", "back to the sentences"],
];
const NAMES = /** @type {Record<string, string>} */ ({ " ": "Space", ArrowDown: "↓", ArrowUp: "↑", ArrowLeft: "←", ArrowRight: "→", Escape: "Esc", Backspace: "⌫" });

/**
 * @param {KeyboardEvent} event
 * @param {boolean} editingEdges
 */
export function actionFor(event, editingEdges) {
  const key = /^[a-z]$/i.test(event.key) ? event.key[event.shiftKey ? "toUpperCase" : "toLowerCase"]() : event.key; // whatever Caps Lock says
  if (event.altKey || ((event.ctrlKey || event.metaKey) && !["z", "Z", "Enter"].includes(key))) return undefined;
  return [...(editingEdges ? EDGES : [...SENTENCES, ...QUESTIONS]), ...ANYWHERE].find(([keys]) => keys.includes(key))?.[1];
}

/**
 * An option's key, as `choicesOf` names it.
 * @param {KeyboardEvent} event
 */
export function digitOf(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return undefined;
  if (/^\d$/.test(event.key)) return event.key;
  return event.shiftKey && /^Digit\d$/.test(event.code) ? `⇧${event.code.at(-1)}` : undefined;
}

/** @param {Work} work */
export function sheet(work) {
  /** @param {string} key */
  const name = (key) => NAMES[key] ?? (/^[A-Z]$/.test(key) ? `⇧${key}` : key.length === 1 ? key.toUpperCase() : key);
  const sections = {
    Sentences: SENTENCES.filter(([, action]) => (action === "leaning" ? work.leaning_labels.length : work.ask_bias || ["next", "previous", "doubtful", "furniture"].includes(action))),
    Questions: work.variables.length ? QUESTIONS : [],
    Anywhere: ANYWHERE,
    Edges: work.graph_review ? EDGES : [],
  };
  return Object.entries(sections).filter(([, bindings]) => bindings.length).map(([title, bindings]) => make("section", {},
    make("h3", {}, title),
    ...bindings.filter(([, , does]) => does).map(([keys, , does]) => make("p", {}, make("span", {}, ...keys.map((key) => make("kbd", {}, name(key)))), does))));
}
