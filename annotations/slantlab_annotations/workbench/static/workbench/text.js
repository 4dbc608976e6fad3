/** @import { Span, Work } from "./types.js" */

const WORDS = new Intl.Segmenter("en", { granularity: "word" });

/** An article's text by code points, which is what offsets count. JavaScript's strings count UTF-16 units. */
export class Text {
  /** @param {Work} work */
  constructor(work) {
    this.letters = Array.from(work.text);
    this.sentences = work.sentences;
  }

  /** @param {Span} span */
  quote(span) {
    return this.letters.slice(span.start, span.end).join("").replace(/█[█\u2060]*/g, "████"); // a mask is filled up to keep the offsets
  }

  /** @param {number} offset */
  sentenceAt(offset) {
    let [low, high] = [0, this.sentences.length - 1];
    while (low < high) {
      const middle = Math.ceil((low + high) / 2);
      if (this.sentences[middle].start <= offset) low = middle;
      else high = middle - 1;
    }
    return low;
  }

  /**
   * Its words and emoji, without spaces and punctuation.
   * @param {number} sentence
   */
  words(sentence) {
    let { start } = this.sentences[sentence];
    return [...WORDS.segment(this.letters.slice(start, this.sentences[sentence].end).join(""))].flatMap(({ segment, isWordLike }) => {
      const span = { start, end: start += Array.from(segment).length };
      return isWordLike || /\p{Extended_Pictographic}/u.test(segment) ? [span] : [];
    });
  }

  /**
   * An event's phrase: the words before its own, that word, and the words after it.
   * @param {Span} span
   * @param {Span[]} stretches
   */
  phrase(span, stretches) {
    const before = stretches.filter(({ start }) => start <= span.start).map(({ start, end }) => this.quote({ start, end: Math.min(end, span.start) }));
    const after = stretches.filter(({ end }) => end >= span.end).map(({ start, end }) => this.quote({ start: Math.max(start, span.end), end }));
    return [before.join(" "), this.quote(span), after.join(" ")];
  }

  /**
   * The text before a span, the span, and the text after it, within its sentence.
   * @param {Span} span
   * @param {number} reach
   */
  around(span, reach) {
    const sentence = this.sentences[this.sentenceAt(span.start)];
    const [start, end] = [Math.max(sentence.start, span.start - reach), Math.min(sentence.end, span.end + reach)];
    const [before, after] = [this.quote({ start, end: span.start }), this.quote({ start: span.end, end })];
    return [start > sentence.start ? before.replace(/^\S*\s/, "…") : before, this.quote(span), end < sentence.end ? after.replace(/\s\S*$/, "…") : after];
  }
}
