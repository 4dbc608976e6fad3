import { find } from "../dom.js";
import { showWhy } from "./why.js";

const url = find("#explained", HTMLElement).dataset.ask ?? "";
for (const button of document.querySelectorAll("[data-why]")) {
  const sentence = button.getAttribute("data-why");
  button.addEventListener("click", () => showWhy(url, sentence ? { sentence: Number(sentence) } : undefined));
}
