/** @import { Work } from "./types.js" */
import { find } from "../dom.js";
import { answerTo } from "../explanations/why.js";
import { request } from "../request.js";
import { ArticleView } from "./article-view.js";
import { skip, submit } from "./finishing.js";
import { GRAPH_ACTIONS, focusOn, link, selectEvent, selectRow } from "./graph-actions.js";
import { confidence, paintGraph } from "./graph-panel.js";
import { actionFor, digitOf, sheet } from "./keys.js";
import { MapPanel } from "./map-panel.js";
import { QUESTION_ACTIONS, chooseByKey, takeDragged } from "./question-actions.js";
import { QuestionPanel } from "./question-panel.js";
import { Saver } from "./saving.js";
import { SENTENCE_ACTIONS } from "./sentence-actions.js";
import { paintSaving, paintSentence } from "./sentence-panel.js";
import { Session } from "./session.js";

const RESCORE_AFTER_MS = 600;
const LABELLING = ["biased", "neutral", "unsure", "furniture", "voice"];
const { api = "", pages = "", home = "", store = "", guidelines = "" } = find("#bench", HTMLElement).dataset;

/** @type {Session} */
let session;
/** @type {ArticleView} */
let article;
/** @type {QuestionPanel} */
let panel;
/** @type {object | null} the graph whose scores have been asked for */
let rescoring = null;
let justDragged = false; // the click that ends a drag must not select anything else
let busy = false; // while an article is submitted and the next one fetched, no key may change it

const map = new MapPanel({
  selectEvent: (event) => act(() => selectEvent(session, event)),
  selectLink: (place) => act(() => selectRow(session, place)),
  link: (source, target) => act(() => link(session, { source, target })),
  drawn: () => {
    if (session.mode === "map" && session.pair) focusOn(session, ...session.pair);
    paint();
  },
});

/** @param {Work} work */
function open(work) {
  const url = `${api}assignments/${work.id}/`;
  session = new Session(work, url, new Saver(url, `${store} ${work.id}`, work, paintProgress));
  article = new ArticleView(session);
  panel = new QuestionPanel(session, (action, isOfTheSentence) => act(isOfTheSentence ? inSight(action) : action));
  find("#keys", HTMLElement).replaceChildren(...sheet(work));
  for (const scrolling of document.querySelectorAll("aside, #asking")) scrolling.scrollTo(0, 0);
  history.replaceState(null, "", `${pages}${work.id}/`);
  for (const form of document.querySelectorAll("dialog form")) if (form instanceof HTMLFormElement) form.reset();
  scrollTo(0, 0);
  paint();
  if (session.asksOfSentences) article.reveal();
}

/** A submission that had to wait for the server can be acknowledged at any time. */
function paintProgress() {
  paintSentence(session);
  paintSaving(session);
  panel.paint(true);
}

function paint() {
  const row = paintGraph(session);
  map.paint(session, row);
  article.paint(row ? [row.near, row.far] : []);
  paintProgress();
  if (rescoring !== session.graph) rescore();
}

/** Shows what the sentences would score with the annotator's edges. */
function rescore() {
  const [asking, { graph, corrections }] = [session, session];
  rescoring = graph;
  if (!session.work.ask_bias || !session.isExplainable || !(corrections.events.length || corrections.rejected_events.length)) return;
  setTimeout(async () => {
    const answer = rescoring === graph && await answerTo(`${asking.url}explanation/`, { level: "scores", corrections }, () => rescoring === graph);
    if (!answer?.explanation) return;
    asking.rescored = answer.explanation.scores;
    paintSentence(session);
  }, RESCORE_AFTER_MS);
}

/** @param {() => Promise<string>} finish gives where to go on to */
async function leave(finish) {
  busy = true;
  try {
    const where = await finish();
    if (where) ACTIONS.closeGuide(session);
    const next = where === "next" ? await request("POST", `${api}assignments/next/`) : null;
    if (next?.status === 200 && next.data.guidelines === Number(guidelines)) open(next.data);
    else if (where) location.assign(where === "stop" ? home : pages);
  } finally {
    busy = false;
  }
}

/** @param {boolean} keepMine */
async function settleConflict(keepMine) {
  const { ok, data } = await request("GET", session.url);
  if (!ok) return;
  if (keepMine && JSON.stringify(data.sentences) === JSON.stringify(session.work.sentences)) return session.saver.overrule(data);
  if (keepMine) session.saver.handOver(data);
  else session.saver.discard();
  open(data);
}

/**
 * A key must not label a sentence that the annotator cannot see, so it first brings that one back.
 * @param {(session: Session) => unknown} action
 */
const inSight = (action) => () => (article.showsSelection ? action(session) : article.reveal());

/**
 * For a key that goes to the active question, which may be one about the whole article.
 * @param {(session: Session) => unknown} action
 */
