// What the page asks of its back end, and the types of the answers.

import { send } from "./backend.js";

/**
 * @typedef {import("../../wasm/assets/types.js").Move} Move
 * @typedef {import("../../wasm/assets/types.js").Position} View
 * @typedef {{move: Move, defences: {move: Move, plies: number, next: number}[], threat: ?number}} Attack
 * @typedef {{move: Move, side: number, chance: number, loss: number, mark: ?string, better: Move[], forced: Move[]}} Reviewed
 * @typedef {Move & {score: ?number, prior: ?number, visits: ?number}} Candidate
 * @typedef {object} Analysis
 * @property {?number} value
 * @property {?string} proof
 * @property {Candidate[]} candidates
 * @property {Move[]} line
 * @property {?Move[]} forced
 * @property {?number} depth
 * @property {?number} simulations
 * @property {number} nodes
 * @property {number} ms
 * @property {?string} note
 * @typedef {Record<string, (?number)[]>} Columns
 * @typedef {{game: string, moves: string, start?: number, summary?: string}} Opened
 * @typedef {Opened & {label: string}} Listed
 * @typedef {object} Answers
 * @property {{game: string, run: boolean, rooms: boolean, models: boolean}} setup `models` is whether it takes model files
 * @property {{name: string, levels: boolean}[]} engines
 * @property {View} position
 * @property {{move: string, note: ?string}} move
 * @property {Analysis} analyze
 * @property {(?number)[]} chances
 * @property {Opened & {games?: Listed[], note?: string}} record
 * @property {{result: string, attacks: Attack[]}} proof
 * @property {{chance: number, opening: ?string, moves: Reviewed[], remarks: string[]}} review
 * @property {{game: string}} model
 * @property {object} finished
 * @property {{engine: string, wins: number, draws: number, losses: number}[]} tally
 * @property {{game: string, finished: boolean, activity: string, checkpoints: string[], elo: Columns, metrics: Columns}} run
 */

export const GAMES = [
  ["connect4", "Connect Four"],
  ["gomoku", "Gomoku"],
  ["gomoku:size=9", "Gomoku, 9×9"],
  ["gomoku:rule=standard", "Gomoku, exactly five"],
  ["renju", "Renju"],
  ["gomoku:rule=caro", "Caro"],
  ["gomoku:rule=caro6", "Caro, six wins too"],
  ["tictactoe", "Tic-tac-toe"],
];

/** @param {string} game */
export const titleOf = (game) => GAMES.find(([known]) => known === game)?.[1] ?? game;

/** The usual games, and `game` if it is another. @param {string} game */
export const gamesWith = (game) => (GAMES.some(([known]) => known === game) ? GAMES : [...GAMES, [game]]);

/**
 * @template {keyof Answers} Route
 * @param {Route} route @param {object} question
 * @param {AbortSignal} [signal] ends the work, once its answer is of no more use
 * @returns {Promise<Answers[Route]>}
 */
export const ask = (route, question = {}, signal = undefined) => send(route, question, signal);

/** 0 or 1 for the winner, or null. @param {View} view */
export const winner = (view) => (view.result === "1-0" ? 0 : view.result === "0-1" ? 1 : null);

/** A move's name. @param {View} view @param {number} cell */
export const nameOf = (view, cell) => view.columns[cell % view.width] + (view.look === "drop" ? "" : Math.floor(cell / view.width) + 1);

/** A position as the back end takes it, after so many of its moves and then some `more`. @param {View} view @param {Move[]} more */
export const movesOf = (view, count = view.moves.length, more = []) =>
  view.set_up + [...view.moves.slice(0, count), ...more].map((move) => move.name).join(" ");

/** The side that a seat holds. @param {View} view @param {number} seat */
export const sideOf = (view, seat) => (seat === view.black ? 0 : 1);
