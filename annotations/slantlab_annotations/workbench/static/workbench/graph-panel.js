/** @import { Session } from "./session.js" */
/** @import { Row } from "./types.js" */
import { counted, find, make, percent } from "../dom.js";
import { inTextOrder, inverse, NONE, spanOf, TYPES } from "./labels.js";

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
  if (session.mode === "map") return { rows: session.mapped.links.map((link) => graph.rowOfLink(link)), hidden: 0 };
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
  const [editing, isMap] = [session.mode !== "sentences", session.mode === "map"];
  session.row = Math.max(0, Math.min(session.row, rows.length - 1));
  const selected = selectedRow(session);
  card.classList.toggle("editing", editing);
  find("main", HTMLElement).classList.toggle("mapping", isMap);
  find("#map", HTMLElement).hidden = !isMap;
  find("#map-button", HTMLElement).hidden = isMap;
  find("#link-tools", HTMLElement).hidden = !selected;
  find("[data-do=expand]", HTMLElement).hidden = !(isMap && session.event);
  paintMentions(session);
  find("#graph-title", HTMLElement).textContent = title(session);
  const unchecked = session.graph.toCheck.filter((edge) => !edge.decided).length;
  find("#check-button", HTMLElement).hidden = !session.graph.toCheck.length;
  find("#check-button span", HTMLElement).textContent = `${unchecked} to check`;
  find("#story-button", HTMLElement).hidden = !isMap;
  paintFilters(session, rows.length);
  paintTimeline(session);

  // A large map has hundreds of links, and listing them all at every key would make that slow.
  const isListed = (/** @type {number} */ index) => !isMap || index === session.row;
  const items = rows.map((row, index) => (isListed(index) && (selected || !isMap) ? item(session, row, index) : null));
  const note = hidden ? `Hidden: ${counted(hidden, "edge")} that ${hidden === 1 ? "follows" : "follow"} from others.` : rows.length ? "" : whyEmpty(session);
  list.replaceChildren(...items.filter((own) => own !== null), make("li", { className: "muted note" }, note));
  const current = selected && items[session.row];
  if (current) {
    current.ariaCurrent = "true";
    if (!isMap) current.scrollIntoView({ block: "nearest" });
  }

  find("[data-do=reverse]", HTMLButtonElement).disabled = inverse(rows[session.row]?.type) === rows[session.row]?.type;
  const [found, notice] = [session.graph.contradiction, find("#contradiction", HTMLElement)];
  const words = found ? `${found.problem}: ${found.rows.map((row) => wording(session, row).join(" ")).join("; ")}.` : "";
  notice.hidden = !found;
  if (notice.textContent !== words) notice.textContent = words;
  return selected;
}

/**
 * On the map, either an event or a link is selected.
 * @param {Session} session
 */
export function selectedRow(session) {
  const isOnAnEvent = session.mode === "map" && session.event;
  return session.mode === "sentences" || isOnAnEvent ? undefined : listed(session).rows.at(session.row);
}

/**
 * Those of the event that is selected on the map. Choosing one makes it the mention to link or to split off.
 * @param {Session} session
 */
function paintMentions(session) {
  const mentions = session.mode === "map" && session.event ? session.graph.cluster(session.event).toSorted(inTextOrder) : [];
  find("#mentions", HTMLElement).replaceChildren(...mentions.map((event) => {
    const button = eventButton(session, event);
    button.ariaPressed = String(event === session.event);
    return button;
  }));
}

/**
 * @param {Session} session
 * @param {string} event
 */
function eventButton(session, event) {
  const button = make("button", { className: "quiet" }, phrase(session, event));
  Object.assign(button.dataset, { event, sentence: String(session.text.sentenceAt(parseInt(event))) });
  return button;
}

/**
 * @param {Session} session
 * @param {number} shown how many rows the list has
 */
function paintFilters(session, shown) {
  find("#families", HTMLElement).hidden = session.roams;
  find("#families label span", HTMLElement).textContent = percent(confidence.valueAsNumber);
  for (const button of document.querySelectorAll("#families button")) button.ariaPressed = String(!filters.hiddenFamilies.has(button.getAttribute("data-do") ?? ""));
  const more = session.roams ? 0 : listed(session, false).rows.length - shown;
  find("#all-edges", HTMLElement).hidden = session.roams || Boolean(session.event) || (filters.keyEdgesOnly && more <= 0);
  find("#all-edges span", HTMLElement).textContent = filters.keyEdgesOnly ? `Show ${counted(more, "other edge")}` : "Show key edges only";
}

/** @param {Session} session */
function paintTimeline(session) {
  const events = session.mode === "story" ? session.graph.timeline : [];
  find("#timeline", HTMLElement).hidden = events.length < 2;
  find("#timeline ol", HTMLElement).replaceChildren(...events.map((event) => make("li", {}, eventButton(session, event))));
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
  const element = make("bdi", { className: "numbered" }, before, make("b", {}, word), after);
  element.dataset.number = String(text.sentenceAt(parseInt(event)) + 1);
  return element;
}

/** @param {Session} session */
function title(session) {
  if (session.mode === "story" || session.mode === "map") return "The story";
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
