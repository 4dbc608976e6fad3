/** @import { Draft, Work } from "./types.js" */
import { request } from "../request.js";

const PAUSE_MS = 300;
const RETRY_MS = 2000;

// This tab's name survives a reload, so that the server knows its saves from another tab's.
const writer = sessionStorage.getItem("writer") ?? crypto.getRandomValues(new Uint32Array(3)).join("-");
sessionStorage.setItem("writer", writer);

/**
 * Keeps one article's draft safe. A change goes to the browser's storage at once and to the server soon after, one
 * request at a time. What the server has not acknowledged is sent again, also after a reload.
 */
export class Saver {
  /** @type {"saved" | "saving" | "offline" | "signed out" | "conflict" | "refused"} */
  state = "saved";
  detail = "";
  /** @type {Draft | null} what the server has not acknowledged */
  pending = null;
  #timer = 0;
  /** @type {Promise<unknown>} */
  #turn = Promise.resolve();

  /**
   * @param {string} url
   * @param {string} store its key in the browser's storage
   * @param {Work} work
   * @param {() => void} onChange
   */
  constructor(url, store, work, onChange) {
    this.url = url;
    this.store = store;
    this.onChange = onChange;
    this.revision = work.revision;
    this.sequence = work.sequence;
    const kept = JSON.parse(localStorage.getItem(store) ?? "null");
    if (kept?.draft.bias.length !== work.sentences.length) return;
    this.pending = kept.draft;
    if (kept.revision === work.revision || kept.writer === work.writer) this.change(kept.draft);
    else this.state = "conflict";
  }

  /** @param {Draft} draft */
  change(draft) {
    this.pending = draft;
    this.#keep();
    if (this.state === "conflict") return;
    if (this.state === "saved" || this.state === "refused") this.state = "saving";
    this.#later(PAUSE_MS);
  }

  /**
   * Gives the server's answer, or `null` if the work is not submitted.
   * @param {Draft} draft
   * @param {object} conditions
   */
  submit(draft, conditions) {
    this.change(draft);
    return this.#send("annotation/", conditions);
  }

  flush() {
    return this.#send("draft/", {});
  }

  /**
   * After a conflict, goes on from the server's revision with this tab's work.
   * @param {Work} work
   */
  overrule(work) {
    [this.revision, this.sequence, this.state] = [work.revision, work.sequence, "saving"];
    this.flush();
  }

  discard() {
    clearTimeout(this.#timer);
    this.pending = null;
    localStorage.removeItem(this.store);
  }

  /** @param {number} delay */
  #later(delay) {
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.flush(), delay);
  }

  #keep() {
    try {
      localStorage.setItem(this.store, JSON.stringify({ draft: this.pending, revision: this.revision, writer }));
    } catch {
      // A full storage costs only the copy that would outlive this tab; the page warns before it is closed.
    }
  }

  /**
   * @param {string} route
   * @param {object} conditions
   */
  #send(route, conditions) {
    const wanted = this.pending;
    const result = this.#turn.then(async () => {
      const draft = route === "draft/" ? this.pending : wanted;
      if (!draft || this.state === "conflict") return null;
      const body = { ...draft, ...conditions, revision: this.revision, writer, sequence: ++this.sequence };
      const { ok, status, data } = await request("PUT", this.url + route, body);
      if (ok) {
        this.revision = data.revision;
        if (this.pending === draft || !this.pending) this.discard();
        else this.#keep();
        this.state = this.pending ? "saving" : "saved";
      } else if (status === 409) this.state = "conflict";
      else if (status === 401 || !status || status >= 500 || /CSRF/.test(data.detail)) {
        this.state = status === 401 || status === 403 ? "signed out" : "offline";
        this.#later(RETRY_MS);
      } else this.state = "refused";
      this.detail = ok ? "" : data.detail;
      this.onChange();
      return ok ? data : null;
    });
    this.#turn = result;
    return result;
  }
}
