import { find, make } from "../dom.js";
import { request } from "../request.js";

/**
 * @typedef {{ lead: string, before: string, word: string, after: string, sentence: number }} Passage
 * @typedef {{ id: number, title: string, type: string, source: Passage, target: Passage, round: string | null, answer?: string }} Check
 */

const POLL_MS = 700;
const KEYS = /** @type {Record<string, string>} */ ({ y: "yes", n: "no", v: "reversed", u: "unsure" });
/** @type {Record<string, { ask: (source: Node, target: Node) => (Node | string)[], meaning: string }>} */
const WORDINGS = {
  causes: {
    ask: (source, target) => ["Did ", source, " cause ", target, "?"],
    meaning: "Yes if, as the article tells it, the first brought about the second, made it possible or was the reason for it. Coming earlier is not enough.",
  },
  contains: {
    ask: (source, target) => ["Is ", target, " a part of ", source, "?"],
    meaning: "Yes if it is one of the things that the larger event consists of, as a speech is of a rally. Happening at the same time is not enough.",
  },
  coreference: {
    ask: (source, target) => ["Are ", source, " and ", target, " the same event?"],
    meaning: "Yes if both words stand for the very same happening. Two of the same kind, such as two votes, are not.",
  },
};
const { api = "" } = find("#checks", HTMLElement).dataset;
const [status, back] = [find("#status", HTMLElement), find("#back", HTMLButtonElement)];

/** @type {Check[]} */
const answered = [];
/** @type {Check | null} */
let check = null;
let busy = false; // a key must not answer a question that is not on the page yet

/** @param {string} words */
function say(words) {
  [status.textContent, status.hidden] = [words, !words];
}

/** @type {(passage: Passage, className: string) => HTMLElement} */
const marked = ({ word }, className) => make("mark", { className }, word);

/**
 * In text order. Two events of one sentence are shown in one.
 * @param {Check} shown
 */
function passagesOf({ source, target }) {
  const [first, second] = [{ ...source, mark: marked(source, "source") }, { ...target, mark: marked(target, "target") }]
    .sort((a, b) => a.sentence - b.sentence || a.before.length - b.before.length);
  /** @type {(lead: string, ...rest: (Node | string)[]) => HTMLElement} */
  const paragraph = (lead, ...rest) => make("p", { dir: "auto" }, make("span", { className: "muted" }, lead), " ", ...rest);
  if (first.sentence === second.sentence) {
    return [paragraph(first.lead, first.before, first.mark, second.before.slice(first.before.length + first.word.length), second.mark, second.after)];
  }
  const gap = second.sentence - first.sentence;
  return [paragraph(first.lead, first.before, first.mark, first.after), paragraph(gap > 1 ? `${gap > 2 ? "[…] " : ""}${second.lead}` : "", second.before, second.mark, second.after)];
}

/** @param {Check | null} shown */
function show(shown) {
  check = shown;
  find("#check", HTMLElement).hidden = !shown;
  back.disabled = !answered.length;
  if (!shown) return;
  const { ask, meaning } = WORDINGS[shown.type];
  find("#question", HTMLElement).replaceChildren(...ask(marked(shown.source, "source"), marked(shown.target, "target")));
  find("#meaning", HTMLElement).textContent = meaning;
  find("#from", HTMLElement).textContent = [shown.title, shown.round && `Round: ${shown.round}`].filter(Boolean).join(" · ");
  find("#passages", HTMLElement).replaceChildren(...passagesOf(shown));
  find("[value=reversed]", HTMLButtonElement).disabled = shown.type === "coreference";
  for (const button of find("#answers", HTMLElement).querySelectorAll("button")) button.ariaPressed = String(button.value === shown.answer);
}

async function fetchNext() {
  const { ok, data } = await request("POST", `${api}next/`);
  show(ok ? data.check : null);
  if (!ok) return say(`${data.detail} Reload the page to go on.`);
  find("#count", HTMLElement).textContent = `${data.answered} answered`;
  say(data.check ? "" : data.choosing ? "The model is choosing questions…" : "No edge check is left for you.");
  if (data.choosing) setTimeout(() => check || busy || fetchNext(), POLL_MS);
}

/** @param {string} answer */
async function give(answer) {
  if (busy || !check || find(`[value=${answer}]`, HTMLButtonElement).disabled) return;
  busy = true;
  const { ok, data } = await request("PUT", `${api}${check.id}/answer/`, { answer });
  if (ok) {
    answered.push({ ...check, answer });
    await fetchNext();
  } else say(`Your answer was not saved. ${data.detail}`);
  busy = false;
}

function goBack() {
  if (busy || !answered.length) return;
  say("");
  show(answered.pop() ?? null);
}

addEventListener("keydown", ({ key, repeat, ctrlKey, metaKey, altKey }) => {
  if (repeat || ctrlKey || metaKey || altKey) return;
  if (key.toLowerCase() === "z") goBack();
  else if (KEYS[key.toLowerCase()]) give(KEYS[key.toLowerCase()]);
});
find("#answers", HTMLElement).addEventListener("click", ({ target }) => {
  const button = target instanceof Element && target.closest("button");
  if (button) give(button.value);
});
back.addEventListener("click", goBack);
fetchNext();
