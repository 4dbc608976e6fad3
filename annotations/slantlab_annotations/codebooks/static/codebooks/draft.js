/** @import { Option, Variable } from "../workbench/types.js" */

/**
 * @typedef {{ language: string, built_in: Record<string, boolean>, leaning_labels: string[], variables: Variable[], version?: number }} Codebook
 * @typedef {{ name: string, definition: string, examples: string, formerly: string[], retired: boolean, savedAs: string }} DraftOption
 * @typedef {{ on: DraftVariable, options: Set<DraftOption> }} Condition
 * @typedef {{
 *   name: string, unit: string, kind: string, question: string, options: DraftOption[], conditions: Condition[],
 *   credit: string, formerly: string[], retired: boolean, savedAs: string, column?: string,
 * }} DraftVariable
 */

/**
 * @param {Option} option
 * @returns {DraftOption}
 */
export function draftOption({ name, definition = "", examples = [], formerly = [], retired = false }, isSaved = false) {
  return { name, definition, examples: examples.join("\n"), formerly, retired, savedAs: isSaved ? name : "" };
}

/** A codebook while it is edited. Conditions point at variables and options, so that they follow a renaming. */
export class Draft {
  /** @type {DraftVariable[]} */
  variables = [];

  /**
   * @param {Codebook} codebook
   * @param {boolean} isSaved whether its names are the project's, whose answers a new name must then keep
   */
  constructor(codebook, isSaved) {
    this.codebook = codebook;
    this.language = codebook.language;
    this.asks = { ...codebook.built_in };
    /** @type {(name: string, unit: string, options: string[]) => DraftVariable} */
    const builtIn = (name, unit, options) => this.#drafted({ name, unit, kind: "one", question: "", options: options.map((own) => ({ name: own })) }, false);
    /** @type {DraftVariable[]} */
    this.builtIn = [];
    this.builtIn = [builtIn("bias", "sentence", ["biased", "not biased"]), builtIn("leaning", "article", codebook.leaning_labels)];
    this.add(codebook.variables, isSaved);
  }

  /** @param {Variable[]} variables */
  add(variables, isSaved = false) {
    for (const variable of variables) this.variables.push(this.#drafted(variable, isSaved));
  }

  /** @param {DraftVariable} variable */
  remove(variable) {
    this.variables = this.variables.filter((other) => other !== variable);
    for (const other of this.variables) other.conditions = other.conditions.filter(({ on }) => on !== variable);
  }

  /**
   * @param {DraftVariable} variable
   * @param {DraftOption} option
   * @param {DraftOption} into
   */
  merge(variable, option, into) {
    into.formerly = [...into.formerly, ...option.formerly, option.savedAs];
    variable.options = variable.options.filter((other) => other !== option);
    for (const { options } of this.variables.flatMap(({ conditions }) => conditions)) if (options.delete(option)) options.add(into);
  }

  /**
   * What a condition of this variable can name.
   * @param {DraftVariable} variable
   */
  before(variable) {
    const earlier = [...this.builtIn.filter(({ name }) => this.asks[name]), ...this.variables.slice(0, this.variables.indexOf(variable))];
    return earlier.filter((other) => !other.retired && other.kind !== "text" && (other.unit === "article" || variable.unit !== "article"));
  }

  /** @returns {Codebook} */
  get finished() {
    /** @param {DraftOption | DraftVariable} named */
    const history = ({ name, formerly, savedAs, retired }) => ({ name: name.trim(), retired, formerly: savedAs && savedAs !== name.trim() ? [...formerly, savedAs] : formerly });
    /** @param {DraftOption} option */
    const isFilledIn = (option) => Boolean(option.name.trim() || option.definition.trim() || option.savedAs);
    const variables = this.variables.map((variable) => ({
      ...history(variable),
      unit: variable.unit,
      kind: variable.kind,
      question: variable.question,
      credit: variable.credit,
      options: (variable.kind === "text" ? [] : variable.options.filter(isFilledIn)).map((option) => ({ ...history(option), definition: option.definition, examples: option.examples.split("\n").filter((line) => line.trim()) })),
      asked_if: Object.fromEntries(variable.conditions.map(({ on, options }) => [on.name.trim(), on.options.filter((option) => options.has(option)).map(({ name }) => name.trim())])),
    }));
    return { ...this.codebook, language: this.language, built_in: this.asks, variables };
  }

  /**
   * @param {Variable} variable
   * @param {boolean} isSaved
   * @returns {DraftVariable}
   */
  #drafted({ name, unit, kind, question, options = [], asked_if: askedIf = {}, credit = "", formerly = [], retired = false }, isSaved) {
    const conditions = Object.entries(askedIf).flatMap(([earlier, wanted]) => {
      const on = [...this.builtIn, ...this.variables].findLast((other) => other.name === earlier);
      return on ? [{ on, options: new Set(on.options.filter((option) => wanted.includes(option.name))) }] : [];
    });
    return { name, unit, kind, question, credit, formerly, retired, conditions, options: options.map((option) => draftOption(option, isSaved)), savedAs: isSaved ? name : "" };
  }
}
