// The analysis panel: one engine's view of a position, with another's beside it.

import { ask, movesOf } from "./api.js";
import { draw } from "./chart.js";
import { button, control, element, html, table, tell } from "./dom.js";
import { exploreProof } from "./explorer.js";

/** @import { Analysis, Candidate, Move, View } from "./api.js" */
/** @import { Board, Heat } from "./board.js" */
/** @typedef {{view: View, whole: object, level: string, board: Board, goTo: (moves: number) => void, signal: AbortSignal}} Subject `whole` is the game to its end */

const [ROWS, SHADED_SCORES, LINE_SHOWN] = [6, 8, 12];

/** @param {?number} share */
const percent = (share) => (share === null ? "" : `${(100 * share).toFixed(share < 0.1 ? 1 : 0)}%`);
/** A score of this analysis, with as many decimals as its others. @param {Analysis} analysis @param {number} cell */
function scoreOf({ candidates }, cell) {
  const hasFractions = candidates.some(({ score }) => score !== null && !Number.isInteger(score));
  const score = candidates.find((known) => known.cell === cell)?.score ?? null;
  return score === null ? "" : score.toFixed(hasFractions && Math.abs(score) < 10 ? 2 : 0);
}
/** @param {Move[]} moves */
const names = (moves) => moves.map((move) => move.name).join(" ");

/** Percentages of visits or policy where the engine has them, and otherwise ranks. @param {Candidate[]} candidates @param {string} wanted @returns {Heat[]} */
function heatOf(candidates, wanted) {
  const key = wanted === "visits" && candidates.some((candidate) => candidate.visits) ? "visits" : "prior";
  const weights = candidates.map((candidate) => candidate[key] ?? 0);
  const [sum, top] = [weights.reduce((a, b) => a + b, 0), Math.max(...weights)];
  if (sum === 0) return candidates.slice(0, SHADED_SCORES).map(({ cell }, rank) => ({ cell, share: 0.5 ** rank, label: `#${rank + 1}` }));
  const spots = candidates.map(({ cell }, at) => ({ cell, share: weights[at] / top, label: ((100 * weights[at]) / sum).toFixed(0) }));
  return spots.filter((spot) => spot.label !== "0");
}

/** @param {View} view @param {Analysis} own @param {Analysis} other */
function findings(view, own, other) {
  const mover = view.sides[view.mover];
  const effort = [
    own.depth === null ? "" : `depth ${own.depth}`,
    own.simulations === null ? `${own.nodes} nodes` : `${own.simulations} simulations`,
    `${own.ms.toFixed(own.ms < 10 ? 1 : 0)} ms`,
  ];
  const chance = own.value === null ? "" : `${percent((own.value + 1) / 2)}, score ${own.value.toFixed(2)}`;
  const verdict = own.proof ? `proven ${own.proof.replace(/\d+/, "$& plies")}` : chance;
  const beside = control("rival").value;
  /** @type {[string, (candidate: Candidate) => string][]} */
  const columns = [
    ["move", (candidate) => candidate.name],
    ["policy", (candidate) => percent(candidate.prior)],
    ["visits", (candidate) => String(candidate.visits ?? "")],
    ["score", ({ cell }) => scoreOf(own, cell)],
    [`${beside} policy`, ({ cell }) => percent(other.candidates.find((known) => known.cell === cell)?.prior ?? null)],
    [`${beside} score`, ({ cell }) => scoreOf(other, cell)],
  ];
  const rows = own.candidates.slice(0, ROWS);
  const used = columns.filter(([, cell]) => rows.some(cell));
  return [
    html("p", {}, html("b", {}, verdict && `${mover}: ${verdict} `), html("span", { class: "soft" }, effort.filter(Boolean).join(", "))),
    html("p", { id: "best-line" }, `Best line: ${names(own.line.slice(0, LINE_SHOWN))}`),
    ...(own.forced ? [html("p", { id: "forced" }, html("b", {}, `${mover} has a forced win: `), names(own.forced), " ", button("Explore it", () => exploreProof(view, view.moves.length)))] : []),
    ...(own.note ? [html("p", { class: "soft" }, own.note)] : []),
    table(used.map(([name]) => name), rows.map((candidate) => used.map(([, cell]) => cell(candidate)))),
  ];
}

/** @param {Subject} subject */
async function examine({ view, whole, level, board, goTo, signal }) {
  const [game, moves, engine] = [view.game, movesOf(view), control("analyst").value];
  const chances = await ask("chances", { ...whole, engine }, signal);
  /** @param {string} name */
  const analyze = (name) => ask("analyze", { game, moves, engine: name, level: name === "table" ? "normal" : level }, signal);
  const both = view.result ? null : await Promise.all([analyze(engine), analyze(control("rival").value)]);
  signal.throwIfAborted();
  const chart = {
    title: `${view.sides[0]}'s win chance by move, %, before any search`,
    xs: chances.map((_, ply) => ply),
    lines: [chances.map((chance) => chance && 100 * chance)],
    range: [0, 100],
    mark: view.moves.length,
    height: 100,
    onPick: (/** @type {number} */ ply) => goTo(Math.round(ply)),
  };
  element("chances").replaceChildren(...(chances.length > 1 && chances[0] !== null ? [draw(chart)] : []));
  element("findings").replaceChildren(...(both ? findings(view, ...both) : [html("p", {}, "The game is over. Step back to see what went on.")]));
  element("findings").classList.remove("stale");
  const heat = control("heat").value;
  board.shade(both && heat !== "none" ? heatOf(both[heat === "rival" ? 1 : 0].candidates, heat) : []);
}

/** @param {?Subject} subject */
export function analyse(subject) {
  element("analysis").hidden = !subject;
  element("findings").classList.add("stale");
  if (subject) examine(subject).catch(tell);
}
