/** @import { Session } from "./session.js" */
/** @import { Value, Variable } from "./types.js" */
import { find, make, percent } from "../dom.js";
import { choose } from "./question-actions.js";
import { NONE_OF_THESE, bySentence, choicesOf, optionsIn, takesSeveral, valueIn } from "./variables.js";

/** @typedef {(action: (session: Session) => unknown, isOfTheSentence?: boolean) => unknown} Act does it, and paints */

/** The project's own questions. Each is built once, so that painting never takes the focus from a box being typed in. */
export class QuestionPanel {
  /** @type {string} the question, and its sentence, that was active at the last painting */
  #wasActive = "";

  /**
   * @param {Session} session
   * @param {Act} act
   */
  constructor(session, act) {
    const { ofArticle, ofSentence } = session.questions;
    this.session = session;
    this.act = act;
    this.blocks = new Map([...ofArticle, ...ofSentence].map((variable) => [variable, this.#block(variable)]));
    /** @param {Variable[]} variables */
    const blocksOf = (variables) => variables.map((variable) => this.blocks.get(variable) ?? "");
    find("#article-questions", HTMLElement).replaceChildren(...blocksOf(ofArticle));
    find("#sentence-questions", HTMLElement).replaceChildren(...blocksOf(ofSentence));
    find("#about-the-article", HTMLElement).hidden = !ofArticle.length;
  }

  /** @param {boolean} follow whether a question that has just become active is scrolled to */
  paint(follow) {
    const { questions, sentence } = this.session;
    if (questions.active && !questions.applies(questions.active)) questions.arrive();
    for (const [variable, block] of this.blocks) {
      block.hidden = !questions.applies(variable);
      block.ariaCurrent = variable === questions.active ? "true" : null;
      if (!block.hidden) this.#paintAnswer(variable, block);
    }
    const { active } = questions;
    const isNew = this.#wasActive !== (this.#wasActive = active ? `${active.name} ${bySentence(active) && sentence}` : "");
    if (!isNew && active) return;
    this.#paintDefinitions();
    if (active && follow) this.blocks.get(active)?.scrollIntoView({ block: "nearest" });
  }

  /** Lets someone who has reached a question of free text type at once. */
  focusBox() {
    const { active } = this.session.questions;
    if (active && active.unit !== "span") this.blocks.get(active)?.querySelector("textarea")?.focus();
  }

  /** @param {Variable} variable */
  #block(variable) {
    const buttons = choicesOf(variable).map(({ name, definition, key }) => make("button", {
      type: "button",
      value: name,
      title: definition ?? "",
      onclick: () => this.act((session) => choose(session, variable, name), bySentence(variable)),
    }, make("bdi", {}, name), ...(key ? [" ", make("kbd", {}, key)] : [])));
    return make("div", { className: `ask ${variable.kind}`, role: "group", ariaLabel: variable.question },
      make("p", { className: "asks", dir: "auto", onclick: () => this.act(({ questions }) => { questions.active = variable; }) }, variable.question),
      ...(variable.kind === "text" ? [this.#box(variable)] : [make("div", { className: "choices" }, ...buttons)]),
      make("ul", { className: "marks" }),
      make("p", { className: "muted hint" }));
  }

  /** @param {Variable} variable */
  #box(variable) {
    const box = make("textarea", { rows: 1, maxLength: 2000, dir: "auto", ariaLabel: variable.question });
    const { questions } = this.session;
    box.onfocus = () => questions.active === variable || this.act(() => { questions.active = variable; });
    box.oninput = () => variable.unit === "span" || this.act(() => questions.answer(variable, box.value.trim() || null, undefined, true));
    box.onkeydown = (event) => {
      if (event.isComposing || (event.key !== "Escape" && (event.key !== "Enter" || event.shiftKey))) return;
      event.preventDefault();
      const note = box.value.trim();
      box.blur();
      if (event.key === "Escape") return;
      if (variable.unit !== "span" || !note) this.act(() => questions.advance(variable));
      else {
        box.value = "";
        this.act((session) => choose(session, variable, note));
      }
    };
    return box;
  }

  /**
   * @param {Variable} variable
   * @param {HTMLElement} block
   */
  #paintAnswer(variable, block) {
    const { questions, text } = this.session;
    const value = questions.value(variable);
    const [chosen, suggested] = [optionsIn(value), optionsIn(questions.suggestion(variable))];
    for (const button of block.querySelectorAll(".choices button")) {
      const name = button.getAttribute("value") ?? "";
      button.ariaPressed = String(chosen.includes(name));
      button.classList.toggle("likely", value === null && suggested.includes(name));
    }
    const box = block.querySelector("textarea");
    if (box && variable.unit !== "span" && box.value.trim() !== (value ?? "")) box.value = String(value ?? "");
    const marks = questions.marks(variable);
    find(".marks", HTMLElement, block).replaceChildren(...marks.map((mark) => {
      const others = marks.filter((other) => other !== mark);
      const remove = make("button", { type: "button", className: "quiet", onclick: () => this.act(() => questions.answer(variable, others.length ? others : null)) }, "Remove");
      return make("li", {}, make("q", { dir: "auto" }, text.quote(mark)), " ", make("bdi", {}, mark.value), " ", remove);
    }));
    find(".hint", HTMLElement, block).textContent = this.#hint(variable, chosen);
  }

  /**
   * @param {Variable} variable
   * @param {string[]} chosen
   */
  #hint(variable, chosen) {
    const { questions, work, sentence, text } = this.session;
    /** @param {Value} value */
    const worded = (value) => [value].flat().map((part) => (typeof part === "string" ? part : `${part.value}: “${text.quote(part)}”`)).join("; ") || NONE_OF_THESE;
    const settled = work.feedback && valueIn(work.feedback.answers, variable, sentence);
    if (work.feedback) return settled === null ? "It has no settled answer." : `The settled answer: ${worded(settled)}.`;
    const retired = (variable.options ?? []).filter((option) => option.retired && chosen.includes(option.name));
    const parts = retired.map(({ name }) => `You answered “${name}”, which is no longer offered.`);
    const suggestion = questions.suggestion(variable);
    if (suggestion !== null) {
      const scores = work.prediction?.answers[variable.name];
      const score = takesSeveral(variable) ? "" : ` (${percent((bySentence(variable) ? scores[sentence] : scores)[String(suggestion)])})`;
      parts.push(`Suggested: ${worded(suggestion)}${score}.`);
    }
    if (variable.unit === "span") parts.push(variable.kind === "text" ? "Drag over words, type, and press Enter." : "Drag over words, and choose. Space goes on.");
    else if (variable.kind === "many") parts.push("Choose all that fit. Space goes on.");
    return parts.join(" ");
  }

  #paintDefinitions() {
    const { active } = this.session.questions;
    const explained = active ? choicesOf(active).filter((choice) => choice.definition || choice.examples?.length) : [];
    const card = find("#definitions", HTMLElement);
    card.hidden = !explained.length;
    card.replaceChildren(...explained.map(({ name, definition, examples }) => make("p", { dir: "auto" },
      make("strong", {}, name), ` ${definition ?? ""} `, ...(examples ?? []).flatMap((example) => [make("q", { className: "muted" }, example), " "]))));
  }
}
