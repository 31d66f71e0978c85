// A second board, for lines beside the game: one to step through, or a proof in which the user defends.

import { ask, movesOf, nameOf, winner } from "./api.js";
import { Board } from "./board.js";
import { control, dialog, element, html, on, tell } from "./dom.js";

/** @import { Attack, Move, View } from "./api.js" */
/**
 * The moves beside the game so far. In a proof they end with the attack at this place of `attacks`.
 * @typedef {{moves: Move[], attacks: Attack[], place: ?number}} Step
 */

/** The game, and after how many of its moves the line leaves it. @type {{view: View, count: number}} */
let origin;
/** @type {Step[]} */
let steps = [];
/** For a line that is not a proof, all its moves. @type {?Move[]} */
let line = null;
/** @type {View} */
let shown;

const board = new Board(element("explorer-board"), (cell) => defend({ cell, name: nameOf(shown, cell) }).catch(tell));

/** @param {Move[]} moves */
const after = (moves) => ({ game: origin.view.game, moves: movesOf(origin.view, origin.count, moves) });

/** @param {Step} step */
function advice({ moves, attacks, place }) {
  const names = moves.map((move) => move.name).join(" ");
  const side = winner(shown);
  if (side !== null) return `${names}: ${shown.sides[side]} wins.`;
  if (line || place === null) return names;
  const other = attacks[place].threat === null ? "Any other move loses at once." : "Any other move loses to fours.";
  return `${names}. Defend for ${shown.sides[shown.mover]}. ${attacks[place].defences.length ? `The marks say in how many plies each defence loses at most. ${other}` : "Nothing stops the win."}`;
}

async function show() {
  const step = steps[steps.length - 1];
  const view = await ask("position", after(step.moves));
  if (step !== steps.at(-1)) return;
  shown = view;
  board.show(view, !line && !view.result);
  board.number(step.moves.map((move) => move.cell));
  const defences = step.place === null || view.result ? [] : [...step.attacks[step.place].defences].sort((a, b) => b.plies - a.plies);
  board.shade(defences.map(({ move, plies }) => ({ cell: move.cell, share: plies / defences[0].plies, label: String(plies) })));
  element("explorer-text").textContent = advice(step);
  element("defences").replaceChildren(...defences.map(({ move }) => html("button", { "data-cell": move.cell }, move.name)));
  control("explorer-back").disabled = steps.length === 1;
  element("explorer-on").hidden = !line;
  control("explorer-on").disabled = step.moves.length === line?.length;
}

/** The winner's next move, from a proof that is asked for anew. @param {Move[]} moves @returns {Promise<Step>} */
async function attackAfter(moves) {
  const { result, attacks } = await ask("proof", after(moves));
  if (result !== "win") throw new Error(result === "none" ? "There is no forced win here." : "No forced win was found in the time.");
  return { moves: [...moves, attacks[0].move], attacks, place: 0 };
}

/** @param {Move} move */
async function defend(move) {
  const { moves, attacks, place } = steps[steps.length - 1];
  if (place === null) return;
  const next = attacks[place].defences.find((defence) => defence.move.cell === move.cell)?.next ?? attacks[place].threat;
  const known = next === null ? undefined : attacks[next];
  const isFree = known && known.move.cell !== move.cell;
  try {
    steps.push(isFree ? { moves: [...moves, move, known.move], attacks, place: next } : await attackAfter([...moves, move]));
  } finally {
    await show();
  }
}

/** @param {string} title */
async function open(title) {
  element("explorer-title").textContent = title;
  await show();
  dialog("explorer").showModal();
}

/** The forced win of the side to move after `count` moves. @param {View} view @param {number} count */
export async function exploreProof(view, count) {
  [origin, line] = [{ view, count }, null];
  steps = [await attackAfter([])];
  await open("A forced win");
}

/** @param {View} view @param {number} count @param {Move[]} moves */
export function exploreLine(view, count, moves) {
  [origin, line] = [{ view, count }, moves];
  steps = moves.map((_, at) => ({ moves: moves.slice(0, at + 1), attacks: [], place: null }));
  return open("The better line");
}

on("explorer-back", "click", () => {
  if (steps.length > 1) steps.pop();
  return show();
});
on("explorer-on", "click", () => {
  if (line && steps.length < line.length) steps.push({ moves: line.slice(0, steps.length + 1), attacks: [], place: null });
  return show();
});
element("defences").addEventListener("click", ({ target }) => {
  const cell = Number(/** @type {HTMLElement} */ (target).dataset.cell);
  if (!Number.isNaN(cell)) defend({ cell, name: nameOf(shown, cell) }).catch(tell);
});
