/** @import { Pick } from "./types.js" */
import { asked, find, make } from "../dom.js";

/**
 * Lets the annotator choose by typing and the arrow keys. Gives `undefined` if they leave.
 * @template T
 * @param {string} title
 * @param {(typed: string) => Pick<T>[]} offer
 */
export async function pick(title, offer) {
  const dialog = find("#picker", HTMLDialogElement);
  const [input, picks, form] = [find("input", HTMLInputElement, dialog), find("#picks", HTMLElement), find("form", HTMLFormElement, dialog)];
  let [options, current] = [offer(""), 0];

  function list() {
    picks.replaceChildren(...options.map(({ words, hint }, place) => make("li", {
      id: `pick-${place}`,
      role: "option",
      ariaSelected: "false",
      onclick: () => {
        current = place;
        form.requestSubmit();
      },
    }, make("bdi", {}, words), make("bdi", { className: "muted" }, hint))));
    select(0);
  }

  /** @param {number} place */
  function select(place) {
    picks.children[current]?.setAttribute("aria-selected", "false");
    current = place;
    picks.children[current]?.setAttribute("aria-selected", "true");
    picks.children[current]?.scrollIntoView({ block: "nearest" });
    input.setAttribute("aria-activedescendant", options.length ? `pick-${current}` : "");
  }

  find("#picker-title", HTMLElement).textContent = title;
  input.value = "";
  input.oninput = () => {
    options = offer(input.value.trim().toLowerCase());
    list();
  };
  input.onkeydown = (event) => {
    if (event.key !== "ArrowDown" && event.key !== "ArrowUp") return;
    event.preventDefault();
    select((current + (event.key === "ArrowDown" ? 1 : options.length - 1)) % (options.length || 1));
  };
  list();
  return (await asked(dialog)) ? options[current]?.value : undefined;
}
