/** @import { Kept, Span, Work } from "./types.js" */
import { decisionsFrom, labelsFrom } from "./labels.js";
import { bySentence } from "./variables.js";

/**
 * Work that the server has not acknowledged, in the browser's storage. Each page has a key of its own there, so that
 * two tabs on one article never overwrite or remove each other's.
 */
export class KeptWork {
  /**
   * @param {string} prefix of the keys for this article and this person
   * @param {string} writer
   */
  constructor(prefix, writer) {
    this.prefix = prefix;
    this.key = `${prefix} ${writer}`;
  }

  /** False if the storage is full. That costs only the copy that would outlive this page, which then warns on leaving. */
  isSafe = true;

  /** @param {Kept} kept */
  put(kept) {
    try {
      localStorage.setItem(this.key, JSON.stringify(kept));
      this.isSafe = true;
    } catch {
      this.isSafe = false;
    }
  }

  remove() {
    localStorage.removeItem(this.key);
  }

  /**
   * Makes the latest copy that an earlier page left behind this page's own.
   * @returns {Kept | undefined}
   */
  takeOver() {
    const keys = Object.keys(localStorage).filter((key) => `${key} `.startsWith(`${this.prefix} `));
    const copies = keys.map((key) => ({ key, kept: JSON.parse(localStorage.getItem(key) ?? "null") }));
    const latest = copies.sort((a, b) => (b.kept.time ?? 0) - (a.kept.time ?? 0)).at(0);
    if (!latest) return undefined;
    localStorage.removeItem(latest.key);
    this.put(latest.kept);
    return latest.kept;
  }
}

/**
 * A draft that was made before a reviewer split or merged sentences. A merged one keeps what its parts agree on.
 * @param {Kept["draft"]} draft
 * @param {Span[]} sentences the ones that it was made on
 * @param {Work} work
 */
export function onNewSentences(draft, sentences, work) {
  const mine = labelsFrom({ ...work, sentences }, draft);
  /** @type {<T>(values: T[]) => (T | null)[]} */
  const moved = (values) => work.sentences.map(({ start, end }) => {
    const parts = values.filter((_, index) => start <= sentences[index].start && sentences[index].end <= end);
    return new Set(parts.map((part) => JSON.stringify(part))).size === 1 ? parts[0] : null;
  });
  for (const { name } of work.variables.filter(bySentence)) if (Object.hasOwn(mine.given, name)) mine.given[name] = moved(mine.given[name]);
  return { ...decisionsFrom({ ...mine, answers: moved(mine.answers), quoted: moved(mine.quoted) }), seconds: draft.seconds };
}
