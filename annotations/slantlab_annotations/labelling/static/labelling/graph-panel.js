/** @import { Session } from "./session.js" */
/** @import { Row } from "./types.js" */
import { counted, find, make, percent } from "../dom.js";
import { inverse, NONE, spanOf, TYPES } from "./labels.js";

const CONTEXT = 45; // letters on each side of a far event

/** The families that are hidden. The choice lasts from one article to the next. */
export const hiddenFamilies = new Set(/** @type {string[]} */ ([]));
export const confidence = find("#confidence", HTMLInputElement);

/** @param {Session} session */
export function listed(session) {
  const { graph } = session;
  if (session.mode === "check") return { rows: graph.toCheck.map((edge) => graph.row(edge, true)), hidden: 0 };
  const least = confidence.valueAsNumber > Number(confidence.min) ? confidence.valueAsNumber : 0;
  return graph.neighbourhood(session.event ? [session.event] : session.events, (edge) => !hiddenFamilies.has(edge.family) && edge.score >= least);
}

/**
 * Returns the selected row, if edges are being edited.
 * @param {Session} session
 */
export function paintGraph(session) {
  const [card, list] = [find("#graph", HTMLElement), find("#edges", HTMLElement)];
  card.hidden = !session.work.graph_review;
  if (card.hidden) return undefined;
  const { rows, hidden } = listed(session);
  const editing = session.mode !== "sentences";
  session.row = Math.max(0, Math.min(session.row, rows.length - 1));
  card.classList.toggle("editing", editing);
  find("#graph-title", HTMLElement).textContent = title(session);
  const unchecked = session.graph.toCheck.filter((edge) => !edge.decided).length;
  find("#check-button", HTMLElement).hidden = !session.graph.toCheck.length;
  find("#check-button span", HTMLElement).textContent = `${unchecked} to check`;
  find("#families", HTMLElement).hidden = session.mode === "check";
  find("#families label span", HTMLElement).textContent = percent(confidence.valueAsNumber);
  for (const button of card.querySelectorAll("#families button")) button.ariaPressed = String(!hiddenFamilies.has(button.getAttribute("data-do") ?? ""));

  const items = rows.map((row, index) => item(session, row, index));
  const empty = session.events.length ? "No edge starts or ends here." : "This sentence has no events. In the editor, + adds one.";
  const note = hidden ? `Hidden: ${counted(hidden, "edge")} that ${hidden === 1 ? "follows" : "follow"} from others.` : rows.length ? "" : empty;
  list.replaceChildren(...items, make("li", { className: "muted note" }, note));
  if (editing && items[session.row]) {
    items[session.row].ariaCurrent = "true";
    items[session.row].scrollIntoView({ block: "nearest" });
  }

  find("[data-do=reverse]", HTMLButtonElement).disabled = inverse(rows[session.row]?.type) === rows[session.row]?.type;
  const [found, notice] = [session.graph.contradiction(), find("#contradiction", HTMLElement)];
  const words = found ? `${found.problem}: ${found.rows.map((row) => wording(session, row).join(" ")).join("; ")}.` : "";
  notice.hidden = !found;
  if (notice.textContent !== words) notice.textContent = words;
  return editing ? rows[session.row] : undefined;
}

/** @param {Session} session */
function title(session) {
  if (session.mode === "check") return "Edges worth checking";
  if (!session.event) return "This sentence's events";
  const mentions = session.graph.cluster(session.event).length;
  return `“${session.text.quote(spanOf(session.event))}”${mentions > 1 ? `, one of ${mentions} mentions` : ""}`;
}

/**
 * @param {Session} session
 * @param {Row} row
 */
function wording({ text }, row) {
  return [text.quote(spanOf(row.near)), TYPES[row.type]?.words ?? `no ${row.edges[0].family} edge to`, text.quote(spanOf(row.far))];
}

/**
 * @param {Session} session
 * @param {Row} row
 * @param {number} index
 */
function item(session, row, index) {
  const { text } = session;
  const [{ decided, suggested, score, family }] = row.edges;
  const [near, relation, far] = wording(session, row);
  const state = !decided ? percent(score) : decided === NONE ? "rejected" : !suggested ? "added" : decided === suggested ? "accepted" : "changed";
  const merged = row.edges.length > 1 ? `, ${row.edges.length} mentions` : "";
  const element = make("li", { className: `${decided ? "decided" : ""} ${decided === NONE ? "rejected" : ""}` },
    make("bdi", {}, near), make("span", { className: `relation ${family}` }, relation), make("bdi", {}, far), make("span", { className: "state" }, state + merged));
  const sentence = text.sentenceAt(parseInt(row.far));
  if (sentence !== session.sentence) {
    const [before, words, after] = text.around(spanOf(row.far), CONTEXT);
    element.append(make("p", { className: "muted", dir: "auto" }, `${sentence + 1}: ${before}`, make("b", {}, words), after));
  }
  element.dataset.row = String(index);
  return element;
}
