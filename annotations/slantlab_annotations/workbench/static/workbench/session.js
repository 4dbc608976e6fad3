/** @import { Saver } from "./saving.js" */
/** @import { Answer, Labels, Variable, Work } from "./types.js" */
import { Graph } from "./graph.js";
import { decisionsFrom, labelsFrom } from "./labels.js";
import { Questions } from "./questions.js";
import { Text } from "./text.js";

const LONGEST_PAUSE_MS = 60_000; // of a longer one, nothing counts as work

/** One article in the workbench: what the model suggests, what has been decided, and where the annotator is. */
export class Session {
  /** @type {"sentences" | "edges" | "check" | "story" | "map"} */
  mode = "sentences";
  /** @type {string | null} the event whose edges are shown, or none for the whole sentence's */
  event = null;
  sentence = 0;
  row = 0;
  /** @type {{ events: string[][], links: { source: string, edges: string[] }[] }} what the map shows: mentions, and edges' keys */
  mapped = { events: [], links: [] };
  /** @type {[near: string, far: string, family: string] | null} the selected edge, to find it again on a new map */
  pair = null;
  /** @type {number | null} the sentence that was called biased by the last key, after which the selection moved on */
  justBiased = null;
  /** @type {number[] | null} the scores that the corrected graph gives */
  rescored = null;
  /** @type {boolean | null} whether submitting also settles the undecided sentences, once the annotator has said */
  takeTheRest = null;
  /** @type {{ labels: Labels, sentence: number, question: Variable | null }[][]} what can be undone, and what redone */
  #history = [[], []];
  #box = "";
  #active = performance.now();

  /**
   * @param {Work} work
   * @param {string} url
   * @param {Saver} saver
   */
  constructor(work, url, saver) {
    this.work = work;
    this.url = url;
    this.text = new Text(work);
    this.saver = saver;
    const draft = this.saver.pending ?? work.draft;
    this.labels = labelsFrom(work, draft);
    this.seconds = draft?.seconds ?? 0;
    this.graph = new Graph(work, this.labels);
    const furniture = new Set(work.not_content);
    this.content = work.sentences.map((_, index) => index).filter((index) => !furniture.has(index));
    this.questions = new Questions(this);
    this.sentence = this.#whereToResume();
    this.questions.begin();
    const accepted = this.saver.submission?.conditions.accept_suggestions ?? (work.submitted_revision === null ? null : work.accepted_for);
    if (accepted !== null) this.takeTheRest = Array.isArray(accepted) ? accepted.includes("bias") : accepted;
  }

  /** On a sentence without a label if there is one, so that the first key overwrites nothing. */
  #whereToResume() {
    const { unfinished, content, labels, work } = this;
    const last = work.state === "reopened" || !work.ask_bias ? -1 : content.findLast((index) => labels.answers[index]) ?? -1;
    return unfinished.find((index) => index >= last) ?? unfinished[0] ?? content[0];
  }

  /** The sentences whose bias is asked for, and still open. */
  get undecided() {
    return this.work.ask_bias ? this.content.filter((index) => !this.labels.answers[index]) : [];
  }

  /** Those with any open question. */
  get unfinished() {
    return this.content.filter((index) => (this.work.ask_bias && !this.labels.answers[index]) || this.questions.waitsAt(index));
  }

  /** Whether a sentence can be marked as not content. A late question leaves that as it was. */
  get asksAboutContent() {
    return this.work.ask_bias || (this.questions.ofSentence.length > 0 && !this.work.owed.length);
  }

  get asksOfSentences() {
    return this.work.ask_bias || this.work.graph_review || this.questions.ofSentence.length > 0;
  }

  /** Only the papers' models give reasons. */
  get isExplainable() {
    const { prediction } = this.work;
    return Boolean(prediction && !prediction.source && !prediction.note);
  }

  get draft() {
    return { ...decisionsFrom(this.labels), seconds: Math.round(this.seconds) };
  }

  get corrections() {
    const { events, rejected_events, relations } = decisionsFrom(this.labels);
    return { events, rejected_events, relations };
  }

  /** Whether the listed edges come from all over the article, so that the text follows the selected one. */
  get roams() {
    return this.mode === "check" || this.mode === "story" || this.mode === "map";
  }

  /** The sentence whose voice and biased words are meant. */
  get detailed() {
    return this.justBiased !== null && this.labels.answers[this.justBiased] === "biased" ? this.justBiased : this.sentence;
  }

  /** The selected sentence's events. */
  get events() {
    return this.graph.events.filter((key) => this.text.sentenceAt(parseInt(key)) === this.sentence);
  }

  /**
   * @param {number} sentence
   * @returns {Answer | null}
   */
  suggestion(sentence) {
    const { prediction } = this.work;
    if (!prediction?.bias.length) return null;
    return prediction.bias[sentence] > prediction.threshold ? "biased" : "neutral";
  }

  /** @param {number} sentence */
  isQuoted(sentence) {
    return this.labels.quoted[sentence] ?? this.work.quoted[sentence];
  }

  /** @param {number | undefined} sentence */
  select(sentence) {
    if (sentence === undefined || sentence === this.sentence) return;
    Object.assign(this, { sentence, event: null, row: 0, justBiased: null });
    this.questions.arrive();
  }

  /** @param {number} steps */
  move(steps) {
    this.select(this.content[this.content.indexOf(this.sentence) + steps]);
  }

  /**
   * @param {(labels: Labels) => void} edit
   * @param {string} box names the one that is being typed in, whose letters are undone together
   */
  change(edit, box = "") {
    if (this.work.feedback) return;
    const labels = structuredClone(this.labels);
    edit(labels);
    this.questions.tidy(labels);
    if (JSON.stringify(labels) === JSON.stringify(this.labels)) return;
    if (!box || box !== this.#box) this.#history = [[...this.#history[0], { labels: this.labels, sentence: this.sentence, question: this.questions.active }], []];
    this.#box = box;
    this.#take(labels);
  }

  /** @param {0 | 1} direction back or forward */
  travel(direction) {
    const step = this.#history[direction].pop();
    if (!step) return;
    this.#history[1 - direction].push({ ...step, labels: this.labels });
    this.#box = "";
    this.select(step.sentence);
    this.#take(step.labels);
    this.questions.active = step.question;
  }

  /** @param {boolean} working false when the annotator comes back to the page */
  noteActivity(working) {
    const pause = performance.now() - this.#active;
    if (working && pause < LONGEST_PAUSE_MS) this.seconds += pause / 1000;
    this.#active = performance.now();
  }

  /** @param {Labels} labels */
  #take(labels) {
    const same = JSON.stringify([labels.events, labels.edges]) === JSON.stringify([this.labels.events, this.labels.edges]);
    this.labels = labels;
    if (!same) [this.graph, this.rescored] = [new Graph(this.work, labels), null];
    if (this.event && !this.graph.mentions.has(this.event)) this.event = null;
    this.saver.change(this.draft);
  }
}
