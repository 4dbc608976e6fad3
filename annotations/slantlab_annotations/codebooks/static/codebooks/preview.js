/** @import { Codebook } from "./draft.js" */
/** @import { Answer, Work } from "../workbench/types.js" */
import { find, make } from "../dom.js";
import { ArticleView } from "../workbench/article-view.js";
import { actionFor, digitOf } from "../workbench/keys.js";
import { QUESTION_ACTIONS, chooseByKey, takeDragged } from "../workbench/question-actions.js";
import { QuestionPanel } from "../workbench/question-panel.js";
import { Session } from "../workbench/session.js";

const SENTENCES = ["The council voted on Monday to raise ferry fares by a tenth.", "“Islanders are being squeezed yet again,” a union official said.", "The mayor blamed the price of fuel."];
const NOWHERE = /** @type {any} */ ({ change() {} }); // in place of the workbench's saver
const preview = find("#preview", HTMLElement);

/** @type {Session} */
let session;
/** @type {ArticleView} */
let article;
/** @type {QuestionPanel} */
let panel;

/**
 * Opens the workbench's own parts on a made-up article.
 * @param {Codebook} codebook
 */
export function showPreview({ built_in: asks, leaning_labels: leanings, variables }) {
  const text = SENTENCES.join(" ");
  const work = /** @type {Work} */ (/** @type {unknown} */ ({
    title: "Ferry fares to rise",
    text,
    language: "en",
    direction: "ltr",
    sentences: SENTENCES.map((words) => ({ start: text.indexOf(words), end: text.indexOf(words) + words.length })),
    variables: variables.map((variable, place) => ({ ...variable, name: variable.name || `${place}`, question: variable.question || "…" })),
    ask_bias: asks.bias,
    leaning_labels: asks.leaning ? leanings : [],
    ...{ not_content: [], quoted: [], owed: [], doubtful: [], edges_to_check: [], accepted_for: [], suggested_answers: {} },
    ...{ prediction: null, draft: null, feedback: null, submitted_revision: null },
  }));
  session = new Session(work, "", NOWHERE);
  article = new ArticleView(session);
  panel = new QuestionPanel(session, act);
  find("#about-the-sentence", HTMLElement).hidden = !session.asksOfSentences;
  find("#answers", HTMLElement).hidden = !asks.bias;
  find("#leanings", HTMLElement).hidden = !asks.leaning;
  find("#leanings", HTMLElement).replaceChildren("Leans", ...work.leaning_labels.map((value) => make("button", { value, onclick: () => act(() => session.change((labels) => { labels.leaning = value; })) }, value)));
  paint(false);
}

/** @param {boolean} follow */
function paint(follow) {
  panel.paint(follow);
  article.paint([]);
  find("#position", HTMLElement).textContent = `Sentence ${session.sentence + 1} of ${SENTENCES.length}`;
  for (const button of find("#answers", HTMLElement).querySelectorAll("button")) button.ariaPressed = String(button.dataset.do === session.labels.answers[session.sentence]);
  for (const button of find("#leanings", HTMLElement).querySelectorAll("button")) button.ariaPressed = String(button.value === session.labels.leaning);
}

/** @param {(session: Session) => unknown} action */
async function act(action) {
  await action(session);
  paint(true);
  if (!(document.activeElement instanceof HTMLTextAreaElement)) preview.focus({ preventScroll: true });
}

/** @param {Answer} answer */
const label = (answer) => () => {
  if (!session.work.ask_bias) return;
  session.change(({ answers }) => { answers[session.sentence] = answer; });
  session.questions.advance(null);
};

/** @type {Record<string, (session: Session) => unknown>} */
const ACTIONS = {
  ...QUESTION_ACTIONS,
  biased: label("biased"),
  neutral: label("neutral"),
  confirm: () => (session.questions.hasTheKeys ? session.questions.confirm() : label("neutral")()),
  next: () => session.move(1),
  previous: () => session.move(-1),
  undo: () => session.travel(0),
};

preview.addEventListener("keydown", (event) => {
  const [action, digit] = [ACTIONS[actionFor(event, false) ?? ""], digitOf(event)];
  if (!(action || digit) || event.target instanceof HTMLTextAreaElement || (event.key === " " && event.target !== preview)) return;
  event.preventDefault();
  act(action ?? (() => chooseByKey(session, digit ?? "")));
});

preview.addEventListener("click", ({ target }) => {
  const clicked = target instanceof Element ? target.closest("[data-do], [data-sentence]") : null;
  const [name, sentence] = ["data-do", "data-sentence"].map((attribute) => clicked?.getAttribute(attribute));
  if (name) act(ACTIONS[name]);
  else if (sentence) act(() => session.select(Number(sentence)));
});

find("#text", HTMLElement).addEventListener("pointerup", () => article.dragged && act(() => takeDragged(session, article)));
