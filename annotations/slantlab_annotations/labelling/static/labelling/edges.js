/** @import { Draft } from "./draft.js" */
/** @import { Edge } from "./types.js" */
import { find, percent } from "./dom.js";

const FAMILY_ORDER = ["coreference", "causal", "subevent", "temporal"];
const CONTEXT_LETTERS = 32;
/** @type {Record<string, string>} */
const WORDING = { coreference: "same event as", overlap: "overlaps", caused_by: "caused by", contained_by: "part of" };

/** Lists the edges of one sentence's events, and lets the annotator confirm, retype, delete and add them. */
export class EdgePanel {
  /** @param {Draft} draft */
  constructor(draft) {
    this.draft = draft;
    this.sentence = 0;
    this.list = find("#edges", HTMLUListElement);
    this.form = find("#add-edge", HTMLFormElement);
    this.source = find("#edge-source", HTMLSelectElement);
    this.type = find("#edge-type", HTMLSelectElement);
    this.target = find("#edge-target", HTMLSelectElement);
    this.type.append(...this.#typeOptions());
    draft.events.forEach((span, event) => {
      this.target.add(new Option(`${draft.quote(span)} (${draft.sentenceOf[event] + 1})`, String(event)));
    });
    this.target.addEventListener("change", () => this.target.setCustomValidity(""));
    this.source.addEventListener("change", () => this.target.setCustomValidity(""));
    this.form.addEventListener("submit", (event) => {
      event.preventDefault();
      this.#add();
    });
  }

  /** @param {number} sentence */
  show(sentence) {
    const { draft } = this;
    this.sentence = sentence;
    const own = draft.events.flatMap((_, event) => (draft.sentenceOf[event] === sentence ? [event] : []));
    this.source.replaceChildren(...own.map((event) => new Option(draft.quote(draft.events[event]), String(event))));
    this.target.setCustomValidity("");
    this.form.hidden = !own.length;
    this.#list();
    this.list.scrollTop = 0;
  }

  /** @param {[number, number, string]} [focused] the events and family of the edge that was just changed */
  #list(focused) {
    const { edges, sentenceOf } = this.draft;
    const shown = [...edges.values()]
      .filter((edge) => edge.suggested || edge.decided)
      .filter((edge) => sentenceOf[edge.source] === this.sentence || sentenceOf[edge.target] === this.sentence)
      .sort((a, b) => FAMILY_ORDER.indexOf(a.family) - FAMILY_ORDER.indexOf(b.family) || (b.score ?? 1) - (a.score ?? 1));
    const rows = shown.map((edge) => this.#row(edge));
    this.list.replaceChildren(...rows);
    const row = rows[shown.findIndex((edge) => [edge.source, edge.target, edge.family].every((part) => focused?.includes(part)))];
    if (row) find(".actions button:not([hidden])", HTMLButtonElement, row).focus();
  }

  /** @param {Edge} edge */
  #row(edge) {
    const { draft } = this;
    const row = find("li", HTMLLIElement, document.importNode(find("#edge", HTMLTemplateElement).content, true));
    const forward = draft.sentenceOf[edge.source] === this.sentence;
    const [near, far] = forward ? [edge.source, edge.target] : [edge.target, edge.source];
    const deleted = edge.decided === "none";
    const stored = (deleted ? undefined : edge.decided) ?? edge.suggested ?? "";
    const type = forward ? stored : draft.inverse(stored);

    row.classList.toggle("deleted", deleted);
    find(".near", HTMLElement, row).textContent = draft.quote(draft.events[near]);
    find(".far", HTMLElement, row).textContent = draft.quote(draft.events[far]);
    find(".state", HTMLElement, row).textContent = stateOf(edge);
    if (draft.sentenceOf[far] !== this.sentence) find("q", HTMLElement, row).textContent = this.#context(far);

    /** @param {string | undefined} decision */
    const decide = (decision) => {
      draft.decide(near, far, edge.family, decision);
      this.#list([near, far, edge.family]);
    };
    const select = find("select", HTMLSelectElement, row);
    select.append(...this.#typeOptions());
    select.value = type;
    select.addEventListener("change", () => {
      // A relation of another family replaces this one, which is thereby rejected.
      draft.decide(near, far, edge.family, edge.suggested && "none");
      this.#link(near, far, select.value);
    });
    for (const [name, hidden, decision] of /** @type {const} */ ([
      [".keep", Boolean(edge.decided), type],
      [".delete", deleted || !edge.suggested, "none"],
      [".undo", !edge.decided, undefined],
    ])) {
      const button = find(name, HTMLButtonElement, row);
      button.hidden = hidden;
      button.addEventListener("click", () => decide(decision));
    }
    return row;
  }

  #add() {
    if (this.source.value === this.target.value) {
      this.target.setCustomValidity("Choose two different events.");
      this.target.reportValidity();
    } else {
      this.#link(Number(this.source.value), Number(this.target.value), this.type.value);
    }
  }

  /**
   * @param {number} source
   * @param {number} target
   * @param {string} type
   */
  #link(source, target, type) {
    const { family } = this.draft.types[type];
    this.draft.decide(source, target, family, type);
    this.#list([source, target, family]);
  }

  #typeOptions() {
    return Object.keys(this.draft.types).map((type) => new Option(WORDING[type] ?? type, type));
  }

  /** @param {number} event */
  #context(event) {
    const { draft } = this;
    const [span, sentence] = [draft.events[event], draft.work.sentences[draft.sentenceOf[event]]];
    const start = Math.max(sentence.start, span.start - CONTEXT_LETTERS);
    const end = Math.min(sentence.end, span.end + CONTEXT_LETTERS);
    let words = draft.quote({ start, end });
    if (start > sentence.start) words = words.replace(/^\S*\s/, "…");
    if (end < sentence.end) words = words.replace(/\s\S*$/, "…");
    return `${draft.sentenceOf[event] + 1}: ${words}`;
  }
}

/** @param {Edge} edge */
function stateOf({ suggested, decided, score }) {
  if (!decided) return percent(score ?? 0);
  if (decided === "none") return "deleted";
  if (!suggested) return "added";
  return decided === suggested ? "confirmed" : "retyped";
}
