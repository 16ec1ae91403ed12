// Making elements. Text is only ever added as text, so no name can become markup.

/** @typedef {Node | string | false | null | undefined | 0} Child */

/**
 * An attribute that is a function listens for that event, and one that is false or undefined is left out.
 * @type {(tag: string, attributes?: Record<string, any>, ...children: Child[]) => HTMLElement}
 */
export function element(tag, attributes = {}, ...children) {
  const made = document.createElement(tag);

  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") made.addEventListener(name, value);
    else if (value !== false && value !== undefined) made.setAttribute(name, value);
  }
  return fill(made, ...children);
}

/** @type {(parent: HTMLElement, ...children: Child[]) => HTMLElement} */
export function fill(parent, ...children) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return parent;
}

/** @type {(selector: string) => HTMLElement} */
export const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

/**
 * `key` lets the focus find it again once its panel has been drawn anew.
 * @type {(key: string, text: string, click: () => void, attributes?: Record<string, any>) => HTMLElement}
 */
export const button = (key, text, click, attributes = {}) => element("button", { type: "button", "data-focus": key, click, ...attributes }, text);

/** @type {(...children: Child[]) => HTMLElement} */
export const hint = (...children) => element("p", { class: "quiet" }, ...children);

/** @type {(colour: string) => HTMLElement} */
export const swatch = (colour) => element("i", { class: "swatch", style: `background: ${colour}` });

/** @type {(draw: () => void) => void} */
export function keepingFocus(draw) {
  const key = document.activeElement?.getAttribute("data-focus");

  draw();
  if (key) find(`[data-focus="${CSS.escape(key)}"]`)?.focus({ preventScroll: true });
}

/**
 * In a narrow window each row becomes a card, whose cells show their column's title.
 * @type {(titles: string[], rows: Child[][]) => HTMLElement}
 */
export function plainTable(titles, rows) {
  return element("table", {},
    element("thead", { class: "plain" }, element("tr", {}, ...titles.map((title) => element("th", {}, title)))),
    element("tbody", {}, ...rows.map((cells) => element("tr", {}, ...cells.map((cell, i) => element("td", { "data-title": titles[i] }, cell))))));
}

/** @type {(event: {clientX: number, clientY: number}, ...children: Child[]) => void} */
export function showTooltip(event, ...children) {
  const tooltip = fill(find("#tooltip"), ...children);

  tooltip.hidden = false;
  tooltip.style.left = `${Math.max(Math.min(event.clientX + 14, document.documentElement.clientWidth - tooltip.offsetWidth - 4), 0)}px`;
  tooltip.style.top = `${event.clientY + 18 + tooltip.offsetHeight > innerHeight ? event.clientY - tooltip.offsetHeight - 8 : event.clientY + 18}px`;
}

export function hideTooltip() {
  find("#tooltip").hidden = true;
}
