// Small helpers for the document. Text goes in as text, never as markup.

/** @typedef {Record<string, string | number | boolean>} Attributes */

/** @param {string} id */
export const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
/** An input, select or button. @param {string} id */
export const control = (id) => /** @type {HTMLInputElement} */ (element(id));
/** @param {string} id */
export const dialog = (id) => /** @type {HTMLDialogElement} */ (element(id));

/**
 * @template {Element} E
 * @param {E} made @param {Attributes} attributes @param {(Node | string)[]} children
 */
function filled(made, attributes, children) {
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, String(value)));
  made.append(...children);
  return made;
}

/** @param {string} tag @param {Attributes} attributes @param {...(Node | string)} children */
export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);
/** @param {string} tag @param {Attributes} attributes @param {...(Node | string)} children */
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @param {string[]} header @param {string[][]} rows */
export function table(header, rows) {
  /** @param {string} tag @param {string[]} cells */
  const row = (tag, cells) => html("tr", {}, ...cells.map((cell) => html(tag, {}, cell)));
  return html("table", {}, row("th", header), ...rows.map((cells) => row("td", cells)));
}

/**
 * Gives a select these values and labels, and chooses the first of `wanted` that is among them.
 * @param {string} id @param {string[][]} choices @param {...string} wanted
 */
export function offer(id, choices, ...wanted) {
  const select = control(id);
  // Replacing the options would close a list that is open.
  if (select.dataset.choices !== JSON.stringify(choices)) {
    select.dataset.choices = JSON.stringify(choices);
    select.replaceChildren(...choices.map(([value, label]) => new Option(label ?? value, value)));
  }
  select.value = wanted.find((value) => choices.some((choice) => choice[0] === value)) ?? choices[0]?.[0];
  return select.value;
}

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/** This page's address, without what a link added. */
export const address = () => location.href.split("#")[0];

const [LEAST_NOTICE_MS, MS_FOR_A_LETTER] = [6000, 70];
let hiding = 0;

/**
 * Shows a message for as long as it takes to read. Work that was called off is no news.
 * @param {unknown} news
 */
export function tell(news) {
  if (news instanceof DOMException && news.name === "AbortError") return;
  const text = news instanceof Error ? news.message : String(news);
  element("notice").textContent = text;
  element("notice").hidden = false;
  clearTimeout(hiding);
  hiding = setTimeout(() => (element("notice").hidden = true), LEAST_NOTICE_MS + MS_FOR_A_LETTER * text.length);
}

/**
 * Handles an event, and tells of any failure.
 * @param {string} id @param {string} type @param {() => unknown} handler
 */
export function on(id, type, handler) {
  element(id).addEventListener(type, (event) => {
    if (type === "submit") event.preventDefault();
    Promise.resolve().then(handler).catch(tell);
  });
}

/** A button that tells of any failure. @param {string} label @param {() => unknown} handler */
export function button(label, handler) {
  const made = html("button", {}, label);
  made.addEventListener("click", () => Promise.resolve().then(handler).catch(tell));
  return made;
}

/** Storage may be switched off or hold anything. @param {"localStorage" | "sessionStorage"} place @param {string} key */
export function recall(place, key) {
  try {
    return JSON.parse(window[place].getItem(key) ?? "null");
  } catch {
    return null;
  }
}

/** Returns whether it was kept. @param {"localStorage" | "sessionStorage"} place @param {string} key @param {unknown} value */
export function remember(place, key, value) {
  try {
    window[place].setItem(key, JSON.stringify(value));
    return true;
  } catch {
    // The page works without it, and forgets on reload.
    return false;
  }
}
