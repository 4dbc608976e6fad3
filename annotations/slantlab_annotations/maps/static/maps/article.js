import { find, make } from "../dom.js";
import { request } from "../request.js";
import { MapView, mentionsOf } from "./map-view.js";

const text = find("#sentences", HTMLElement);
const sentences = [...text.querySelectorAll("[data-start]")].map((element) => (
  { element, start: Number(element.getAttribute("data-start")), letters: Array.from(element.textContent ?? "") }
));

const map = new MapView(text, ({ events, around, legend }) => {
  const query = new URLSearchParams([["events", `${events}`], ["legend", `${legend}`], ["keep_blind", "true"], ...around.map((start) => ["around", `${start}`])]);
  return request("GET", `${find("#map-card", HTMLElement).dataset.ask}?${query}`);
}, markMentions);

/** Of the events that the map now shows. */
function markMentions() {
  const mentions = map.nodes.flatMap(mentionsOf).map((key) => key.split("-").map(Number)).sort(([a], [b]) => a - b);
  for (const { element, start, letters } of sentences) {
    let reached = 0;
    const pieces = [];
    for (const [from, to] of mentions) {
      if (from < start + reached || from >= start + letters.length) continue;
      const mention = make("span", { className: "mapped" }, letters.slice(from - start, to - start).join(""));
      mention.dataset.event = `${from}-${to}`;
      pieces.push(letters.slice(reached, from - start).join(""), mention);
      reached = to - start;
    }
    element.replaceChildren(...pieces, letters.slice(reached).join(""));
  }
}

map.sheet.addEventListener("click", ({ target }) => {
  const node = map.nodeAt(target);
  if (node) text.querySelector(`[data-event="${mentionsOf(node)[0]}"]`)?.scrollIntoView({ block: "center" });
});
map.draw();
