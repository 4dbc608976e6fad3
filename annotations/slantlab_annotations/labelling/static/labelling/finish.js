/** @import { Draft } from "./draft.js" */
import { find } from "./dom.js";

const LONGEST_PAUSE_MS = 60_000;

/**
 * Submitting and skipping. The page is left only once the server has the work.
 * @param {Draft} draft
 * @param {HTMLFormElement} form
 */
export function handleFinishing(draft, form) {
  const problem = find("#problem", HTMLElement);
  let [seconds, lastActive, leaving] = [draft.work.annotation?.seconds ?? 0, performance.now(), false];
  for (const activity of ["keydown", "pointerdown", "scroll"]) {
    addEventListener(activity, () => {
      seconds += Math.min(performance.now() - lastActive, LONGEST_PAUSE_MS) / 1000;
      lastActive = performance.now();
    }, { capture: true });
  }
  addEventListener("beforeunload", (event) => {
    if (draft.changed && !leaving) event.preventDefault();
  });

  /**
   * @param {string} method
   * @param {string | undefined} url
   * @param {object} body
   */
  async function send(method, url = "", body) {
    // Signing in again, in another tab, renews this cookie.
    const token = document.cookie.match(/(?:^|; )csrftoken=([^;]+)/)?.[1] ?? "";
    const headers = { "Content-Type": "application/json", "X-CSRFToken": token };
    const response = await fetch(url, { method, headers, body: JSON.stringify(body) }).catch(() => null);
    if (response?.ok) {
      leaving = true;
      location.assign(form.dataset.next ?? "");
      return;
    }
    problem.textContent = await reason(response);
    problem.hidden = false;
  }

  form.addEventListener("submit", (event) => {
    event.preventDefault();
    const accepted = find("#accept", HTMLInputElement).checked;
    const conditions = { accept_suggestions: accepted, seconds: Math.round(seconds), revision: draft.work.revision };
    send("PUT", form.dataset.save, { ...draft.labels(), ...conditions });
  });
  find("#skip", HTMLButtonElement).addEventListener("click", () => {
    if (!draft.changed || confirm("Skip this article and discard your changes?")) send("POST", form.dataset.skip, {});
  });
}

/** @param {Response | null} response */
async function reason(response) {
  if (!response || response.status >= 500) return "The server did not answer. Your work is still here; try again.";
  if (response.status === 401) return "You were signed out. Sign in from another tab, then submit again here.";
  return (await response.json().catch(() => ({}))).detail ?? "The server refused this.";
}
