/** @import { Answer, Labels, Work } from "./types.js" */
import { Graph } from "./graph.js";
import { decisionsFrom, labelsFrom } from "./labels.js";
import { Saver } from "./saving.js";
import { Text } from "./text.js";

const LONGEST_PAUSE_MS = 60_000; // of a longer one, nothing counts as work

/** One article in the workbench: what the model suggests, what has been decided, and where the annotator is. */
export class Session {
  /** @type {"sentences" | "edges" | "check" | "story"} */
  mode = "sentences";
  /** @type {string | null} the event whose edges are shown, or none for the whole sentence's */
  event = null;
  row = 0;
  /** @type {number[] | null} the scores that the corrected graph gives */
  rescored = null;
  /** @type {boolean | null} whether submitting also settles the undecided sentences, once the annotator has said */
  takeTheRest = null;
  /** @type {{ labels: Labels, sentence: number }[][]} what can be undone, and what redone */
  #history = [[], []];
  #active = performance.now();

  /**
   * @param {Work} work
   * @param {string} url
   * @param {string} store
   * @param {() => void} onSaved
   */
  constructor(work, url, store, onSaved) {
    this.work = work;
    this.url = url;
    this.text = new Text(work);
    this.saver = new Saver(url, `${store} ${work.id}`, work, onSaved);
    const draft = this.saver.pending ?? work.draft;
    this.labels = labelsFrom(work, draft);
    this.seconds = draft?.seconds ?? 0;
    this.graph = new Graph(work, this.labels);
    const furniture = new Set(work.not_content);
    this.content = work.sentences.map((_, index) => index).filter((index) => !furniture.has(index));
    this.sentence = this.#whereToResume();
    if (work.submitted_revision !== null) this.takeTheRest = work.accepted_suggestions;
    if (this.saver.submission) this.takeTheRest = this.saver.submission.conditions.accept_suggestions;
  }

  /** On a sentence without a label if there is one, so that the first key overwrites nothing. */
  #whereToResume() {
    const { undecided, content, labels } = this;
    const last = this.work.state === "reopened" ? -1 : content.findLast((index) => labels.answers[index]) ?? -1;
    return undecided.find((index) => index > last) ?? undecided[0] ?? content[0];
  }

  get undecided() {
    return this.content.filter((index) => !this.labels.answers[index]);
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
    return this.mode === "check" || this.mode === "story";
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
    return prediction && (prediction.bias[sentence] > prediction.threshold ? "biased" : "neutral");
  }

  /** @param {number} sentence */
  isQuoted(sentence) {
    return this.labels.quoted[sentence] ?? this.work.quoted[sentence];
  }

  /** @param {number | undefined} sentence */
  select(sentence) {
    if (sentence !== undefined && sentence !== this.sentence) Object.assign(this, { sentence, event: null, row: 0 });
  }

  /** @param {number} steps */
  move(steps) {
    this.select(this.content[this.content.indexOf(this.sentence) + steps]);
  }

  /** @param {(labels: Labels) => void} edit */
  change(edit) {
    if (this.work.feedback) return;
    const labels = structuredClone(this.labels);
    edit(labels);
    if (JSON.stringify(labels) === JSON.stringify(this.labels)) return;
    this.#history = [[...this.#history[0], { labels: this.labels, sentence: this.sentence }], []];
    this.#take(labels);
  }

  /** @param {0 | 1} direction back or forward */
  travel(direction) {
    const step = this.#history[direction].pop();
    if (!step) return;
    this.#history[1 - direction].push({ labels: this.labels, sentence: step.sentence });
    this.select(step.sentence);
    this.#take(step.labels);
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
