/** @import { Draft } from "./draft.js" */
import { find, percent } from "./dom.js";

/**
 * A button for each of the project's labels. A suggested leaning never counts until it is chosen.
 * @param {Draft} draft
 * @returns {() => void} chooses the next label: the suggestion first, and none after the last
 */
export function offerLeanings(draft) {
  const { leaning_labels: labels, prediction } = draft.work;
  const scores = new Map(Object.entries(prediction?.leaning ?? {}));
  const suggested = scores.size === labels.length && labels.every((label) => scores.has(label));
  const likeliestFirst = suggested ? labels.toSorted((a, b) => (scores.get(b) ?? 0) - (scores.get(a) ?? 0)) : labels;
  find("#leaning-estimate", HTMLElement).textContent = suggested
    ? `The model: ${likeliestFirst.map((label) => `${label} ${percent(scores.get(label) ?? 0)}`).join(", ")}.`
    : prediction?.leaning_note ?? "";

  const buttons = labels.map((label) => Object.assign(document.createElement("button"), { type: "button", textContent: label }));
  /** @param {string | null} choice */
  function choose(choice) {
    draft.leaning = choice;
    buttons.forEach((button, index) => { button.ariaPressed = String(labels[index] === choice); });
  }
  buttons.forEach((button, index) => {
    button.addEventListener("click", () => choose(draft.leaning === labels[index] ? null : labels[index]));
  });
  find("#leaning", HTMLElement).append(...buttons);
  choose(draft.leaning);
  return () => choose(likeliestFirst[likeliestFirst.indexOf(draft.leaning ?? "") + 1] ?? null);
}
