import { layOut } from "./article.js";
import { find, percent } from "./dom.js";
import { Draft } from "./draft.js";
import { EdgePanel } from "./edges.js";
import { handleFinishing } from "./finish.js";
import { offerLeanings } from "./leaning.js";

const { work, types } = JSON.parse(find("#data", HTMLScriptElement).text);
const draft = new Draft(work, types);
const sentences = layOut(draft, find("#text", HTMLElement));
const edges = new EdgePanel(draft);
const finish = find("#finish", HTMLFormElement);
let current = 0;

/** @param {number} index */
function paint(index) {
  const label = draft.bias[index];
  sentences[index].classList.toggle("biased", label === true);
  sentences[index].classList.toggle("neutral", label === false);
  sentences[index].classList.toggle("suggested", label === null && draft.suggestion(index) === true);
}

/** @param {number} index */
function select(index) {
  sentences[current].removeAttribute("aria-current");
  current = Math.min(Math.max(index, 0), sentences.length - 1);
  sentences[current].setAttribute("aria-current", "true");
  sentences[current].scrollIntoView({ block: "nearest" });
  edges.show(current);

  const { prediction } = draft.work;
  const undecided = draft.bias.filter((label) => label === null).length;
  find("#position", HTMLElement).textContent = `Sentence ${current + 1} of ${sentences.length}`;
  find("#estimate", HTMLElement).textContent = prediction
    ? `Suggested: ${draft.suggestion(current) ? "biased" : "not biased"}. `
      + `The model gives it ${percent(prediction.bias[current])}, and flags above ${percent(prediction.threshold)}.`
    : `${undecided} left to label.`;
  find("#biased", HTMLElement).ariaPressed = String(draft.bias[current] === true);
  find("#neutral", HTMLElement).ariaPressed = String(draft.bias[current] === false);
  find("#accept-row", HTMLElement).hidden = !prediction || !undecided;
  find("#accept-text", HTMLElement).textContent = `Accept the ${undecided} suggestion${undecided === 1 ? "" : "s"} that I left untouched`;
}

/**
 * @param {boolean | null} value
 * @param {number} step how far to move on afterwards
 */
function label(value, step) {
  draft.bias[current] = value;
  paint(current);
  select(current + step);
}

const shown = () => draft.bias[current] ?? draft.suggestion(current);

/** @type {Record<string, () => void>} */
const KEYS = {
  j: () => select(current + 1),
  k: () => select(current - 1),
  b: () => label(true, 1),
  n: () => label(false, 1),
  f: () => label(!shown(), 0),
  l: offerLeanings(draft),
  " ": () => label(shown(), 1),
};

addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) {
    event.preventDefault();
    finish.requestSubmit();
    return;
  }
  const action = KEYS[event.key.toLowerCase()];
  const control = event.key === " " ? "select, input, button, summary" : "select";
  const taken = event.target instanceof Element && event.target.matches(control);
  if (!action || taken || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

for (const [id, value] of /** @type {const} */ ([["#biased", true], ["#neutral", false]])) {
  const button = find(id, HTMLButtonElement);
  button.addEventListener("click", (event) => {
    label(draft.bias[current] === value ? null : value, 0);
    if (event.detail) button.blur(); // after a mouse click, Space must confirm rather than press this again
  });
}
sentences.forEach((element, index) => {
  element.addEventListener("click", () => select(index));
  paint(index);
});
find("#accept", HTMLInputElement).checked = !work.annotation || work.annotation.untouched.length > 0;
handleFinishing(draft, finish);
select(0);
