import { counted, find, make } from "../dom.js";

const [FEWEST, MOST] = [12, 600]; // events
const SMALLEST_FIT = 0.8; // below this the words are hard to read, so the map scrolls instead
const ZOOM_STEP = 1.25;

/**
 * @typedef {{ events: number, around: number[], legend: boolean }} Choices
 * @typedef {(choices: Choices) => Promise<{ ok: boolean, data: any }>} Ask
 */

/** @param {Element} node */
export const mentionsOf = (node) => node.getAttribute("data-mentions")?.split(" ") ?? [];

/** The map that the server draws, with its buttons. Pointing at an event shows it in the text, and the reverse. */
export class MapView {
  sheet = find("#map-sheet", HTMLElement);
  #events = FEWEST;
  /** @type {number[]} */
  #around = [];
  /** @type {number | null} none fits it to its frame */
  #scale = null;
  #latest = 0;

  /**
   * @param {HTMLElement} text in which mentions have `data-event`
   * @param {Ask} ask
   * @param {() => void} onDrawn
   */
  constructor(text, ask, onDrawn) {
    this.text = text;
    this.ask = ask;
    this.onDrawn = onDrawn;
    /** @type {Record<string, () => unknown>} */
    this.actions = {
      more: () => this.#show(Math.min(2 * this.#events, MOST)),
      all: () => this.#show(MOST),
      fewest: () => this.#show(FEWEST, []),
      larger: () => this.#zoom(ZOOM_STEP),
      smaller: () => this.#zoom(1 / ZOOM_STEP),
      save: () => this.#save(),
    };
    for (const button of document.querySelectorAll("[data-map]")) button.addEventListener("click", this.actions[button.getAttribute("data-map") ?? ""]);
    this.sheet.addEventListener("pointerover", ({ target }) => this.#point(this.nodeAt(target)));
    this.sheet.addEventListener("pointerleave", () => this.#point(null));
    this.sheet.addEventListener("dblclick", ({ target }) => this.expand(this.nodeAt(target)));
    text.addEventListener("pointerover", ({ target }) => {
      const node = this.nodeOf(target instanceof HTMLElement ? target.dataset.event : undefined);
      this.#point(node);
      this.reveal(node);
    });
    new ResizeObserver(() => this.#fit()).observe(this.sheet);
  }

  get nodes() {
    return [...this.sheet.querySelectorAll(".node")];
  }

  get links() {
    return [...this.sheet.querySelectorAll(".link")];
  }

  /** @param {EventTarget | null} target */
  nodeAt(target) {
    return target instanceof Element ? target.closest(".node") : null;
  }

  /** @param {string | null | undefined} mention */
  nodeOf(mention) {
    return mention ? this.sheet.querySelector(`[data-mentions~="${mention}"]`) : null;
  }

  /** For another article. */
  clear() {
    [this.#events, this.#around, this.#scale] = [FEWEST, [], null];
    this.#latest += 1;
    this.sheet.replaceChildren();
  }

  /** Gives false if the server did not draw it. */
  async draw() {
    const turn = ++this.#latest;
    const { ok, data } = await this.ask({ events: this.#events, around: this.#around, legend: false });
    if (turn !== this.#latest) return true;
    const count = find("#map-count", HTMLElement);
    count.textContent = !ok ? `The map is not up to date. ${data.detail}` : data.events ? `${data.shown} of ${counted(data.events, "event")}` : "It has no events yet.";
    if (!ok) return false;
    this.sheet.innerHTML = data.svg; // the server's template has escaped the article's text
    for (const name of ["more", "all"]) find(`[data-map=${name}]`, HTMLButtonElement).disabled = data.shown === data.events || this.#events === MOST;
    find("[data-map=fewest]", HTMLButtonElement).disabled = this.#events === FEWEST && !this.#around.length;
    this.#fit();
    this.onDrawn();
    return true;
  }

  /**
   * Adds everything that is linked to this event.
   * @param {Element | null} node
   */
  async expand(node) {
    if (!node) return;
    const [mention] = mentionsOf(node);
    await this.#show(this.#events, [...this.#around, parseInt(mention)].slice(-100));
    this.reveal(this.nodeOf(mention));
  }

  /**
   * Scrolls the map alone, since the page may be under the reader's pointer.
   * @param {Element | null | undefined} part
   */
  reveal(part) {
    if (!part) return;
    const [own, frame] = [part.getBoundingClientRect(), this.sheet.getBoundingClientRect()];
    /** @type {(start: number, end: number) => number} */
    const needed = (start, end) => (start < 0 ? start - 20 : end > 0 ? Math.min(end + 30, start) : 0);
    this.sheet.scrollBy(needed(own.left - frame.left, own.right - frame.right), needed(own.top - frame.top, own.bottom - frame.bottom));
  }

  /** @param {Element | null} node */
  #point(node) {
    for (const element of document.querySelectorAll(".pointed")) element.classList.remove("pointed");
    if (!node) return;
    const inText = mentionsOf(node).flatMap((mention) => [...this.text.querySelectorAll(`[data-event="${mention}"]`)]);
    for (const element of [node, ...inText]) element.classList.add("pointed");
  }

  /** @param {number} events */
  #show(events, around = this.#around) {
    [this.#events, this.#around] = [events, around];
    return this.draw();
  }

  /** @param {number} factor */
  #zoom(factor) {
    this.#scale = Math.min(Math.max(factor * this.#fit(), 0.1), 3);
    this.#fit();
  }

  /** Gives the scale. */
  #fit() {
    const svg = this.sheet.querySelector("svg");
    if (!svg) return 1;
    const { width, height } = svg.viewBox.baseVal;
    const fitting = Math.min((this.sheet.offsetWidth - 18) / width, (this.sheet.offsetHeight - 2) / height, 1.1);
    const scale = this.#scale ?? Math.max(fitting, SMALLEST_FIT);
    svg.setAttribute("width", String(width * scale));
    svg.setAttribute("height", String(height * scale));
    return scale;
  }

  async #save() {
    const { ok, data } = await this.ask({ events: this.#events, around: this.#around, legend: true });
    if (!ok) return;
    const href = URL.createObjectURL(new Blob([data.svg], { type: "image/svg+xml" }));
    make("a", { href, download: "map.svg" }).click();
    setTimeout(() => URL.revokeObjectURL(href), 60_000);
  }
}
