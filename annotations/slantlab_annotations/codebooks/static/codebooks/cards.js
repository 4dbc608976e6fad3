/** @import { Draft, DraftOption, DraftVariable } from "./draft.js" */
import { find, make } from "../dom.js";
import { draftOption } from "./draft.js";

const UNITS = { article: "the whole article", sentence: "each sentence", span: "words that are marked" };
const KINDS = { one: "one option", many: "any number of options", scale: "a scale, lowest step first", text: "free text" };

/** A form for each variable. Typing changes the draft in place; anything else builds the forms anew. */
export class Cards {
  /**
   * @param {Draft} draft
   * @param {() => void} onChange
   */
  constructor(draft, onChange) {
    this.draft = draft;
    this.onChange = onChange;
    this.list = find("#variables", HTMLElement);
    this.build();
  }

  /** The focus stays at its place among the controls. */
  build() {
    const controls = () => [...this.list.querySelectorAll("input, select, textarea, button")];
    const focused = document.activeElement ? controls().indexOf(document.activeElement) : -1;
    this.list.replaceChildren(...this.draft.variables.map((variable) => this.#card(variable)));
    const control = controls()[focused];
    if (control instanceof HTMLElement) control.focus({ preventScroll: true });
  }

  /**
   * @param {DraftVariable} variable
   * @param {string} selector
   */
  focus(variable, selector) {
    const control = [...this.list.children[this.draft.variables.indexOf(variable)].querySelectorAll(selector)].at(-1);
    if (control instanceof HTMLElement) control.focus();
  }

  /** @param {() => void} edit */
  #rebuilding(edit) {
    return () => {
      edit();
      this.build();
      this.onChange();
    };
  }

  /**
   * @param {string} words
   * @param {() => void} edit
   */
  #button(words, edit, ariaLabel = words) {
    return make("button", { type: "button", className: "quiet", ariaLabel, title: ariaLabel, onclick: this.#rebuilding(edit) }, words);
  }

  /**
   * A box that writes into one field of the draft.
   * @param {"input" | "textarea"} tag
   * @param {Record<string, unknown>} properties
   * @param {Record<string, any>} owner
   * @param {string} field
   */
  #bound(tag, properties, owner, field) {
    const box = document.createElement(tag);
    Object.assign(box, properties);
    box.value = owner[field];
    box.dir = "auto";
    box.oninput = () => {
      owner[field] = box.value;
      if (field === "name") this.#paintNames();
      this.onChange();
    };
    return box;
  }

  /**
   * @param {string} ariaLabel
   * @param {[value: string, words: string][]} options
   * @param {string} chosen
   * @param {(value: string) => void} edit
   */
  #select(ariaLabel, options, chosen, edit) {
    const select = make("select", { ariaLabel }, ...options.map(([value, words]) => new Option(words, value, false, value === chosen)));
    select.onchange = this.#rebuilding(() => edit(select.value));
    return select;
  }

  /** Everything that repeats a name while it is typed. */
  #paintNames() {
    this.draft.variables.forEach((variable, place) => {
      const card = this.list.children[place];
      find("h2", HTMLElement, card).textContent = this.#title(variable);
      card.querySelector(".conditions")?.replaceWith(this.#conditions(variable));
    });
  }

