/** @import { Draft, Saved, Submission, Work } from "./types.js" */
import { request } from "../request.js";
import { KeptWork, onNewSentences } from "./kept.js";
import { asNamedNow } from "./variables.js";

const PAUSE_MS = 300;
const RETRY_MS = 2000;

// New with every page load. The browser's own per-tab storage would not do, since a duplicated tab gets a copy of it.
const writer = crypto.getRandomValues(new Uint32Array(3)).join("-");

/**
 * Keeps one article's work safe. A change goes to the browser's storage at once and to the server soon after, one
 * request at a time. What the server has not acknowledged is sent again, also after a reload.
 */
export class Saver {
  /** @type {"saved" | "saving" | "offline" | "signed out" | "conflict" | "refused"} */
  state = "saved";
  detail = "";
  /** @type {Draft | null} the latest draft, while the server has not acknowledged it */
  pending = null;
  /** @type {Submission | null} one that the server has not acknowledged; it goes before any later draft */
  submission = null;
  #refusal = ""; // of the last submission, which stays on show while its draft is saved
  #timer = 0;
  /** @type {Promise<unknown>} */
  #turn = Promise.resolve();

  /**
   * @param {string} url
   * @param {string} store what its keys in the browser's storage begin with
   * @param {Work} work which is brought up to date when a submission is acknowledged
   * @param {() => void} onChange
   */
  constructor(url, store, work, onChange) {
    this.url = url;
    this.work = work;
    this.onChange = onChange;
    this.revision = work.revision;
    this.sequence = work.sequence;
    this.kept = new KeptWork(store, writer);
    const kept = this.kept.takeOver();
    if (!kept) return;
    const sentences = kept.sentences ?? work.sentences;
    if (kept.draft.bias.length !== sentences.length) return;
    const sameSentences = JSON.stringify(sentences) === JSON.stringify(work.sentences);
    for (const draft of [kept.draft, kept.submission?.draft]) if (draft) draft.answers = asNamedNow(draft.answers ?? {}, work.variables);
    this.pending = sameSentences ? kept.draft : onNewSentences(kept.draft, sentences, work);
    this.submission = sameSentences ? kept.submission ?? null : null;
    // The server may be one save further than the copy says, if that page never heard the answer.
    if (kept.revision === work.revision || kept.writer === work.writer) this.change(this.pending);
    else [this.state, this.revision] = ["conflict", kept.revision];
    if (kept.submission && !sameSentences) this.#refusal = "It is not submitted, since a reviewer changed some sentences. Look them over, and submit again.";
  }

  /** Whether leaving the page now would lose work, or put off a submission. */
  get atRisk() {
    return Boolean(this.submission || (this.pending && !this.kept.isSafe));
  }

  /** @param {Draft} draft */
  change(draft) {
    this.pending = draft;
    this.#refusal = "";
    this.#keep();
    if (this.state === "conflict") return;
    if (this.state === "saved" || this.state === "refused") this.state = "saving";
    this.#later(PAUSE_MS);
  }

  /**
   * Says whether the server has it. If the server cannot be reached, it is sent again until it can.
   * @param {Draft} draft
   * @param {Submission["conditions"]} conditions
   */
  async submit(draft, conditions) {
    this.submission = { draft, conditions };
    this.change(draft);
    await this.flush();
    return !this.submission && !this.#refusal;
  }

  flush() {
    const result = this.#turn.then(() => this.#send());
    this.#turn = result;
    return result;
  }

  /**
   * After a conflict, goes on from the server's revision with this page's work.
   * @param {Work} work
   */
  overrule(work) {
    [this.revision, this.sequence, this.state] = [work.revision, work.sequence, "saving"];
    this.flush();
  }

  /**
   * After a conflict in which the sentences changed, leaves this page's work for the saver that comes next.
   * @param {Work} work
   */
  handOver(work) {
    clearTimeout(this.#timer);
    this.revision = work.revision;
    this.#keep();
  }

  discard() {
    clearTimeout(this.#timer);
    this.pending = null;
    this.submission = null;
    this.kept.remove();
  }

  /** @param {number} delay */
  #later(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), delay);
  }

  #keep() {
    const { pending: draft, submission, revision, work: { sentences } } = this;
    if (draft) this.kept.put({ draft, submission, sentences, revision, writer, time: Date.now() });
  }

  async #send() {
    const { submission } = this;
    const draft = submission?.draft ?? this.pending;
    if (!draft || this.state === "conflict") return;
    const body = { ...draft, ...submission?.conditions, revision: this.revision, writer, sequence: ++this.sequence };
    const { ok, status, data } = await request("PUT", this.url + (submission ? "annotation/" : "draft/"), body);
    if (ok) this.#acknowledged(data, draft, submission);
    else if (status === 409) this.state = "conflict";
    else if (status === 401 || !status || status >= 500 || /CSRF/.test(data.detail)) {
      this.state = status === 401 || status === 403 ? "signed out" : "offline";
      this.#later(RETRY_MS);
    } else {
      this.state = "refused";
      if (submission && submission === this.submission) [this.submission, this.#refusal] = [null, data.detail];
      this.#keep();
    }
    this.detail = ok ? this.#refusal : data.detail;
    this.onChange();
  }

  /**
   * @param {Saved} saved
   * @param {Draft} draft
   * @param {Submission | null} submission
   */
  #acknowledged(saved, draft, submission) {
    this.revision = saved.revision;
    Object.assign(this.work, saved);
    if (this.submission === submission) this.submission = null;
    if (!this.submission && (!this.pending || JSON.stringify(this.pending) === JSON.stringify(draft))) this.discard();
    this.state = this.pending ? "saving" : "saved";
    if (!this.pending) return;
    this.#keep();
    this.#later(PAUSE_MS);
  }
}
