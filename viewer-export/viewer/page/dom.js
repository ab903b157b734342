// Builds elements. Strings only ever become text nodes, so nothing from a trace can turn into markup.

/** @typedef {Node | string | null | false | undefined} Child */
/** @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes */

/**
 * Sets attributes, listeners (`onclick`) and style variables (`--colour`).
 * @template {HTMLElement | SVGElement} T
 * @param {T} node
 * @param {Attributes} attributes
 */
export function assign(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name.slice(2), value);
    else if (value === undefined || value === false) node.removeAttribute(name);
    else if (name.startsWith("--")) node.style.setProperty(name, String(value));
    else node.setAttribute(name, value === true ? "" : String(value));
  }
  return node;
}

/** A click is lost if what was pressed leaves the page before the release. @type {PointerEvent | null} */
let press = null;
/** What waits for the release. @type {Map<Element, Child[]>} */
const heldBack = new Map();

/**
 * Replaces a node's children; if one of them is being pressed, once it is released.
 * @template {Element} T
 * @param {T} node
 * @param {Child[]} children
 */
export function fill(node, ...children) {
  if (press?.target instanceof Node && node.contains(press.target.parentNode)) heldBack.set(node, children);
  else node.replaceChildren(...children.flatMap((child) => child || []));
  return node;
}

function release() {
  press = null;
  for (const [node, children] of heldBack) fill(node, ...children);
  heldBack.clear();
}

addEventListener("pointerdown", (event) => (release(), (press = event.button ? null : event)), true);
addEventListener("click", release, true);
for (const ending of ["pointerup", "pointercancel", "blur"])
  addEventListener(ending, () => setTimeout((/** @type {unknown} */ ended) => press === ended && release(), 0, press));

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function element(tag, attributes = {}, ...children) {
  return fill(assign(document.createElement(tag), attributes), ...children);
}

/**
 * @param {keyof SVGElementTagNameMap} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function shape(tag, attributes = {}, ...children) {
  return fill(assign(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes), ...children);
}

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} id
 * @param {new () => T} [type]
 * @returns {T}
 */
export function byId(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof (type ?? HTMLElement))) throw new Error(`the page lacks #${id}`);
  return /** @type {T} */ (found);
}

/**
 * @param {string} text
 * @param {() => unknown} action
 * @param {Attributes} attributes
 */
export const button = (text, action, attributes = {}) =>
  element("button", { type: "button", onclick: action, ...attributes }, text);

/** @param {string} text @param {() => unknown} action */
export const link = (text, action) => button(text, action, { class: "link" });

/** @param {Child[]} children */
export const note = (...children) => element("p", { class: "note" }, ...children);

/** @param {string} text */
export const heading = (text) => element("h2", {}, text);

/**
 * A row of buttons of which one is pressed.
 * @param {Record<string, string>} titles
 * @param {string} current
 * @param {(key: string) => unknown} choose
 * @param {Child[]} more
 */
export function choices(titles, current, choose, ...more) {
  const buttons = Object.entries(titles).map(([key, title]) =>
    button(title, () => choose(key), { "aria-pressed": String(key === current) }),
  );
  return element("div", { class: "heading choices" }, ...buttons, element("span", { class: "spacer" }), ...more);
}

/** @param {string} colour */
export const swatch = (colour) => element("span", { class: "swatch", "--colour": colour });

/**
 * A row that a click or Enter activates.
 * @param {(() => unknown) | null} action
 * @param {(Child | HTMLTableCellElement)[]} cells
 */
export function tableRow(action, ...cells) {
  const row = element(
    "tr",
    {},
    ...cells.map((cell) => (cell instanceof HTMLTableCellElement ? cell : element("td", {}, cell))),
  );
  const onkeydown = (/** @type {KeyboardEvent} */ event) => event.key === "Enter" && action?.();
  return action ? assign(row, { class: "active", tabindex: 0, onclick: action, onkeydown }) : row;
}

/** The cell that takes a table's spare width. @param {string} text @param {Child} [mark] */
export const nameCell = (text, mark) => element("td", { class: "name", title: text }, mark, text);

/** @param {string} text @param {number} [share] from 0 to 1, shown as a bar */
export const numberCell = (text, share = 0) => element("td", { class: "number", "--share": share }, text);

/**
 * @param {string[]} headings those that start with # stand over numbers
 * @param {HTMLTableRowElement[]} rows
 */
export function table(headings, rows) {
  const cells = headings.map((text) => element("th", { class: text[0] === "#" && "number" }, text.replace("#", "")));
  return element("table", {}, element("thead", {}, element("tr", {}, ...cells)), element("tbody", {}, ...rows));
}

/** A command line, with a button that copies it. @param {string} text */
export function command(text) {
  const copy = button("Copy", () => navigator.clipboard.writeText(text).then(() => (copy.textContent = "Copied")));
  return element("div", { class: "command" }, element("code", {}, text), copy);
}

/**
 * Sizes a canvas to its box, and clears it.
 * @param {HTMLCanvasElement} canvas
 */
export function prepareCanvas(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  const [columns, rows] = [width, height].map((length) => Math.round(length * devicePixelRatio));
  if (canvas.width !== columns || canvas.height !== rows) Object.assign(canvas, { width: columns, height: rows });
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.reset();
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = `11px ${getComputedStyle(canvas).fontFamily}`;
  pen.textBaseline = "middle";
  return { pen, width, height };
}

/** @param {MouseEvent} event @param {Child[]} children none hide it */
export function showTooltip(event, ...children) {
  const tooltip = fill(byId("tooltip"), ...children);
  tooltip.hidden = !tooltip.firstChild;
  const left = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 8);
  const isLow = event.clientY + tooltip.offsetHeight + 24 > innerHeight;
  tooltip.style.translate = `${left}px ${event.clientY + (isLow ? -tooltip.offsetHeight - 10 : 16)}px`;
}
