// What an opening rule asks of a player, at this screen or in a room.

import { sideOf } from "./api.js";
import { element, html } from "./dom.js";

/** @import { View } from "./api.js" */

export const NO_RULE = ["", "None"];

/** @param {View} view @param {string} who as the subject of a sentence */
export const requestOf = (view, who) => `${who}, with ${view.sides[sideOf(view, view.seat)]} for now: ${view.request}`;

/**
 * Shows the choices that are not made on the board.
 * @param {string} id @param {View} view @param {boolean} isOpen @param {(word: string) => unknown} choose
 */
export function showButtons(id, view, isOpen, choose) {
  const buttons = (isOpen ? view.buttons : []).map(({ word, label }) => {
    const button = html("button", { class: "primary", "data-word": word }, label);
    button.addEventListener("click", ({ detail: clicks }) => {
      // The second click of a double one would land on the next step's button.
      if (clicks > 1) return;
      element(id).replaceChildren();
      choose(word);
    });
    return button;
  });
  element(id).replaceChildren(...buttons);
  // Their room is kept through the whole game, so that nothing moves under the pointer.
  element(id).hidden = !view.opening_rule;
  element(id).parentElement?.classList.toggle("negotiated", Boolean(view.opening_rule));
}
