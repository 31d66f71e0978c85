// The games that the user has left unfinished in this tab, so that each can be had back.

import { titleOf } from "./api.js";
import { element, recall, remember } from "./dom.js";
import { Game, isMove } from "./game.js";

/** @import { Settings } from "./settings.js" */
/** @typedef {{game: Game, settings: Settings}} Shelved */

const MOST_GAMES = 10;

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

/** The game that is to be had back next. @returns {Shelved} */
export const newest = () => ({ ...shelf[0], game: Object.assign(new Game(), shelf[0].game) });

/** Takes that one off. The game that gives way to it goes last, so that all come round in turn. @param {Shelved[]} left */
export const takeNewest = (left) => keep([...shelf.slice(1), ...left]);

keep(shelf);
