import { find } from "../dom.js";
import { request } from "../request.js";

const POLL_MS = 250;
let latest = 0; // an answer to any earlier question is dropped

/**
 * Asks until a worker has answered. Gives `null` once `wanted` says that it no longer matters.
 * @param {string} url
 * @param {object} question
 * @param {(waiting: { message: string, done: number, total: number }) => boolean} wanted
 */
export async function answerTo(url, question, wanted) {
  for (;;) {
    const { ok, data } = await request("POST", url, question);
    const answer = ok ? data : { status: "failed", message: data.detail };
    if (!wanted(answer)) return null;
    if (!["queued", "running"].includes(answer.status)) return answer;
    await new Promise((resolve) => { setTimeout(resolve, POLL_MS); });
  }
}

/**
 * Opens the dialog on a sentence's bias or, without one, on the article's leaning.
 * @param {string} url
 * @param {{ sentence: number, corrections?: object }} [about]
 */
export function showWhy(url, about) {
  const [dialog, levels] = [find("#why", HTMLDialogElement), find("#why-levels", HTMLElement)];
  const [progress, answer] = [find("#why-progress", HTMLElement), find("#why-answer", HTMLElement)];
  const [bar, stage] = [find("progress", HTMLProgressElement, progress), find("span", HTMLElement, progress)];

  /** @param {string} level */
  async function show(level) {
    const turn = ++latest;
    for (const button of levels.querySelectorAll("button")) button.ariaPressed = String(button.value === level);
    [progress.hidden, bar.hidden, stage.textContent] = [false, false, ""];
    answer.replaceChildren();
    const found = await answerTo(url, { level, html: true, ...about }, ({ message, done, total }) => {
      if (turn !== latest || !dialog.open) return false;
      stage.textContent = message;
      if (total > 1) Object.assign(bar, { max: total, value: done });
      else bar.removeAttribute("value");
      return true;
    });
    if (!found) return;
    [bar.hidden, progress.hidden] = [true, Boolean(found.html)];
    answer.innerHTML = found.html ?? ""; // the server's template has escaped the article's text
  }

  find("#why-title", HTMLElement).textContent = about ? `Why sentence ${about.sentence + 1} scores as it does` : "Why the model gives this leaning";
  Object.assign(find("#why-more", HTMLDetailsElement), { hidden: Boolean(about), open: false });
  levels.onclick = ({ target }) => target instanceof HTMLButtonElement && show(target.value);
  dialog.showModal();
  show(about ? "bias" : "edus");
}
