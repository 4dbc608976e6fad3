/** @import { Session } from "./session.js" */
import { find, make } from "../dom.js";
import { keyOf, spanOf } from "./labels.js";

/** The article in its paragraphs. Painting touches only the sentences that look different. */
export class ArticleView {
  /** @param {Session} session */
  constructor(session) {
    const { work, text } = session;
    this.session = session;
    this.elements = work.sentences.map((_, index) => {
      const element = make("span");
      element.dataset.sentence = String(index);
      return element;
    });
    /** @type {string[]} */
    this.painted = [];
    this.doubtful = new Set(work.doubtful);
    this.furniture = new Set(work.not_content);
    /** @type {HTMLElement[]} */
    const paragraphs = [];
    let end = 0;
    work.sentences.forEach((sentence, index) => {
      const gap = text.quote({ start: end, end: sentence.start });
      if (index === 0 || /[\r\n\u2028\u2029]/.test(gap)) paragraphs.push(make("p", { dir: "auto" }));
      paragraphs.at(-1)?.append(gap, this.elements[index]);
      end = sentence.end;
    });
    paragraphs.at(-1)?.append(text.quote({ start: end, end: text.letters.length }));
    find("#text", HTMLElement).replaceChildren(...paragraphs);
    find("#headline", HTMLElement).textContent = work.title || "Untitled";
  }

  /** @param {string[]} lit the events at the ends of the selected edge */
  paint(lit) {
    const { session } = this;
    const marks = this.elements.map(() => /** @type {[string, string][]} */ ([]));
    /** @type {(key: string, look: string) => void} */
    const mark = (key, look) => { marks[session.text.sentenceAt(parseInt(key))].push([key, look]); };
    for (const span of session.labels.spans) mark(keyOf(span), "span");
    if (session.work.graph_review) for (const key of session.events) mark(key, key === session.event ? "event lit" : "event");
    for (const key of lit) mark(key, "event lit");
    this.elements.forEach((element, index) => {
      const look = this.#look(index);
      if (element.className !== look) element.className = look;
      if ((element.ariaCurrent === "true") !== (index === session.sentence)) element.ariaCurrent = index === session.sentence ? "true" : null;
      if (this.painted[index] === (this.painted[index] = marks[index].join())) return;
      element.replaceChildren(...this.#pieces(index, marks[index]));
    });
  }

  reveal() {
    this.elements[this.session.sentence].scrollIntoView({ block: "nearest" });
  }

  /** False if the selected sentence has been scrolled out of the window, or under the bar at its top. */
  get showsSelection() {
    const { top, bottom } = this.elements[this.session.sentence].getBoundingClientRect();
    return bottom > find("header", HTMLElement).getBoundingClientRect().bottom && top < innerHeight;
  }

  /** @param {number} index */
  #look(index) {
    const { session } = this;
    if (this.furniture.has(index)) return "sentence furniture";
    const [answer, settled] = [session.labels.answers[index], session.work.feedback?.bias[index] ?? null];
    const wrong = settled !== null && answer !== (settled ? "biased" : "neutral");
    const open = [session.suggestion(index) === "biased" && "suggested", this.doubtful.has(index) && "doubtful"];
    return ["sentence", ...(answer ? [answer] : open), wrong && "differs"].filter(Boolean).join(" ");
  }

  /**
   * @param {number} index
   * @param {[string, string][]} marks
   */
  #pieces(index, marks) {
    const { start, end } = this.session.work.sentences[index];
    const spans = marks.map(([key, look]) => ({ ...spanOf(key), key, look }));
    const cuts = [...new Set([start, end, ...spans.flatMap((span) => [span.start, span.end])])].filter((cut) => start <= cut && cut <= end).sort((a, b) => a - b);
    return cuts.slice(1).map((cut, place) => {
      const over = spans.filter((span) => span.start <= cuts[place] && cut <= span.end);
      const words = this.session.text.quote({ start: cuts[place], end: cut });
      if (!over.length) return words;
      const piece = make("span", { className: over.map((span) => span.look).join(" ") }, words);
      piece.dataset.event = over.find((span) => span.look !== "span")?.key ?? "";
      return piece;
    });
  }
}
