/**
 * The element that the template is known to hold.
 * @template {Element} T
 * @param {string} selector
 * @param {new () => T} kind
 * @param {ParentNode} [within]
 * @returns {T}
 */
export function find(selector, kind, within = document) {
  const element = within.querySelector(selector);
  if (!(element instanceof kind)) throw new Error(`The page has no ${selector}`);
  return element;
}

/** @param {number} probability */
export const percent = (probability) => `${Math.round(100 * probability)}%`;

/**
 * A new element. Strings among its children stay text.
 * @template {keyof HTMLElementTagNameMap} K
 * @param {K} tag
 * @param {Partial<HTMLElementTagNameMap[K]>} [properties]
 * @param {(Node | string)[]} children
 * @returns {NoInfer<HTMLElementTagNameMap[K]>}
 */
export function make(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/**
 * Shows a dialog, and gives the value of the button that closed it: "" for none.
 * @param {HTMLDialogElement} dialog
 * @returns {Promise<string>}
 */
export function asked(dialog) {
  dialog.returnValue = "";
  dialog.showModal();
  const done = new AbortController();
  return new Promise((resolve) => {
    /** @param {string} value */
    const finish = (value) => {
      done.abort();
      dialog.close();
      resolve(value);
    };
    // Its "close" event comes a frame late, when a fast typist's next key has gone by.
    dialog.addEventListener("submit", (event) => {
      event.preventDefault();
      finish(event.submitter instanceof HTMLButtonElement ? event.submitter.value : "chosen");
    }, { signal: done.signal });
    dialog.addEventListener("cancel", () => finish(""), { signal: done.signal });
  });
}
