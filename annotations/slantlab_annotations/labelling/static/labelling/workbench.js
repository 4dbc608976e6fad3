/** @import { Work } from "./types.js" */
import { find } from "../dom.js";
import { answerTo } from "../explanations/why.js";
import { request } from "../request.js";
import { ArticleView } from "./article-view.js";
import { skip, submit } from "./finishing.js";
import { GRAPH_ACTIONS, move } from "./graph-actions.js";
import { confidence, paintGraph } from "./graph-panel.js";
import { actionFor, sheet } from "./keys.js";
import { SENTENCE_ACTIONS } from "./sentence-actions.js";
import { paintSaving, paintSentence } from "./sentence-panel.js";
import { Session } from "./session.js";

const RESCORE_AFTER_MS = 600;
const LABELLING = ["biased", "neutral", "unsure", "furniture", "confirm", "clear", "voice"];
const { api = "", pages = "", home = "", store = "", guidelines = "" } = find("#bench", HTMLElement).dataset;

/** @type {Session} */
let session;
/** @type {ArticleView} */
let article;
/** @type {object | null} the graph whose scores have been asked for */
let rescoring = null;
let busy = false; // while an article is submitted and the next one fetched, no key may change it

/** @param {Work} work */
function open(work) {
  session = new Session(work, `${api}assignments/${work.id}/`, store, paintProgress);
  article = new ArticleView(session);
  history.replaceState(null, "", `${pages}${work.id}/`);
  for (const form of document.querySelectorAll("dialog form")) if (form instanceof HTMLFormElement) form.reset();
  scrollTo(0, 0);
  paint();
  article.reveal();
}

/** A submission that had to wait for the server can be acknowledged at any time. */
function paintProgress() {
  paintSentence(session);
  paintSaving(session);
}

function paint() {
  const row = paintGraph(session);
  article.paint(row ? [row.near, row.far] : []);
  paintProgress();
  if (rescoring !== session.graph) rescore();
}

/** Shows what the sentences would score with the annotator's edges. */
function rescore() {
  const [asking, { graph, corrections }] = [session, session];
  rescoring = graph;
  if (!session.work.prediction || !(corrections.events.length || corrections.rejected_events.length)) return;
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

/** @type {Record<string, (session: Session) => unknown>} */
const ACTIONS = {
  ...SENTENCE_ACTIONS,
  ...GRAPH_ACTIONS,
  ...Object.fromEntries(LABELLING.map((name) => [name, inSight(SENTENCE_ACTIONS[name])])),
  submit: () => leave(() => submit(session, Number(guidelines))),
  skip: () => leave(() => skip(session)),
  takeTheirs: () => settleConflict(false),
  keepMine: () => settleConflict(true),
};

/** @param {(session: Session) => unknown} action */
async function act(action) {
  if (busy) return;
  const [before, sentence] = [session, session.sentence];
  const result = action(session);
  if (result instanceof Promise) await result;
  if (!session.work.graph_review) session.mode = "sentences";
  paint();
  if (session === before && session.sentence !== sentence) article.reveal();
}

addEventListener("keydown", (event) => {
  // A dialog that has just closed keeps the focus until the next frame.
  const onControl = event.target instanceof Element && !event.target.closest("dialog") && event.target.matches(["Enter", " "].includes(event.key) ? "a, button, input" : "input");
  const name = actionFor(event, session.mode !== "sentences");
  if (!name || event.defaultPrevented || document.querySelector("dialog[open]") || (onControl && !event.ctrlKey && !/^[a-z]$/i.test(event.key))) return;
  event.preventDefault();
  act(ACTIONS[name]);
});

addEventListener("click", ({ target, detail }) => {
  if (!(target instanceof Element) || target.closest("dialog")) return;
  /** @param {string} key */
  const data = (key) => target.closest(`[data-${key}]`)?.getAttribute(`data-${key}`);
  const [name, sentence, event, row] = ["do", "sentence", "event", "row"].map(data);
  if (detail) target.closest("button")?.blur(); // after a mouse click, Space must label rather than press this again
  if (name) act(ACTIONS[name]);
  else if (row) {
    act(() => {
      if (session.mode === "sentences") session.mode = "edges";
      move(session, Number(row) - session.row);
    });
  } else if (sentence && session.content.includes(Number(sentence))) {
    act(() => {
      session.select(Number(sentence));
      Object.assign(session, event ? { mode: "edges", event, row: 0 } : { mode: "sentences", event: null });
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
find("#keys", HTMLElement).append(...sheet());
open(JSON.parse(find("#work", HTMLScriptElement).text));
