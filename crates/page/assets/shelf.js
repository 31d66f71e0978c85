// The games that the user has left unfinished in this tab, so that each can be had back.

import { titleOf } from "./api.js";
import { element, recall, remember } from "./dom.js";
import { isMove } from "./game.js";

/** @import { Game } from "./game.js" */
/** @import { Settings } from "./settings.js" */
/** @typedef {{game: Game, settings: Settings}} Shelved */

const MOST_GAMES = 30;

/** The newest first. @type {Shelved[]} */
let shelf = recall("sessionStorage", "shelf") ?? [];

/** @param {Shelved[]} games */
function keep(games) {
  shelf = games;
  remember("sessionStorage", "shelf", shelf);
  element("back").hidden = shelf.length === 0;
  if (shelf.length === 0) return;
  const moves = shelf[0].game.line.filter(({ word }) => isMove(word)).length;
  element("back").textContent = `Back to my game: ${titleOf(shelf[0].settings.game)}, move ${moves}`;
}

/** @param {Shelved} left */
export const shelve = (left) => keep([left, ...shelf].slice(0, MOST_GAMES));

/** The game that is to be had back next. */
export const newest = () => shelf[0];

/** Takes one off. A game that gives way to it goes last, so that all come round in turn. @param {Shelved} taken @param {Shelved[]} left */
export const exchange = (taken, left) => keep([...shelf.filter((one) => one !== taken), ...left]);

keep(shelf);
