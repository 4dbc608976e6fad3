/** @import { Session } from "./session.js" */
import { find, make } from "../dom.js";
import { keyOf, spanOf } from "./labels.js";
import { NONE_OF_THESE, optionsIn } from "./variables.js";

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
      if (index === 0 || /[\r\n\u2028\u2029]/.test(gap)) paragraphs.push(make("p", { dir: work.direction, lang: work.language }));
      paragraphs.at(-1)?.append(gap, this.elements[index]);
      end = sentence.end;
    });
    paragraphs.at(-1)?.append(text.quote({ start: end, end: text.letters.length }));
    find("#text", HTMLElement).replaceChildren(...paragraphs);
    Object.assign(find("#headline", HTMLElement), { textContent: work.title || "Untitled", dir: work.direction, lang: work.language });
  }

  /** @param {string[]} lit the events at the ends of the selected edge */
  paint(lit) {
    const { session } = this;
    const marks = this.elements.map(() => /** @type {[string, string][]} */ ([]));
    /** @type {(key: string, look: string) => void} */
    const mark = (key, look) => { marks[session.text.sentenceAt(parseInt(key))].push([key, look]); };
    for (const span of session.labels.spans) mark(keyOf(span), "span");
    const { questions } = session;
    for (const variable of questions.ofSentence.filter(({ unit }) => unit === "span")) {
      for (const sentence of session.content) for (const span of questions.marks(variable, sentence)) mark(keyOf(span), "span");
    }
    if (questions.words) mark(keyOf(questions.words), "dragged");
    const isMap = session.mode === "map";
    const chosen = isMap && session.event ? session.graph.cluster(session.event) : [session.event];
    const events = isMap ? session.mapped.events.flat() : session.work.graph_review ? session.events : [];
    for (const key of events) mark(key, chosen.includes(key) ? "event lit" : "event");
    for (const key of lit) mark(key, "event lit");
    this.elements.forEach((element, index) => {
      const look = this.#look(index);
      if (element.className !== look) element.className = look;
      const isCurrent = index === session.sentence && session.asksOfSentences;
      if ((element.ariaCurrent === "true") !== isCurrent) element.ariaCurrent = isCurrent ? "true" : null;
      const answers = this.#tag(index);
      if ((element.dataset.answers ?? "") !== answers) element.dataset.answers = answers;
      if (this.painted[index] === (this.painted[index] = marks[index].join())) return;
      element.replaceChildren(...this.#pieces(index, marks[index]));
    });
  }

  reveal() {
    this.elements[this.session.sentence].scrollIntoView({ block: "nearest" });
  }

  /** The sentence in which someone began to drag the mouse, and its words that they dragged over. */
  get dragged() {
    const selection = getSelection();
    const range = selection && !selection.isCollapsed ? selection.getRangeAt(0) : null;
    const sentence = this.elements.findIndex((element) => range?.intersectsNode(element));
    if (!range || sentence < 0) return null;
    const { text, work } = this.session;
    /** @type {(node: Node, offset: number) => number} */
    const lettersBefore = (node, offset) => {
      const before = new Range();
      before.setStart(this.elements[sentence], 0);
      before.setEnd(node, offset);
      return before.toString().length;
    };
    // A blacked-out name is shown shorter than it is, so places are compared as they are shown.
    /** @param {number} end */
    const shownAt = (end) => text.quote({ start: work.sentences[sentence].start, end }).length;
    const [from, to] = [lettersBefore(range.startContainer, range.startOffset), lettersBefore(range.endContainer, range.endOffset)];
    const words = text.words(sentence).filter(({ start, end }) => shownAt(start) < to && from < shownAt(end));
    return words.length ? { sentence, words: { start: words[0].start, end: words[words.length - 1].end } } : null;
  }

  /** False if the selected sentence has been scrolled out of the window, or under the bar at its top. */
  get showsSelection() {
    const { top, bottom } = this.elements[this.session.sentence].getBoundingClientRect();
    const panel = document.querySelector("aside");
    const covered = panel && getComputedStyle(panel).position === "fixed" ? panel.offsetHeight : 0; // on a phone
    return bottom > find("header", HTMLElement).getBoundingClientRect().bottom && top < innerHeight - covered;
  }

  /** @param {number} index */
  #look(index) {
    const { session } = this;
    if (this.furniture.has(index) || session.labels.answers[index] === "furniture") return "sentence furniture";
    if (!session.work.ask_bias) {
      const isAnswered = session.questions.ofSentence.some((variable) => session.questions.value(variable, index) !== null);
      return isAnswered && !session.questions.waitsAt(index) ? "sentence neutral" : "sentence";
    }
    const [answer, settled] = [session.labels.answers[index], session.work.feedback?.bias[index] ?? null];
    const wrong = settled !== null && answer !== (settled ? "biased" : "neutral");
    const open = [session.suggestion(index) === "biased" && "suggested", this.doubtful.has(index) && "doubtful"];
    return ["sentence", ...(answer ? [answer] : open), wrong && "differs"].filter(Boolean).join(" ");
  }

  /**
   * What stands after the sentence: its answers to the project's own questions, and its voice where that matters.
   * @param {number} index
   */
  #tag(index) {
    const { session, session: { questions, labels } } = this;
    const chosen = questions.ofSentence.flatMap((variable) => (variable.kind === "text" ? [] : optionsIn(questions.value(variable, index))));
    const isSaid = labels.quoted[index] !== null || (labels.answers[index] === "biased" && session.isQuoted(index));
    const voice = isSaid ? [session.isQuoted(index) ? "quoted" : "own voice"] : [];
    return [...voice, ...chosen.filter((option) => option !== NONE_OF_THESE)].join(" · ");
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
      piece.dataset.event = over.find((span) => span.look.startsWith("event"))?.key ?? "";
      return piece;
    });
  }
}
