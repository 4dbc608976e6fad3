/** @import { Session } from "./session.js" */
/** @import { Answer, Span } from "./types.js" */
import { asked, find, make } from "../dom.js";
import { showWhy } from "../explanations/why.js";
import { request } from "../request.js";
import { pickWords } from "./question-actions.js";
import { leaningScores } from "./sentence-panel.js";

/**
 * @param {Session} session
 * @param {Answer | null} answer
 */
function label(session, answer) {
  const { sentence, text } = session;
  const isAboutContent = (answer ?? session.labels.answers[sentence]) === "furniture";
  if (!(isAboutContent ? session.asksAboutContent : session.work.ask_bias)) return;
  session.change((labels) => {
    labels.answers[sentence] = answer;
    if (answer !== "biased") labels.spans = labels.spans.filter((span) => text.sentenceAt(span.start) !== sentence);
  });
  if (answer) session.questions.advance(null);
  session.justBiased = answer === "biased" ? sentence : null;
}

/**
 * The next of these sentences, going round.
 * @param {Session} session
 * @param {number[]} sentences
 */
function jump(session, sentences) {
  session.select(sentences.find((index) => index > session.sentence) ?? sentences[0]);
}

/**
 * Marks the words that were dragged over, or else asks which.
 * @param {Session} session
 */
async function markWords(session) {
  const { work, questions, detailed: sentence } = session;
  if (!work.ask_bias || !session.text.words(sentence).length) return;
  const dragged = questions.words;
  const span = await (work.ask_details ? described(session, sentence, dragged) : dragged ?? pickWords(session, sentence));
  if (!span) return;
  questions.words = null;
  getSelection()?.removeAllRanges();
  session.change(({ answers, spans }) => {
    answers[sentence] = "biased";
    spans.push(span);
  });
}

/**
 * Asks for a span with its type, target and polarity.
 * @param {Session} session
 * @param {number} sentence
 * @param {Span | null} dragged
 */
async function described(session, sentence, dragged) {
  const { text } = session;
  const [dialog, words] = [find("#details", HTMLDialogElement), text.words(sentence)];
  const [first, last, type, polarity] = ["first", "last", "type", "polarity"].map((name) => find(`[name=${name}]`, HTMLSelectElement, dialog));
  const target = find("[name=target]", HTMLInputElement, dialog);
  find("form", HTMLFormElement, dialog).reset(); // the last span's target is not this one's
  for (const select of [first, last]) select.replaceChildren(...words.map((word) => new Option(text.quote(word))));
  first.selectedIndex = dragged ? words.findIndex(({ start }) => start === dragged.start) : 0;
  last.selectedIndex = dragged ? words.findIndex(({ end }) => end === dragged.end) : words.length - 1;
  find("#targets", HTMLElement).replaceChildren(...[...new Set(session.labels.spans.map((span) => span.target))].map((name) => new Option(name)));
  const chosen = () => ({ start: words[Math.min(first.selectedIndex, last.selectedIndex)].start, end: words[Math.max(first.selectedIndex, last.selectedIndex)].end });
  dialog.oninput = () => {
    const [before, within, after] = text.around(chosen(), Infinity);
    find("#span-preview", HTMLElement).replaceChildren(before, make("span", { className: "sentence biased" }, within), after);
  };
  dialog.onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.target instanceof HTMLSelectElement)) return;
    event.preventDefault();
    find("[value=add]", HTMLButtonElement, dialog).click();
  };
  dialog.dispatchEvent(new Event("input"));
  return (await asked(dialog)) ? { ...chosen(), type: type.value, polarity: polarity.value, target: target.value.trim() } : undefined;
}

/** @param {Session} session */
async function comment(session) {
  const [dialog, earlier] = [find("#commenting", HTMLDialogElement), find("#threads", HTMLElement)];
  const [text, flag] = ["text", "flag"].map((name) => find(`[name=${name}]`, HTMLInputElement, dialog));
  earlier.replaceChildren();
  request("GET", `${session.url}../../threads/?assignment=${session.work.id}`).then(({ ok, data }) => {
    /** @type {{ author: string, text: string }[]} */
    const messages = ok ? data.results.reverse().flatMap((/** @type {{ messages: [] }} */ thread) => thread.messages) : [];
    session.work.unread -= ok ? data.results.filter((/** @type {{ unread: boolean }} */ thread) => thread.unread).length : 0;
    earlier.prepend(...messages.map((message) => make("p", {}, make("strong", {}, message.author), ` ${message.text}`)));
  });
  // What was typed stays in the box until the server has it.
  while (await asked(dialog) && (text.value.trim() || flag.checked)) {
    const { ok, data } = await request("POST", `${session.url}comments/`, { text: text.value, flag: flag.checked, sentence: session.sentence });
    if (ok) return find("form", HTMLFormElement, dialog).reset();
    earlier.append(make("p", { className: "notice error", role: "alert" }, `It was not sent. ${data.detail}`));
  }
}

/** @type {Record<string, (session: Session) => unknown>} */
export const SENTENCE_ACTIONS = {
  next: (session) => session.move(1),
  previous: (session) => session.move(-1),
  doubtful: (session) => {
    const open = session.work.doubtful.filter((index) => session.undecided.includes(index));
    jump(session, open.length ? open : session.unfinished);
  },
  flagged: (session) => jump(session, session.undecided.filter((index) => session.suggestion(index) === "biased")),
  biased: (session) => label(session, "biased"),
  neutral: (session) => label(session, "neutral"),
  unsure: (session) => label(session, "unsure"),
  furniture: (session) => label(session, "furniture"),
  confirm: (session) => {
    if (session.questions.hasTheKeys) session.questions.confirm();
    else label(session, session.labels.answers[session.sentence] ?? session.suggestion(session.sentence) ?? "neutral");
  },
  clear: (session) => {
    const { questions, questions: { active } } = session;
    if (active && questions.hasTheKeys && questions.value(active) !== null) questions.answer(active, null);
    else label(session, null);
  },
  voice: (session) => session.asksOfSentences && session.change((labels) => {
    const quoted = !session.isQuoted(session.detailed);
    labels.quoted[session.detailed] = quoted === session.work.quoted[session.detailed] ? null : quoted;
  }),
  leaning: (session) => session.work.leaning_labels.length && session.change((labels) => {
    const suggested = leaningScores(session).map(([name]) => name);
    const order = suggested.length ? suggested : session.work.leaning_labels;
    labels.leaning = order[order.indexOf(labels.leaning ?? "") + 1] ?? null;
  }),
  details: markWords,
  unmark: (session) => session.change((labels) => {
    labels.spans = labels.spans.filter((span) => session.text.sentenceAt(span.start) !== session.detailed);
  }),
  comment,
  why: (session) => session.work.ask_bias && session.isExplainable && showWhy(`${session.url}explanation/`, { sentence: session.sentence, corrections: session.corrections }),
  whyLeaning: (session) => session.isExplainable && showWhy(`${session.url}explanation/`),
  undo: (session) => session.travel(0),
  redo: (session) => session.travel(1),
  guidelines: () => find("#guidelines", HTMLDialogElement).showModal(),
  shortcuts: () => find("#shortcuts", HTMLDialogElement).showModal(),
};
