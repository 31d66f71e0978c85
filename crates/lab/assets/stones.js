// What the scripts of a report share: its data, its board, and the buttons that step.
"use strict";
/* exported element, pageData, shape, drawStone, onStep */

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const pageData = () => JSON.parse(element("games").textContent ?? "");

/** @param {string} parent @param {string} tag @param {Record<string, string | number>} attributes */
function shape(parent, tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, String(value)));
  return element(parent).appendChild(made);
}

/**
 * @param {number[]} point its column, and its row from the top
 * @param {number} side @param {string} label
 * @param {?string} ring the colour that marks it out
 */
function drawStone([x, y], side, label, ring) {
  const [fill, ink] = JSON.parse(element("stones").dataset.colours ?? "")[side];
  const [cx, cy] = [20 * x + 10, 20 * y + 10];
  if ("marks" in element("stones").dataset) {
    const pen = { fill: "none", stroke: fill, "stroke-width": 1.8, "stroke-linecap": "round" };
    if (ring) shape("stones", "rect", { x: cx - 9, y: cy - 9, width: 18, height: 18, rx: 2, fill: ring, opacity: 0.18 });
    if (side === 0) shape("stones", "path", { d: `M${cx - 5} ${cy - 5}l10 10m0 -10l-10 10`, class: "cross", ...pen });
    else shape("stones", "circle", { cx, cy, r: 5.5, class: "nought", ...pen });
    shape("stones", "text", { x: cx - 7.4, y: cy - 6, fill: ink, "font-size": 3.5 }).textContent = label;
    return;
  }
  shape("stones", "circle", { cx, cy, r: 8.5, fill, stroke: ring ?? "#222", "stroke-width": ring ? 1.8 : 0.5 });
  shape("stones", "text", { x: cx, y: cy + 2.8, fill: ink, "font-size": 8 }).textContent = label;
}

/** @param {(plies: number) => void} step */
function onStep(step) {
  element("steps").querySelectorAll("button").forEach((button) => {
    button.addEventListener("click", () => step(Number(button.value)));
  });
}
