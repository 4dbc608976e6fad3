/** @import { Pick } from "./types.js" */
import { asked, find, make } from "../dom.js";

const MOST_SHOWN = 8;

/**
 * Lets the annotator choose by typing and the arrow keys. Gives `undefined` if they leave.
 * @template T
 * @param {string} title
 * @param {(typed: string) => Pick<T>[]} offer
 */
export async function pick(title, offer) {
  const dialog = find("#picker", HTMLDialogElement);
  const [input, list, form] = [find("input", HTMLInputElement, dialog), find("#picks", HTMLElement), find("form", HTMLFormElement, dialog)];
  let [options, current] = [offer(""), 0];

  function paint() {
    const first = Math.max(0, current - MOST_SHOWN + 1);
    list.replaceChildren(...options.slice(first, first + MOST_SHOWN).map(({ words, hint }, place) => make("li", {
      id: `pick-${first + place}`,
      role: "option",
      ariaSelected: String(first + place === current),
      onclick: () => {
        current = first + place;
        form.requestSubmit();
      },
    }, make("bdi", {}, words), make("bdi", { className: "muted" }, hint))));
    input.setAttribute("aria-activedescendant", options.length ? `pick-${current}` : "");
  }

  find("#picker-title", HTMLElement).textContent = title;
  input.value = "";
  input.oninput = () => {
    [options, current] = [offer(input.value.trim().toLowerCase()), 0];
    paint();
  };
  input.onkeydown = (event) => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    current = (current + (event.key === "ArrowDown" ? 1 : options.length - 1)) % (options.length || 1);
    paint();
  };
  paint();
  return (await asked(dialog)) ? options[current]?.value : undefined;
}
