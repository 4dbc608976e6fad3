/** @import { Session } from "./session.js" */
import { asked, counted, find } from "../dom.js";
import { request } from "../request.js";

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
  const { work, undecided, labels } = session;
  if (work.feedback) return "next";
  const biased = labels.answers.filter((answer) => answer === "biased").length;
  const parts = [`You decided ${counted(session.content.length - undecided.length, "sentence")}, ${biased} of them biased`];
  if (Object.keys(labels.edges).length) parts.push(`reviewed ${counted(Object.keys(labels.edges).length, "edge")}`);
  if (work.leaning_labels.length) parts.push(labels.leaning ? `said that it leans ${labels.leaning}` : "left the leaning open");
  find("#summary", HTMLElement).textContent = `${new Intl.ListFormat("en").format(parts)}.`;
  const flagged = undecided.filter((index) => session.suggestion(index) === "biased").length;
  find("#rest-row", HTMLElement).hidden = !undecided.length;
  find("#rest-row span", HTMLElement).textContent = work.prediction
    ? `Accept ${counted(undecided.length, "suggestion")} untouched, ${flagged} of them biased. They are recorded as untouched.`
    : `I have read the other ${counted(undecided.length, "sentence")}, and none is biased.`;
  // Saying that the rest is not biased is a judgment, which someone who has decided nothing yet must make by hand.
  rest.checked = session.takeTheRest ?? (Boolean(work.prediction) || undecided.length < session.content.length);
  rest.onchange = () => { session.takeTheRest = rest.checked; };
  const choice = await asked(confirmation);
  if (!choice) return "";
  if (!work.prediction && rest.checked) session.change(({ answers }) => undecided.forEach((index) => { answers[index] = "neutral"; }));
  const submitted = await session.saver.submit(session.draft, { accept_suggestions: rest.checked, guidelines });
  return submitted && !work.feedback ? choice : "";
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
