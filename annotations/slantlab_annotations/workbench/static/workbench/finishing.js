/** @import { Session } from "./session.js" */
/** @import { Variable } from "./types.js" */
import { asked, counted, find, make } from "../dom.js";
import { request } from "../request.js";
import { NONE_OF_THESE, choicesOf, takesSeveral } from "./variables.js";

const AS_SUGGESTED = ";"; // which is in no option's name
const confirmation = find("#confirm", HTMLDialogElement);
const rest = find("#rest", HTMLInputElement);

confirmation.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || (event.target instanceof HTMLButtonElement && !event.shiftKey && !event.ctrlKey && !event.repeat)) return;
  event.preventDefault();
  if (!event.repeat) find(`[value=${event.shiftKey ? "stop" : "next"}]`, HTMLButtonElement, confirmation).click();
});

/**
 * Says what will be recorded, and submits it. Gives where to go on to, or "" to stay.
 * @param {Session} session
 * @param {number} guidelines the version on the page
 */
export async function submit(session, guidelines) {
  const { work, undecided } = session;
  if (work.feedback) return "next";
  find("#summary", HTMLElement).textContent = summary(session);
  const flagged = undecided.filter((index) => session.suggestion(index) === "biased").length;
  const hasSuggestions = session.suggestion(0) !== null;
  find("#rest-row", HTMLElement).hidden = !undecided.length;
  find("#rest-row span", HTMLElement).textContent = hasSuggestions
    ? `Accept ${counted(undecided.length, "suggestion")} untouched, ${flagged} of them biased. They are recorded as untouched.`
    : `I have read the other ${counted(undecided.length, "sentence")}, and none is biased.`;
  // Saying that the rest is not biased is a judgment, which someone who has decided nothing yet must make by hand.
  rest.checked = session.takeTheRest ?? (hasSuggestions || undecided.length < session.content.length);
  rest.onchange = () => { session.takeTheRest = rest.checked; };
  const rests = session.questions.ofSentence.flatMap((variable) => restOf(session, variable));
  find("#rests", HTMLElement).replaceChildren(...rests.map(({ row }) => row));
  const choice = await asked(confirmation);
  if (!choice) return "";

  // What this page does not ask about stays as it was submitted.
  const accepted = new Set(work.accepted_for);
  /** @type {(name: string, accepts: boolean) => unknown} */
  const accept = (name, accepts) => (accepts ? accepted.add(name) : accepted.delete(name));
  if (work.ask_bias) accept("bias", rest.checked);
  if (!hasSuggestions && rest.checked) session.change(({ answers }) => undecided.forEach((index) => { answers[index] = "neutral"; }));
  for (const { variable, sentences, select: { value } } of rests) {
    accept(variable.name, value === AS_SUGGESTED);
    if (value && value !== AS_SUGGESTED) session.questions.answer(variable, value === NONE_OF_THESE ? [] : value, sentences);
  }
  const submitted = await session.saver.submit(session.draft, { accept_suggestions: [...accepted], guidelines });
  return submitted && !work.feedback ? choice : "";
}

/** @param {Session} session */
function summary({ work, labels, content, undecided, questions }) {
  const biased = labels.answers.filter((answer) => answer === "biased").length;
  const parts = work.ask_bias ? [`decided ${counted(content.length - undecided.length, "sentence")}, ${biased} of them biased`] : [];
  if (work.graph_review && Object.keys(labels.edges).length) parts.push(`reviewed ${counted(Object.keys(labels.edges).length, "edge")}`);
  if (work.leaning_labels.length) parts.push(labels.leaning ? `said that it leans ${labels.leaning}` : "left the leaning open");
  const due = questions.ofArticle.filter((variable) => variable.kind !== "text" && questions.applies(variable));
  const open = due.filter((variable) => questions.value(variable) === null).map(({ name }) => `“${name}”`);
  if (due.length) parts.push(`answered ${due.length - open.length} of ${counted(due.length, "question")} about the article`);
  const list = new Intl.ListFormat("en");
  return [parts.length ? `You ${list.format(parts)}.` : "", open.length ? `Still open: ${list.format(open)}.` : ""].join(" ").trim();
}

/**
 * The choice of what becomes of the sentences that have no answer to this variable, if there are any.
 * @param {Session} session
 * @param {Variable} variable
 */
function restOf({ questions, content, work }, variable) {
  const sentences = questions.unanswered(variable);
  if (!sentences.length || variable.kind === "text") return [];
  const hasSuggestions = questions.suggestion(variable, sentences[0]) !== null;
  const answers = takesSeveral(variable) ? [NONE_OF_THESE] : choicesOf(variable).map(({ name }) => name);
  const select = make("select", {}, new Option("leave them open", ""), ...answers.map((name) => new Option(`I have read them, and each is: ${name}`, name)));
  if (hasSuggestions) select.add(new Option("accept the suggestions, recorded as untouched", AS_SUGGESTED));
  const leftOpenBefore = work.submitted_revision !== null && !work.owed.length && !work.accepted_for.includes(variable.name);
  const hasBegun = content.some((sentence) => questions.value(variable, sentence) !== null);
  if (!leftOpenBefore) select.value = hasSuggestions ? AS_SUGGESTED : takesSeveral(variable) && hasBegun ? NONE_OF_THESE : "";
  return [{ variable, sentences, select, row: make("label", {}, `${counted(sentences.length, "sentence")} without an answer to “${variable.name}”`, select) }];
}

/** @param {Session} session */
export async function skip(session) {
  const dialog = find("#skipping", HTMLDialogElement);
  const reason = find("input", HTMLInputElement, dialog);
  if (!(await asked(dialog))) return "";
  await session.saver.flush();
  const { ok, data } = await request("POST", `${session.url}skip/`, { reason: reason.value });
  session.saver.detail = ok ? "" : data.detail;
  return ok ? "next" : "";
}
