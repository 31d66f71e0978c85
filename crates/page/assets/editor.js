// Sets up a position stone by stone. The back end checks it when it is done.

import { Board } from "./board.js";
import { control, dialog, element, offer, on } from "./dom.js";

/** @import { View } from "./api.js" */

/** @type {View} */
let view;
/** @type {(setUp: string) => Promise<void>} */
let onDone;

const board = new Board(element("editor-board"), (cell) => change(cell));

/** Puts the chosen side's stone on a cell, or takes off the one that is there. @param {number} cell */
function change(cell) {
  const tool = control("tool").value;
  const hasGravity = view.look === "drop";
  const column = view.stones.filter((stone) => stone.cell % view.width === cell % view.width);
  const top = (column.length - (tool === "remove" ? 1 : 0)) * view.width + (cell % view.width);
  const target = hasGravity ? top : cell;
  const isThere = view.stones.some((stone) => stone.cell === target && stone.side === Number(tool));
  const stones = view.stones.filter((stone) => stone.cell !== target);
  if (tool !== "remove" && !isThere && target < view.width * view.height) stones.push({ cell: target, side: Number(tool) });
  show({ ...view, stones });
}

/** @param {View} edited */
function show(edited) {
  view = { ...edited, mover: Number(control("tool").value === "1") };
  element("editor-fault").textContent = "";
  board.show(view, true);
}

/** @param {View} from @param {typeof onDone} done */
export function edit(from, done) {
  onDone = done;
  const sides = from.sides.map((name, side) => [String(side), name]);
  offer("tool", [...sides, ["remove", "Nothing: remove"]], "0");
  offer("to-move", sides, String(from.mover));
  show({ ...from, moves: [], forbidden: [], offers: [], line: [], legal: [...Array(from.width * from.height).keys()] });
  dialog("editor").showModal();
}

/** @param {number} side */
function cellsOf(side) {
  const own = view.stones.filter((stone) => stone.side === side);
  return own.map(({ cell }) => String.fromCharCode(97 + (cell % view.width)) + (Math.floor(cell / view.width) + 1)).join("");
}

on("tool", "change", () => show(view));
on("editor-clear", "click", () => show({ ...view, stones: [] }));
on("editor-done", "click", async () => {
  try {
    await onDone(`${cellsOf(0)}/${cellsOf(1)}/${["black", "white"][Number(control("to-move").value)]}/`);
    dialog("editor").close();
  } catch (error) {
    element("editor-fault").textContent = /** @type {Error} */ (error).message;
  }
});
