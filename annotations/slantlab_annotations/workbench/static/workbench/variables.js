/** @import { Given, Mark, Option, Value, Variable } from "./types.js" */

export const NONE_OF_THESE = "none of these";

/** @param {Variable} variable */
export const bySentence = (variable) => variable.unit !== "article";

/** @param {Variable} variable */
export const takesSeveral = (variable) => variable.kind === "many" || variable.unit === "span";

/**
 * What can be chosen, each with its key. A scale of single digits keeps those as its keys.
 * @param {Variable} variable
 * @returns {(Option & { key: string })[]}
 */
export function choicesOf(variable) {
  const offered = (variable.options ?? []).filter((option) => !option.retired);
  const choices = takesSeveral(variable) ? [...offered, { name: NONE_OF_THESE }] : offered;
  const areDigits = choices.every(({ name }) => /^\d$/.test(name));
  /** @param {number} place */
  const keyAt = (place) => (place < 20 ? `${place < 10 ? "" : "⇧"}${(place + 1) % 10}` : "");
  return choices.map((choice, place) => ({ ...choice, key: areDigits ? choice.name : keyAt(place) }));
}

/** @param {Value | null} value */
export function optionsIn(value) {
  if (value === null) return [];
  const names = [value].flat().map((part) => (typeof part === "string" ? part : part.value));
  return names.length ? [...new Set(names)] : [NONE_OF_THESE];
}

/**
 * @param {Given} given
 * @param {Variable} variable
 * @param {number} sentence
 * @returns {Value | null}
 */
export function valueIn(given, variable, sentence) {
  if (!Object.hasOwn(given, variable.name)) return null;
  return (bySentence(variable) ? given[variable.name][sentence] : given[variable.name]) ?? null;
}

/**
 * Answers that this browser kept may date from an earlier codebook. What that one alone knew is left out.
 * @param {Given} given
 * @param {Variable[]} variables
 * @returns {Given}
 */
export function asNamedNow(given, variables) {
  /** @type {<T extends Option>(all: T[], name: string) => T | undefined} */
  const called = (all, name) => all.find((one) => [one.name, ...(one.formerly ?? [])].includes(name));
  return Object.fromEntries(Object.entries(given).flatMap(([name, values]) => {
    const variable = called(variables, name);
    if (!variable || (bySentence(variable) && !Array.isArray(values))) return [];
    /** @param {string} option */
    const spelt = (option) => (variable.kind === "text" ? option : called(variable.options ?? [], option)?.name ?? null);
    /** @param {string | Mark} part */
    const renamedPart = (part) => (typeof part === "string" ? spelt(part) : spelt(part.value) === null ? null : { ...part, value: spelt(part.value) });
    /** @param {Value | null} value */
    const renamed = (value) => {
      if (value === null || Array.isArray(value) !== takesSeveral(variable)) return null;
      const parts = [value].flat().map(renamedPart);
      return parts.includes(null) ? null : Array.isArray(value) ? parts : parts[0];
    };
    return [[variable.name, bySentence(variable) ? values.map(renamed) : renamed(values)]];
  }));
}
