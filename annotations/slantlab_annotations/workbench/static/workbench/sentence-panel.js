/** @import { Session } from "./session.js" */
import { counted, find, make, percent } from "../dom.js";

const SAVING = /** @type {Record<string, string>} */ ({
  saving: "Saving…",
  offline: "Not saved yet",
  "signed out": "Not saved yet",
  conflict: "Not saved",
  refused: "Not saved",
});
const TROUBLES = /** @type {Record<string, string>} */ ({
  offline: "The server does not answer. Your work is kept in this browser, and is sent as soon as it does.",
  "signed out": "You were signed out. Your work is kept in this browser, and is sent once you are signed in again.",
  conflict: "This article was changed from somewhere else, such as another tab or a reviewer's split.",
});

/** @type {(selector: string, words: string) => void} */
function say(selector, words) {
  const element = find(selector, HTMLElement);
  if (element.textContent !== words) element.textContent = words;
}

/** @type {(selector: string, shown: unknown) => void} */
function show(selector, shown) {
  find(selector, HTMLElement).hidden = !shown;
}

/** @param {Session} session */
export function paintSaving({ saver, work }) {
  const changed = work.submitted_revision !== null && (saver.pending || saver.revision !== work.submitted_revision);
  const atRest = changed ? "Saved as a draft; submit to make it count" : work.state === "submitted" ? "Submitted" : "Saved";
  const underWay = saver.submission && saver.state !== "saving" ? "Not submitted yet" : SAVING[saver.state];
  say("#saved", saver.state === "saved" ? atRest : underWay);
  say("#trouble > span", TROUBLES[saver.state] ?? saver.detail);
  show("#trouble", TROUBLES[saver.state] ?? saver.detail);
  show("#sign-in", saver.state === "signed out");
  show("#conflict", saver.state === "conflict");
}

/** @param {Session} session */
export function paintSentence(session) {
  const { work, labels, sentence, text } = session;
  say("#about", [work.source, about(session)].filter(Boolean).join(" · "));
  show("#seen-elsewhere", work.seen_elsewhere);
  show("#seen-elsewhere span", work.submitted_revision !== null);
  show("#unread", work.unread > 0);
  say("#unread", `Inbox: ${work.unread} new`);
  say("#position", `Sentence ${sentence + 1} of ${work.sentences.length}`);
  show("#about-the-sentence", session.asksOfSentences);
  show("#comment-on-article", !session.asksOfSentences);
  for (const ofBias of ["#estimate", "#answers", "#legend"]) show(ofBias, work.ask_bias);
  show("#not-content", !work.ask_bias && session.asksAboutContent);
  if (work.ask_bias) say("#estimate", estimate(session));
  paintReason(session);
  const { detailed } = session;
  say("#detailed", detailed === sentence ? "" : `Sentence ${detailed + 1}:`);
  say("#voice", session.isQuoted(detailed) ? "Quoted voice" : "Own voice");
  show("[data-do=flagged]", session.undecided.some((index) => session.suggestion(index) === "biased"));
  const doubtful = work.doubtful.filter((index) => !labels.answers[index]);
  say("#jump", doubtful.length ? `${doubtful.length} doubtful` : `${session.unfinished.length} left`);
  for (const button of find("#answers", HTMLElement).querySelectorAll("button")) button.ariaPressed = String(button.dataset.do === labels.answers[sentence]);
  show("#why-sentence", work.ask_bias && session.isExplainable);
  show("#legend-suggested", work.prediction?.bias.length);
  show("#details-button", work.ask_bias);
  say("#details-button span", session.questions.words ? "Mark these words" : "Mark words");
  find("#details-button", HTMLElement).classList.toggle("primary", Boolean(session.questions.words));
  const spans = labels.spans.filter((span) => text.sentenceAt(span.start) === detailed);
  show("[data-do=unmark]", spans.length && work.ask_bias);
  find("#spans", HTMLElement).replaceChildren(
    ...spans.map((span) => make("li", {}, make("q", {}, text.quote(span)), ` ${[span.type, span.polarity, span.target].filter(Boolean).join(", ")}`)),
  );

  show("#leaning-row", work.leaning_labels.length);
  const buttons = find("#leanings", HTMLElement);
  if (buttons.textContent !== work.leaning_labels.join("")) buttons.replaceChildren(...work.leaning_labels.map((value) => make("button", { value }, value)));
  for (const button of buttons.querySelectorAll("button")) button.ariaPressed = String(button.value === labels.leaning);
  const scores = leaningScores(session).map(([label, score]) => `${label} ${percent(score)}`).join(", ");
  const estimated = [work.prediction?.leaning_note, scores && `The model: ${scores}.`].filter(Boolean).join(" ");
  say("#leaning-estimate span", work.feedback?.leaning ? `The settled label: ${work.feedback.leaning}.` : estimated);
  show("#leaning-estimate button", scores && session.isExplainable);
}

