import { find } from "../dom.js";

const form = find("#ruling", HTMLFormElement);
const questions = [...form.querySelectorAll("fieldset")];
let current = 0;

/** @param {number} index */
function select(index) {
  current = Math.min(Math.max(index, 0), questions.length - 1);
  questions[current]?.focus({ preventScroll: true });
  questions[current]?.scrollIntoView({ block: "nearest" });
}

questions.forEach((question, index) => question.addEventListener("focusin", () => { current = index; }));
addEventListener("keydown", (event) => {
  const options = [...(questions[current]?.querySelectorAll("input") ?? [])];
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === "j" || event.key === "k") select(current + (event.key === "j" ? 1 : -1));
  else if (event.key === "g") find("[name=gold]", HTMLInputElement).click();
  else if (event.key === "Enter" && !(event.target instanceof Element && event.target.matches("a, button, summary"))) form.requestSubmit();
  else if (/^\d$/.test(event.key) && Number(event.key) <= options.length) {
    options.forEach((option, index) => { option.checked = index + 1 === Number(event.key); });
    select(current + 1);
  } else return;
  event.preventDefault();
});
select(0);
