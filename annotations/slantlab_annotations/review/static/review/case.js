import { counted, find } from "../dom.js";

const form = find("#ruling", HTMLFormElement);
const notice = find("#ties", HTMLElement);
/** @type {HTMLFieldSetElement | undefined} */
let current;

/** Those that nobody disputes count only while their section is open. */
const questions = () => [...form.querySelectorAll("fieldset")].filter((question) => !question.closest("details:not([open])"));

/** @param {HTMLFieldSetElement | undefined} question */
function select(question) {
  if (!question) return;
  current = question;
  question.focus({ preventScroll: true });
  question.scrollIntoView({ block: "nearest" });
}

/** @param {number} steps */
function move(steps) {
  const shown = questions();
  select(shown[(current ? shown.indexOf(current) : -1) + steps]);
}

form.addEventListener("focusin", ({ target }) => {
  current = (target instanceof Element && target.closest("fieldset")) || current;
});

// Where several options can be chosen, ticking some makes an answer that no annotator gave.
form.addEventListener("change", ({ target }) => {
  const combination = target instanceof Element && target.closest("fieldset")?.querySelector(".combination");
  if (!combination) return;
  const [answer, ...boxes] = combination.querySelectorAll("input");
  if (!combination.contains(target)) for (const box of boxes) box.checked = false;
  answer.value = boxes.filter((box) => box.checked).map((box) => box.value).join("; ");
  answer.checked = Boolean(answer.value);
});

// A tie has no majority to go to, so it is left open only by a reviewer who says so.
form.addEventListener("submit", (event) => {
  const ties = questions().filter((question) => "tie" in question.dataset && !question.querySelector("[type=radio]:checked"));
  if (!ties.length) return;
  event.preventDefault();
  notice.textContent = `Not saved yet: ${counted(ties.length, "tie")} without an answer. Choose one, or “no ruling” to leave it in Review.`;
  notice.hidden = false;
  ties[0].querySelector(".sides")?.before(notice);
  select(ties[0]);
});

addEventListener("keydown", (event) => {
  const options = [...(current?.querySelectorAll("input") ?? [])].filter((input) => input.closest(".sides"));
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") move(event.key === "j" ? 1 : -1);
  else if (event.key === "g") find("[name=gold]", HTMLInputElement).click();
  else if (event.key === "Enter" && !(event.target instanceof Element && event.target.matches("a, button, summary"))) form.requestSubmit();
  else if (/^\d$/.test(event.key) && Number(event.key) < options.length) {
    options.at(Number(event.key) - 1)?.click(); // 0 is the last, which is no ruling
    move(1);
  } else return;
  event.preventDefault();
});
move(1);
