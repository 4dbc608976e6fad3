/** @import { Session } from "./session.js" */
/** @import { Labels, Mark, Span, Value, Variable } from "./types.js" */
import { NONE_OF_THESE, bySentence, optionsIn, takesSeveral, valueIn } from "./variables.js";

/** The project's own questions about one article: which apply, what is answered, and which one the digits go to. */
export class Questions {
  /** @type {Variable | null} */
  active = null;
  /** @type {Span | null} the words that were dragged over, for a span variable */
  words = null;

  /** @param {Session} session */
  constructor(session) {
    const { variables, owed } = session.work;
    const asked = variables.filter((variable) => !variable.retired && (!owed.length || owed.includes(variable.name)));
    this.session = session;
    this.ofArticle = asked.filter((variable) => !bySentence(variable));
    this.ofSentence = asked.filter(bySentence);
  }

  /** Those that apply now, in the order on the page. */
  get shown() {
    return [...this.ofArticle, ...this.ofSentence].filter((variable) => this.applies(variable));
  }

  /** Whether Space and Backspace go to the active question, rather than to the sentence's bias. */
  get hasTheKeys() {
    const { active, session } = this;
    if (!active || !session.work.ask_bias) return Boolean(active);
    return bySentence(active) ? Boolean(session.labels.answers[session.sentence]) : takesSeveral(active) && this.value(active) !== null;
  }

  /** @param {Variable} variable */
  value(variable, sentence = this.session.sentence) {
    return valueIn(this.session.labels.given, variable, sentence);
  }

  /** @param {Variable} variable */
  suggestion(variable, sentence = this.session.sentence) {
    return valueIn(this.session.work.suggested_answers, variable, sentence);
  }

