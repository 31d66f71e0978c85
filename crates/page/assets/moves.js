// The list of moves, with the variations beneath it.

import { element, html } from "./dom.js";
import { isMove, shared } from "./game.js";

/** @import { Game, Step } from "./game.js" */

const WORDS_OF_A_VARIATION = 6;

/** Scrolls the list alone, and never the page. @param {HTMLElement} list @param {?HTMLElement} item */
function bringIntoView(list, item) {
  const top = item?.offsetTop ?? 0;
  const bottom = top + (item?.offsetHeight ?? 0);
  list.scrollTop = Math.min(top, Math.max(list.scrollTop, bottom - list.clientHeight));
}

/** @param {Game} game @param {Step[]} variation @param {number} place */
function entry(game, variation, place) {
  const parting = shared(variation, game.line);
  const number = variation.slice(0, parting).filter(({ word }) => isMove(word)).length + 1;
  const words = variation.slice(parting).map(({ word }) => word);
  const text = words.slice(0, WORDS_OF_A_VARIATION).join(" ") + (words.length > WORDS_OF_A_VARIATION ? " …" : "");
  return html("li", {}, html("button", { "data-variation": place }, html("small", {}, `from move ${number}`), text));
}

/** @param {Game} game */
export function showMoves(game) {
  const list = element("moves");
  let moves = 0;
  const buttons = game.line.map(({ word }, at) =>
    html("button", { "aria-current": at + 1 === game.ply, "data-ply": at + 1 }, html("small", {}, isMove(word) ? `${++moves}` : ""), word),
  );
  const hadFocus = list.contains(document.activeElement);
  list.replaceChildren(...buttons.map((button) => html("li", {}, button)));
  if (hadFocus) buttons[game.ply - 1]?.focus();
  bringIntoView(list, buttons[game.ply - 1]);
  element("variations").replaceChildren(...game.variations.map((variation, place) => entry(game, variation, place)));
  element("other-lines").hidden = game.variations.length === 0;
}
