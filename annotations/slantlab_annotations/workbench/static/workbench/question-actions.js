/** @import { ArticleView } from "./article-view.js" */
/** @import { Session } from "./session.js" */
/** @import { Span, Variable } from "./types.js" */
import { pick } from "./picker.js";
import { NONE_OF_THESE, choicesOf } from "./variables.js";

/**
 * @param {Session} session
 * @param {Variable} variable
 * @param {string} option or the note on marked words
 */
export function choose(session, variable, option) {
  if (variable.unit !== "span" || option === NONE_OF_THESE) return session.questions.choose(variable, option);
  const { questions } = session;
  if (questions.words) return questions.mark(variable, { ...questions.words, value: option });
  return pickWords(session, session.sentence).then((words) => words && questions.mark(variable, { ...words, value: option }));
}

/**
 * Keeps the words that were dragged over, for the option that is chosen next.
 * @param {Session} session
 * @param {ArticleView} article
 */
export function takeDragged(session, { dragged }) {
  if (!dragged || !session.content.includes(dragged.sentence)) return;
  const { questions, questions: { active } } = session;
  session.select(dragged.sentence);
  const marking = questions.shown.filter(({ unit }) => unit === "span");
  [questions.words, session.justBiased] = [dragged.words, null];
  if (!marking.length) return; // the browser keeps its selection too, for copying
  questions.active = active && marking.includes(active) ? active : marking[0];
  getSelection()?.removeAllRanges();
}

/**
 * Marking without a mouse.
 * @param {Session} session
 * @param {number} sentence
 * @returns {Promise<Span | undefined>}
 */
export async function pickWords({ text }, sentence) {
  /** @param {Span[]} words */
  const offer = (words) => (/** @type {string} */ typed) => words
    .filter((word) => text.quote(word).toLowerCase().startsWith(typed))
    .map((word) => ({ words: text.quote(word), hint: text.around(word, 30).join(""), value: word }));
  const first = await pick("The first word to mark", offer(text.words(sentence)));
  const last = first && await pick("The last word to mark", offer(text.words(sentence).filter(({ start }) => start >= first.start)));
  return first && last && { start: first.start, end: last.end };
}

/**
 * @param {Session} session
 * @param {string} key as `choicesOf` names it
 */
export function chooseByKey(session, key) {
  const { active } = session.questions;
  const choice = active && choicesOf(active).find((own) => own.key === key);
  return active && choice ? choose(session, active, choice.name) : undefined;
}

/** @type {Record<string, (session: Session) => unknown>} */
export const QUESTION_ACTIONS = {
  nextQuestion: (session) => session.questions.move(1),
  previousQuestion: (session) => session.questions.move(-1),
  findOption: async (session) => {
    const { active } = session.questions;
    if (!active?.options?.length) return;
    const option = await pick(active.question, (typed) => choicesOf(active)
      .filter(({ name }) => name.toLowerCase().includes(typed))
      .map(({ name, definition }) => ({ words: name, hint: definition ?? "", value: name })));
    if (option) await choose(session, active, option);
  },
};
