/** @import { Codebook } from "./draft.js" */
/** @import { Variable } from "../workbench/types.js" */
import { asked, find, make } from "../dom.js";
import { request } from "../request.js";
import { Cards } from "./cards.js";
import { Draft } from "./draft.js";
import { showPreview } from "./preview.js";

const MOST_FROM_A_COLUMN = 20; // values, which is as many as have a key
const { api = "" } = find("#editor", HTMLElement).dataset;
/** @type {{ codebook: Codebook, templates: { variables: Variable[] }[] }} */
const { codebook: saved, templates } = JSON.parse(find("#given", HTMLScriptElement).text);
const form = find("#codebook", HTMLFormElement);
const state = find("#state", HTMLElement);
const switches = Object.keys(saved.built_in).map((name) => find(`[name=${name}]`, HTMLInputElement, form));

const language = find("[name=language]", HTMLSelectElement, form);
let draft = new Draft(saved, true);
let cards = new Cards(draft, changed);
let asSaved = JSON.stringify(draft.finished);
const hasChanges = () => JSON.stringify(draft.finished) !== asSaved;

/** @param {string} words */
function say(words, isError = false) {
  state.textContent = words;
  state.classList.toggle("error", isError);
}

function changed() {
  for (const box of switches) box.checked = draft.asks[box.name];
  if (![...language.options].some(({ value }) => value === draft.language)) language.append(make("option", {}, draft.language));
  language.value = draft.language;
  showPreview(draft.finished);
  say(hasChanges() ? "There are changes that are not saved." : "Everything is saved.");
}

/** @param {Variable[]} variables */
function add(variables) {
  const first = draft.variables.length;
  draft.add(variables);
  cards.build();
  changed();
  cards.focus(draft.variables[first], ".question-text");
}

/**
 * Gives the answer's data, or else shows what is wrong and gives `undefined`.
 * @param {Parameters<typeof request>} call
 */
async function ask(...call) {
  const { ok, data } = await request(...call);
  if (!ok) say(data.detail, true);
  return ok ? data : undefined;
}

/** @param {string} column */
async function addFromColumn(column) {
  const counts = await ask("GET", `${api}column/?${new URLSearchParams({ column })}`);
  if (!counts) return;
  const ranked = Object.keys(counts).filter(Boolean).sort((a, b) => counts[b] - counts[a]);
  const values = [...new Map(ranked.map((value) => [value.trim().toLowerCase(), value.trim()])).values()];
  add([{ name: column, unit: "article", kind: "one", question: `What is the article's ${column}?`, options: values.slice(0, MOST_FROM_A_COLUMN).map((name) => ({ name })) }]);
  draft.variables[draft.variables.length - 1].column = column;
  const which = values.length > MOST_FROM_A_COLUMN ? `These are the ${MOST_FROM_A_COLUMN} commonest values. ` : "";
  say(`${which}Once you save, each article with one of them gets it as an imported answer.`);
}

/** @param {File} file */
async function load(file) {
  const body = new FormData();
  body.append("file", file);
  /** @type {Codebook | undefined} */
  const loaded = await ask("POST", `${api}yaml/`, body);
  if (!loaded) return;
  const leanings = loaded.leaning_labels.length ? loaded.leaning_labels : saved.leaning_labels;
  draft = new Draft({ ...loaded, built_in: { ...draft.asks, ...loaded.built_in }, leaning_labels: leanings, version: saved.version }, false);
  cards = new Cards(draft, changed);
  changed();
}

async function save() {
  const codebook = draft.finished;
  /** @type {{ effects: { text: string }[] } | undefined} */
  const planned = await ask("POST", `${api}effects/`, codebook);
  if (!planned) return;
  const dialog = find("#effects", HTMLDialogElement);
  find("ul", HTMLElement, dialog).replaceChildren(...planned.effects.map(({ text }) => make("li", {}, text)));
  const confirm = planned.effects.length > 0;
  if ((confirm && !(await asked(dialog))) || !(await ask("PUT", api, { ...codebook, confirm }))) return;
  asSaved = JSON.stringify(codebook);
  for (const { name, column } of draft.variables) {
    if (column && !(await ask("POST", `${api}column/`, { variable: name, column, skip_unknown: true }))) return;
  }
  location.assign(location.pathname);
}

for (const box of switches) {
  box.addEventListener("change", () => {
    draft.asks[box.name] = box.checked;
    cards.build();
    changed();
  });
}
language.addEventListener("change", () => {
  draft.language = language.value;
  changed();
});
for (const button of form.querySelectorAll("[data-template]")) {
  button.addEventListener("click", () => add(templates[Number(button.getAttribute("data-template"))].variables));
}
find("#add", HTMLElement).addEventListener("click", () => add([{ name: "", unit: "article", kind: "one", question: "", options: [{ name: "" }, { name: "" }] }]));
form.addEventListener("change", async ({ target }) => {
  if (target instanceof HTMLSelectElement && target.id === "from-column") await addFromColumn(target.value);
  else if (target instanceof HTMLInputElement && target.files?.length) await load(target.files[0]);
  else return;
  target.value = "";
});
form.addEventListener("submit", (event) => {
  event.preventDefault();
  save();
});
addEventListener("beforeunload", (event) => {
  if (hasChanges()) event.preventDefault();
});
changed();