const inSightIfOfTheSentence = (action) => () => (session.questions.active?.unit === "article" ? action : inSight(action))(session);

/** @type {Record<string, (session: Session) => unknown>} */
const ACTIONS = {
  ...SENTENCE_ACTIONS,
  ...GRAPH_ACTIONS,
  ...Object.fromEntries(LABELLING.map((name) => [name, inSight(SENTENCE_ACTIONS[name])])),
  ...QUESTION_ACTIONS,
  findOption: inSightIfOfTheSentence(QUESTION_ACTIONS.findOption),
  ...Object.fromEntries(["confirm", "clear"].map((name) => [name, () => (session.questions.hasTheKeys ? inSightIfOfTheSentence : inSight)(SENTENCE_ACTIONS[name])()])),
  expand: () => { map.view.expand(session.mode === "map" ? map.view.nodeOf(session.event) : null); },
  closeGuide: () => { find("#guide", HTMLElement).hidden = true; },
  submit: () => leave(() => submit(session, Number(guidelines))),
  skip: () => leave(() => skip(session)),
  takeTheirs: () => settleConflict(false),
  keepMine: () => settleConflict(true),
};

/** @param {(session: Session) => unknown} action */
async function act(action) {
  if (busy) return;
  const [before, { sentence, labels, mode }, question] = [session, session, session.questions.active];
  const result = action(session);
  if (result instanceof Promise) await result;
  if (!session.work.graph_review) session.mode = "sentences";
  paint();
  if (session !== before) return;
  if ((session.sentence !== sentence || session.mode !== mode) && session.asksOfSentences) article.reveal();
  const isUndoing = action === ACTIONS.undo || action === ACTIONS.redo;
  if (session.labels !== labels && session.questions.active !== question && !isUndoing) panel.focusBox();
}

addEventListener("keydown", (event) => {
  // A dialog that has just closed keeps the focus until the next frame.
  const onControl = event.target instanceof Element && !event.target.closest("dialog") && event.target.matches(["Enter", " "].includes(event.key) ? "a, button, input" : "input");
  const name = actionFor(event, session.mode !== "sentences");
  const digit = session.mode === "sentences" && session.questions.active && digitOf(event);
  if (!(name || digit) || event.defaultPrevented || event.target instanceof HTMLTextAreaElement || document.querySelector("dialog[open]")) return;
  if (onControl && !event.ctrlKey && !/^[a-z]$/i.test(event.key)) return;
  event.preventDefault();
  if (name) act(ACTIONS[name]);
  else if (digit && !event.repeat) act(inSightIfOfTheSentence(() => chooseByKey(session, digit)));
});

find("#text", HTMLElement).addEventListener("pointerup", () => {
  const marksWords = session.work.ask_bias || session.questions.ofSentence.some(({ unit }) => unit === "span");
  justDragged = Boolean(marksWords && session.mode === "sentences" && article.dragged);
  if (justDragged) act(() => takeDragged(session, article));
});

addEventListener("click", ({ target, detail }) => {
  if (!(target instanceof Element) || target.closest("dialog")) return;
  /** @param {string} key */
  const data = (key) => target.closest(`[data-${key}]`)?.getAttribute(`data-${key}`);
  const [name, sentence, event, row] = ["do", "sentence", "event", "row"].map(data);
  if (detail) target.closest("button")?.blur(); // after a mouse click, Space must label rather than press this again
  if (!target.closest("#text")) justDragged = false;
  if (name) act(ACTIONS[name]);
  else if (row) {
    act(() => {
      if (session.mode === "sentences") session.mode = "edges";
      selectRow(session, Number(row));
    });
  } else if (sentence && session.content.includes(Number(sentence)) && !justDragged) {
    act(() => {
      // Clicking in the text never changes what the keys do, except that a list of edges from elsewhere is left.
      if (event) selectEvent(session, event);
      else session.select(Number(sentence));
      if (!event) Object.assign(session, { event: null, justBiased: null });
      session.questions.words = null;
      if (session.roams && session.mode !== "map") session.mode = "edges";
    });
  } else if (target instanceof HTMLButtonElement && target.closest("#leanings")) {
    act(() => session.change((labels) => { labels.leaning = labels.leaning === target.value ? null : target.value; }));
  }
});

confidence.addEventListener("input", paint);
for (const activity of ["keydown", "pointerdown", "wheel"]) addEventListener(activity, () => session.noteActivity(true), { capture: true, passive: true });
addEventListener("blur", () => session.noteActivity(true));
addEventListener("focus", () => session.noteActivity(false));
addEventListener("online", () => session.saver.flush());
addEventListener("beforeunload", (event) => {
  if (session.saver.atRisk) event.preventDefault();
});
history.scrollRestoration = "manual"; // the page goes to the selected sentence instead
open(JSON.parse(find("#work", HTMLScriptElement).text));