  /** @param {Variable} variable */
  applies(variable, sentence = this.session.sentence, labels = this.session.labels) {
    if (bySentence(variable) && labels.answers[sentence] === "furniture") return false;
    return Object.entries(variable.asked_if ?? {}).every(([name, wanted]) => this.#standing(name, sentence, labels).some((option) => wanted.includes(option)));
  }

  /**
   * The sentences that it applies to, and that have no answer to it.
   * @param {Variable} variable
   */
  unanswered(variable) {
    return this.session.content.filter((sentence) => this.applies(variable, sentence) && this.value(variable, sentence) === null);
  }

  /**
   * Free text may always be left out.
   * @param {number} sentence
   */
  waitsAt(sentence) {
    return this.ofSentence.some((variable) => variable.kind !== "text" && this.applies(variable, sentence) && this.value(variable, sentence) === null);
  }

  begin() {
    this.active = this.#firstOpen(this.ofArticle) ?? this.#firstOfTheSentence();
  }

  /** After another sentence was selected. */
  arrive() {
    this.words = null;
    this.active = this.#firstOfTheSentence() ?? this.#firstOpen(this.ofArticle);
  }

  /** @param {number} steps */
  move(steps) {
    const { shown } = this;
    const from = this.active ? shown.indexOf(this.active) : steps > 0 ? -1 : 0;
    this.active = shown.at((from + steps) % shown.length) ?? null;
  }

  /**
   * Goes on to the next open question, and after a sentence's last one to the next sentence.
   * @param {Variable | null} answered none for the sentence's bias
   */
  advance(answered) {
    const { session } = this;
    const alike = answered && !bySentence(answered) ? this.ofArticle : this.ofSentence;
    this.active = this.#firstOpen(alike.slice(answered ? alike.indexOf(answered) + 1 : 0));
    if (this.active) return;
    if (alike === this.ofArticle) {
      this.active = this.#firstOpen(this.ofSentence);
      if (this.active || session.work.ask_bias) return;
    }
    if (session.work.ask_bias && !session.labels.answers[session.sentence]) return;
    const next = session.content.find((sentence) => sentence > session.sentence && (session.work.ask_bias || this.ofSentence.some((variable) => this.applies(variable, sentence))));
    if (next !== undefined) session.select(next);
    else if (alike !== this.ofArticle) this.active = this.#firstOpen(this.ofArticle);
  }

  /**
   * @param {Variable} variable
   * @param {Value | null} value
   * @param {number[]} sentences
   */
  answer(variable, value, sentences = [this.session.sentence], isTyped = false) {
    this.session.change(({ given }) => {
      if (!bySentence(variable)) given[variable.name] = value;
      else given[variable.name] = this.session.work.sentences.map((_, index) => (sentences.includes(index) ? value : valueIn(given, variable, index)));
    }, isTyped ? `${variable.name} ${bySentence(variable) ? sentences : ""}` : "");
  }

  /**
   * One of several options is switched on or off. Any other answer is given, and the next question follows.
   * @param {Variable} variable
   * @param {string} option
   */
  choose(variable, option) {
    this.active = variable;
    if (!takesSeveral(variable) || option === NONE_OF_THESE) {
      this.answer(variable, takesSeveral(variable) ? [] : option);
      this.advance(variable);
      return;
    }
    const before = optionsIn(this.value(variable));
    const chosen = (variable.options ?? []).map(({ name }) => name).filter((name) => before.includes(name) !== (name === option));
    this.answer(variable, chosen.length ? chosen : null);
  }

  /** @param {Variable} variable */
  marks(variable, sentence = this.session.sentence) {
    return variable.unit === "span" ? /** @type {Mark[]} */ (this.value(variable, sentence) ?? []) : [];
  }

  /**
   * Where each mark takes one option, a second choice for the same words replaces the first.
   * @param {Variable} variable
   * @param {Mark} mark
   */
  mark(variable, mark) {
    const others = this.marks(variable).filter(({ start, end, value }) => start !== mark.start || end !== mark.end || (variable.kind === "many" && value !== mark.value));
    this.answer(variable, [...others, mark].sort((a, b) => a.start - b.start || a.end - b.end));
    [this.active, this.words] = [variable, null];
  }

  /** Keeps the answer that there is, or takes the suggestion. Where several can be chosen, it falls back on none. */
  confirm() {
    const { active } = this;
    if (!active) return;
    const value = this.value(active) ?? this.suggestion(active) ?? (takesSeveral(active) && active.kind !== "text" ? [] : null);
    if (value === null && active.kind !== "text") return;
    this.answer(active, value);
    this.advance(active);
  }

  /**
   * Takes out of `labels` the answers to questions that an edit has just ruled out, and any variable without answers.
   * @param {Labels} labels
   */
  tidy(labels) {
    const { given } = labels;
    for (const variable of this.session.work.variables.filter(({ name }) => Object.hasOwn(given, name))) {
      /** @type {(value: Value | null, sentence: number) => Value | null} */
      const kept = (value, sentence) => (value !== null && !this.applies(variable, sentence, labels) && this.applies(variable, sentence) ? null : value);
      given[variable.name] = bySentence(variable) ? given[variable.name].map(kept) : kept(given[variable.name], 0);
      const values = bySentence(variable) ? given[variable.name] : [given[variable.name]];
      if (values.every((/** @type {Value | null} */ value) => value === null)) delete given[variable.name];
    }
  }

  /** @param {Variable[]} variables */
  #firstOpen(variables) {
    return variables.find((variable) => this.applies(variable) && this.value(variable) === null) ?? null;
  }

  #firstOfTheSentence() {
    return this.#firstOpen(this.ofSentence) ?? this.ofSentence.find((variable) => this.applies(variable)) ?? null;
  }

  /**
   * The options of an earlier variable's answer. A suggestion that was submitted untouched is an answer too.
   * @param {string} name
   * @param {number} sentence
   * @param {Labels} labels
   */
  #standing(name, sentence, labels) {
    const { work } = this.session;
    const wasAccepted = work.accepted_for.includes(name);
    if (name === "leaning") return optionsIn(labels.leaning);
    if (name === "bias") {
      const answer = labels.answers[sentence] ?? (wasAccepted ? this.session.suggestion(sentence) : null);
      return answer === "biased" ? ["biased"] : answer === "neutral" ? ["not biased"] : [];
    }
    const earlier = work.variables.find((variable) => variable.name === name);
    return earlier ? optionsIn(valueIn(labels.given, earlier, sentence) ?? (wasAccepted ? this.suggestion(earlier, sentence) : null)) : [];
  }
}