/** @param {Session} session */
function paintReason(session) {
  const { work, sentence, text } = session;
  const flagged = work.ask_bias && session.suggestion(sentence) === "biased";
  const reason = flagged && work.prediction?.reasons.find(({ start }) => text.sentenceAt(start) === sentence);
  show("#reason", reason);
  if (!reason) return;
  const kind = reason.type === "lexical" ? "loaded wording" : "selected information";
  const direction = reason.polarity === "positive" ? "in favour of" : "against";
  const target = make("bdi", {}, reason.target ? text.quote(reason.target) : "someone");
  find("#reason", HTMLElement).replaceChildren(`The model suspects ${kind} ${direction} `, target, ": ", make("q", { dir: "auto" }, text.quote(reason)));
}

/**
 * The likeliest first, or none if the model's labels are not the project's.
 * @param {Session} session
 */
export function leaningScores({ work }) {
  const scores = Object.entries(work.prediction?.leaning ?? {}).sort((a, b) => b[1] - a[1]);
  return scores.length === work.leaning_labels.length && scores.every(([label]) => work.leaning_labels.includes(label)) ? scores : [];
}

/** @param {Session} session */
function about({ work, labels }) {
  if (work.feedback && !work.ask_bias) return "The settled answers stand under each question. Enter goes on.";
  if (work.feedback) {
    const differing = work.feedback.bias.filter((label, index) => label !== null && labels.answers[index] !== (label ? "biased" : "neutral"));
    return `Your answers differ from the settled ones on ${counted(differing.length, "sentence")}, which are boxed. Enter goes on.`;
  }
  if (work.owed.length) return "You have finished this article. The codebook has gained questions since, and only those are asked.";
  if (work.state === "reopened") return "A reviewer changed some sentences. Label those again.";
  if (work.state === "submitted") return "You have submitted this article. Submitting again revises it, and the earlier revision is kept.";
  const source = work.prediction?.source && `Suggestions are by ${work.prediction.source}.`;
  return [work.why && `${work.why}.`, work.silence || source || (work.prediction ? "" : "It comes without suggestions.")].join(" ").trim();
}

/** @param {Session} session */
function estimate(session) {
  const { work: { prediction, feedback }, sentence, rescored } = session;
  if (feedback) return feedback.bias[sentence] === null ? "It has no settled label." : `The settled label: ${feedback.bias[sentence] ? "biased" : "not biased"}.`;
  if (!prediction?.bias.length) return `${counted(session.undecided.length, "sentence")} left to label.`;
  const [score, suggested] = [prediction.bias[sentence], session.suggestion(sentence) === "biased" ? "biased" : "not biased"];
  const change = rescored ? `${(100 * score).toFixed(1)}%, now ${(100 * rescored[sentence]).toFixed(1)}% with your edges` : "";
  return `Suggested: ${suggested} (${change || `${percent(score)}; it flags above ${percent(prediction.threshold)}`})`;
}
