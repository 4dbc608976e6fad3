/** @import { Session } from "./session.js" */
/** @import { Row } from "./types.js" */
import { counted, find, make, percent } from "../dom.js";
import { inverse, NONE, spanOf, TYPES } from "./labels.js";

const CONTEXT = 45; // letters on each side of a far event

/** What the list leaves out. The choice lasts from one article to the next. */
export const filters = { hiddenFamilies: new Set(/** @type {string[]} */ ([])), keyEdgesOnly: true };
export const confidence = find("#confidence", HTMLInputElement);

/**
 * One event shows all its edges, since the annotator asked for that very one.
 * @param {Session} session
 */
export function listed(session, keyEdgesOnly = filters.keyEdgesOnly && !session.event) {
  const { graph } = session;
  if (session.mode === "check") return { rows: graph.toCheck.map((edge) => graph.row(edge, true)), hidden: 0 };
  if (session.mode === "story") return { rows: graph.story, hidden: 0 };
  const least = confidence.valueAsNumber;
  const events = session.event ? [session.event] : session.events;
  return graph.neighbourhood(events, (edge) => !filters.hiddenFamilies.has(edge.family) && edge.score >= least && Boolean(edge.isKey || !keyEdgesOnly));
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
  find("#story-button", HTMLElement).hidden = !session.work.prediction || session.mode === "story";
  paintFilters(session, rows.length);
  paintTimeline(session);

  const items = rows.map((row, index) => item(session, row, index));
  const note = hidden ? `Hidden: ${counted(hidden, "edge")} that ${hidden === 1 ? "follows" : "follow"} from others.` : rows.length ? "" : whyEmpty(session);
  list.replaceChildren(...items, make("li", { className: "muted note" }, note));
  if (editing && items[session.row]) {
    items[session.row].ariaCurrent = "true";
    items[session.row].scrollIntoView({ block: "nearest" });
  }

  find("[data-do=reverse]", HTMLButtonElement).disabled = inverse(rows[session.row]?.type) === rows[session.row]?.type;
  const [found, notice] = [session.graph.contradiction, find("#contradiction", HTMLElement)];
  const words = found ? `${found.problem}: ${found.rows.map((row) => wording(session, row).join(" ")).join("; ")}.` : "";
  notice.hidden = !found;
  if (notice.textContent !== words) notice.textContent = words;
  return editing ? rows[session.row] : undefined;
}

/**
 * @param {Session} session
 * @param {number} shown how many rows the list has
 */
function paintFilters(session, shown) {
  find("#families", HTMLElement).hidden = session.roams;
  find("#families label span", HTMLElement).textContent = percent(confidence.valueAsNumber);
  for (const button of document.querySelectorAll("#families button")) button.ariaPressed = String(!filters.hiddenFamilies.has(button.getAttribute("data-do") ?? ""));
  const more = listed(session, false).rows.length - shown;
  find("#all-edges", HTMLElement).hidden = session.roams || Boolean(session.event) || (filters.keyEdgesOnly && more <= 0);
  find("#all-edges span", HTMLElement).textContent = filters.keyEdgesOnly ? `Show ${counted(more, "other edge")}` : "Show key edges only";
}

/** @param {Session} session */
function paintTimeline(session) {
  const events = session.mode === "story" ? session.graph.timeline : [];
  find("#timeline", HTMLElement).hidden = events.length < 2;
  find("#timeline ol", HTMLElement).replaceChildren(...events.map((event) => {
    const button = make("button", { className: "quiet" }, phrase(session, event));
    Object.assign(button.dataset, { event, sentence: String(session.text.sentenceAt(parseInt(event))) });
    return make("li", {}, button);
  }));
}

/** @param {Session} session */
function whyEmpty(session) {
  if (session.roams) return session.work.prediction ? "The model has no such edge for this article." : "The edges that you add are listed here.";
  if (!session.events.length) return "This sentence has no events. In the editor, + adds one.";
  return listed(session, false).rows.length ? "No key edge starts or ends here." : "No edge starts or ends here.";
}

/**
 * @param {Session} session
 * @param {string} event
 */
function phrase({ text, graph }, event) {
  const [before, word, after] = text.phrase(spanOf(event), graph.phrases.get(event) ?? []);
  return make("bdi", {}, before, make("b", {}, word), after);
}

/** @param {Session} session */
function title(session) {
  if (session.mode === "story") return "The story";
  if (session.mode === "check") return "Edges worth checking";
  if (!session.event) return "Its edges";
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
  const [, relation] = wording(session, row);
  const state = !decided ? percent(score) : decided === NONE ? "rejected" : !suggested ? "added" : decided === suggested ? "accepted" : "changed";
  const merged = row.edges.length > 1 ? `, ${row.edges.length} mentions` : "";
  const element = make("li", { className: `${decided ? "decided" : ""} ${decided === NONE ? "rejected" : ""}` },
    make("span", { className: "claim" }, phrase(session, row.near), " ", make("span", { className: `relation ${family}` }, relation), " ", phrase(session, row.far)),
    make("span", { className: "state" }, state + merged));
  const sentence = text.sentenceAt(parseInt(row.far));
  const isSelected = session.mode !== "sentences" && index === session.row;
  // A phrase says enough until the annotator comes to judge the edge.
  if (sentence !== session.sentence && (isSelected || !session.graph.phrases.has(row.far))) {
    const [before, words, after] = text.around(spanOf(row.far), CONTEXT);
    element.append(make("p", { className: "muted", dir: "auto" }, `${sentence + 1}: ${before}`, make("b", {}, words), after));
  }
  element.dataset.row = String(index);
  return element;
}