  /** @param {DraftVariable} variable */
  #title(variable) {
    return `${this.draft.variables.indexOf(variable) + 1}. ${variable.name || "A new question"}`;
  }

  /** @param {DraftVariable} variable */
  #card(variable) {
    const { draft } = this;
    const place = draft.variables.indexOf(variable);
    const title = make("h2", { dir: "auto" }, this.#title(variable));
    if (variable.retired) {
      const again = this.#button("Ask it again", () => { variable.retired = false; });
      return make("section", { className: "card variable" }, make("div", { className: "heading" }, title, make("span", { className: "muted" }, "No longer asked. Its answers stay."), again));
    }
    const up = place ? [this.#button("Move up", () => draft.variables.splice(place - 1, 0, ...draft.variables.splice(place, 1)))] : [];
    return make("section", { className: "card variable" },
      make("div", { className: "heading" }, title, ...up, this.#button("Remove", () => draft.remove(variable), "Remove this question")),
      make("div", { className: "inline" },
        make("label", { className: "grow" }, "Question", this.#bound("input", { required: true, maxLength: 1000, className: "question-text", placeholder: "What is the story mainly about?" }, variable, "question")),
        make("label", { className: "short" }, "Short name, for tables", this.#bound("input", { required: true, maxLength: 60, placeholder: "frame" }, variable, "name"))),
      make("div", { className: "inline" },
        make("label", {}, "Asked of", this.#select("Asked of", Object.entries(UNITS), variable.unit, (unit) => { variable.unit = unit; })),
        make("label", {}, "Answered with", this.#select("Answered with", Object.entries(KINDS), variable.kind, (kind) => { variable.kind = kind; }))),
      ...(variable.kind === "text" ? [] : this.#options(variable)),
      this.#conditions(variable),
      ...(variable.credit ? [make("p", { className: "muted" }, variable.credit)] : []));
  }

  /** @param {DraftVariable} variable */
  #options(variable) {
    const add = this.#button("Add an option", () => variable.options.push(draftOption({ name: "" })));
    add.addEventListener("click", () => this.focus(variable, ".option input"));
    const titles = ["Option", "Definition", "Examples, one a line", ""].map((words) => make("span", {}, words));
    return [make("div", { className: "option titles", ariaHidden: "true" }, ...titles), ...variable.options.map((option) => this.#option(variable, option)), make("p", {}, add)];
  }

  /**
   * @param {DraftVariable} variable
   * @param {DraftOption} option
   */
  #option(variable, option) {
    if (option.retired) return make("p", { className: "muted" }, `“${option.name}” is no longer offered. Its answers stay. `, this.#button("Offer it again", () => { option.retired = false; }));
    const { options } = variable;
    const place = options.indexOf(option);
    const tools = make("span", { className: "tools" });
    /** @type {[string, string][]} */
    const targets = options.flatMap((other, index) => (other === option || other.retired ? [] : [[String(index), `into ${other.name}`]]));
    if (option.savedAs && targets.length) tools.append(this.#select(`Merge ${option.name}`, [["", "Merge"], ...targets], "", (index) => this.draft.merge(variable, option, options[Number(index)])));
    if (place) tools.append(this.#button("↑", () => options.splice(place - 1, 0, ...options.splice(place, 1)), "Move this option up"));
    tools.append(this.#button("✕", () => options.splice(place, 1), "Remove this option"));
    const history = option.formerly.map((name) => make("p", { className: "muted history" }, `Answers of “${name}” count as this. `, this.#button("Make it an option again", () => {
      option.formerly = option.formerly.filter((other) => other !== name);
      options.splice(place + 1, 0, draftOption({ name }, true));
    })));
    return make("div", { className: "option" },
      this.#bound("input", { ariaLabel: `Option ${place + 1}`, maxLength: 60 }, option, "name"),
      this.#bound("textarea", { ariaLabel: `Definition ${place + 1}`, rows: 1, maxLength: 1000 }, option, "definition"),
      this.#bound("textarea", { ariaLabel: `Examples ${place + 1}`, rows: 1 }, option, "examples"),
      tools, ...history);
  }

  /** @param {DraftVariable} variable */
  #conditions(variable) {
    const rows = variable.conditions.map(({ on, options }, place) => make("div", { className: "inline" },
      make("span", {}, "Asked only if ", make("strong", {}, on.name), " is"),
      ...on.options.filter(({ name, retired }) => name && !retired).map((option) => make("label", { className: "check" },
        make("input", { type: "checkbox", checked: options.has(option), onchange: this.#rebuilding(() => options.delete(option) || options.add(option)) }), ` ${option.name}`)),
      this.#button("Always ask", () => variable.conditions.splice(place, 1))));
    const free = this.draft.before(variable).filter((other) => other.name && !variable.conditions.some(({ on }) => on === other));
    /** @type {[string, string][]} */
    const choices = free.map(({ name }, index) => [String(index), `${name} has a certain answer`]);
    const adding = this.#select("Ask only if", [["", rows.length ? "And only if…" : "Ask only if…"], ...choices], "", (index) => {
      const on = free[Number(index)];
      variable.conditions.push({ on, options: new Set(on.options.slice(0, 1)) });
    });
    return make("div", { className: "conditions" }, ...rows, ...(free.length ? [adding] : []));
  }
}
