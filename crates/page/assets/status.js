// The line above the board.

import { sideOf, winner } from "./api.js";
import { requestOf } from "./choices.js";
import { HUMAN, isHuman, isMissing, settings } from "./settings.js";

/** @import { View } from "./api.js" */
/** @import { Game, Step } from "./game.js" */

/** Who made all the moves of a seat; empty if several did, or if that is not known. @param {Step[]} line @param {View} view @param {number} seat */
function playerOf(line, view, seat) {
  const players = new Set(view.history.flatMap((step, at) => (step.seat === seat ? [line[at].by] : [])));
  return players.size === 1 ? [...players][0] : "";
}

/** It goes by who made the moves, as others may hold the seats by now. @param {Step[]} line @param {View} view */
export function result(line, view) {
  const side = winner(view);
  if (side === null) return "A draw";
  const seat = Number(sideOf(view, 1) === side);
  const [won, lost] = [playerOf(line, view, seat), playerOf(line, view, 1 - seat)];
  const isEngine = (/** @type {string} */ player) => player !== HUMAN && player !== "";
  const name = view.sides[side] + (isEngine(won) ? ` (${won})` : "");
  return (won === HUMAN && isEngine(lost) ? `You win, as ${name}` : `${name} wins`) + (view.reason === "line" ? "" : " by Black's foul");
}

/** @param {Game} game @param {View} view */
export function status(game, view) {
  if (view.result) return result(game.line, view);
  const { seat } = view;
  const side = view.sides[sideOf(view, seat)];
  const isYou = isHuman(seat) && !isHuman(1 - seat);
  if (!game.isAtEnd) return `After ${game.ply} of ${game.line.length} ${settings.rule ? "choices and moves" : "moves"}`;
  if (isMissing(seat)) return `${settings.players[seat]} is not here. Open its file again, or choose another player`;
  if (!game.isPaused && !isHuman(seat)) return `${side} (${settings.players[seat]}) is thinking`;
  if (view.request) return requestOf(view, isYou ? "You" : ["The opener", "The responder"][seat]);
  return isYou && !game.isPaused ? `Your move, as ${side}` : `${side} to move`;
}
