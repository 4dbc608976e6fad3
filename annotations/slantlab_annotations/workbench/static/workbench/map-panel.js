/** @import { Session } from "./session.js" */
/** @import { Row } from "./types.js" */
import { find } from "../dom.js";
import { MapView, mentionsOf } from "../maps/map-view.js";
import { request } from "../request.js";
import { decisionsFrom } from "./labels.js";

const DRAG_AFTER = 8; // pixels
const SVG = "http://www.w3.org/2000/svg";

/**
 * @typedef {object} MapActions what the mouse can do on the map
 * @property {(event: string) => void} selectEvent
 * @property {(place: number) => void} selectLink
 * @property {(source: string, target: string) => void} link
 * @property {() => void} drawn
 */

/** The map in the workbench. Its links are the session's rows, so that every key of the list works on them. */
export class MapPanel {
  /** @type {Session | null} */
  #session = null;
  /** @type {object | null} the labels that were drawn last */
  #drawn = null;
  /** @type {Element | null | undefined} */
  #selected = null;

  /** @param {MapActions} actions */
  constructor(actions) {
    this.view = new MapView(find("#text", HTMLElement), (choices) => {
      const { url, labels } = /** @type {Session} */ (this.#session);
      return request("POST", `${url}map/`, { ...choices, decisions: decisionsFrom(labels) });
    }, () => {
      this.#read();
      actions.drawn();
    });
    const { view } = this;
    view.sheet.addEventListener("click", ({ target }) => {
      const [node, link] = [view.nodeAt(target), target instanceof Element && target.closest(".link")];
      if (node) actions.selectEvent(mentionsOf(node)[0]);
      else if (link) actions.selectLink(view.links.indexOf(link));
    });
    view.sheet.addEventListener("pointerdown", (event) => this.#drag(event, actions.link));
  }

  /**
   * @param {Session} session
   * @param {Row | undefined} row the selected one
   */
  paint(session, row) {
    if (session !== this.#session) this.view.clear();
    this.#session = session;
    if (session.mode !== "map") return;
    if (this.#drawn !== session.labels) this.#draw(session);
    const { view } = this;
    const selected = row ? view.links[session.row] : view.nodeOf(session.event);
    if (selected === this.#selected) return;
    this.#selected?.classList.remove("selected");
    selected?.classList.add("selected");
    view.reveal(this.#selected = selected);
  }

  /** @param {Session} session */
  async #draw(session) {
    this.#drawn = session.labels;
    if (!(await this.view.draw())) this.#drawn = null; // the next key tries again
  }

  #read() {
    const { nodes, links } = this.view;
    const fromTheTop = nodes.map((node) => ({ node, box: node.getBoundingClientRect() })).sort((a, b) => a.box.top + a.box.bottom - b.box.top - b.box.bottom || a.box.left - b.box.left);
    /** @type {Session} */ (this.#session).mapped = {
      events: fromTheTop.map(({ node }) => mentionsOf(node)),
      links: links.map((link) => ({ source: link.getAttribute("data-source") ?? "", edges: link.getAttribute("data-edges")?.split(",") ?? [] })),
    };
  }

  /**
   * From one event to another. A finger scrolls instead, and has the Link button.
   * @param {PointerEvent} start
   * @param {MapActions["link"]} link
   */
  #drag(start, link) {
    const [source, svg] = [this.view.nodeAt(start.target), this.view.sheet.querySelector("svg")];
    if (!source || !svg || start.pointerType === "touch" || start.button) return;
    const line = document.createElementNS(SVG, "path");
    line.classList.add("dragging");
    /** @param {PointerEvent} event */
    const place = ({ clientX, clientY }) => new DOMPoint(clientX, clientY).matrixTransform(svg.getScreenCTM()?.inverse());
    const from = place(start);
    const done = new AbortController();
    addEventListener("pointermove", (event) => {
      const to = place(event);
      line.setAttribute("d", `M${from.x},${from.y} L${to.x},${to.y}`);
      if (Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > DRAG_AFTER) svg.append(line);
    }, { signal: done.signal });
    addEventListener("pointerup", (event) => {
      done.abort();
      line.remove();
      const target = this.view.nodeAt(event.target);
      if (target && target !== source) link(mentionsOf(source)[0], mentionsOf(target)[0]);
    }, { signal: done.signal });
  }
}
