// The server's routes, and the types of its answers.

/**
 * @typedef {{cell: number, name: string}} Move
 * @typedef {object} View
 * @property {string} game
 * @property {number} width
 * @property {number} height
 * @property {"drop" | "marks" | "stones"} look
 * @property {string} columns
 * @property {string[]} sides
 * @property {string[]} rules
 * @property {Move[]} moves those that were played, after any set-up
 * @property {{cell: number, side: number}[]} stones all, in the order of their coming
 * @property {string} set_up what goes before the moves when they are sent back
 * @property {number} mover the side whose stone is next
 * @property {number[]} legal
 * @property {number[]} forbidden
 * @property {?string} result
 * @property {?string} reason
 * @property {number[]} line
 * @property {string[][]} opening_rules the name and title of each that the game can have
 * @property {{word: string, seat: number}[]} history every choice and move; seat 0 began
 * @property {number} seat who is to act
 * @property {number} black the seat that holds the first side
 * @property {?string} request what the opening rule asks for
 * @property {{word: string, label: string}[]} buttons the choices that are not cells
 * @property {number[]} offers
 * @property {boolean} is_offering whether a cell would be an offer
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
 * @typedef {{game: string, moves: string, label: string}} Listed
 * @typedef {object} Answers
 * @property {{game: string, run: boolean}} setup
 * @property {{name: string, levels: boolean}[]} engines
 * @property {View} position
 * @property {{move: string, note: ?string}} move
 * @property {Analysis} analyze
 * @property {(?number)[]} chances
 * @property {{game: string, moves: string, games?: Listed[], note?: string}} record
 * @property {{result: string, attacks: Attack[]}} proof
 * @property {{chance: number, moves: Reviewed[], remarks: string[]}} review
 * @property {object} finished
 * @property {{engine: string, wins: number, draws: number, losses: number}[]} tally
 * @property {{game: string, checkpoints: string[], elo: Columns, metrics: Columns}} run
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

/** The usual games, and `game` if it is another. @param {string} game */
export const gamesWith = (game) => (GAMES.some(([known]) => known === game) ? GAMES : [...GAMES, [game]]);

/**
 * @template {keyof Answers} Route
 * @param {Route} route @param {object} question
 * @returns {Promise<Answers[Route]>}
 */
export async function ask(route, question = {}) {
  const request = { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(question) };
  const response = await fetch(`api/${route}`, request).catch(() => {
    throw new Error("The server does not answer.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

/** 0 or 1 for the winner, or null. @param {View} view */
export const winner = (view) => (view.result === "1-0" ? 0 : view.result === "0-1" ? 1 : null);

/** A move's name. @param {View} view @param {number} cell */
export const nameOf = (view, cell) => view.columns[cell % view.width] + (view.look === "drop" ? "" : Math.floor(cell / view.width) + 1);

/** A position as the server takes it, after so many of its moves and then some `more`. @param {View} view @param {Move[]} more */
export const movesOf = (view, count = view.moves.length, more = []) =>
  view.set_up + [...view.moves.slice(0, count), ...more].map((move) => move.name).join(" ");

/** The side that a seat holds. @param {View} view @param {number} seat */
export const sideOf = (view, seat) => (seat === view.black ? 0 : 1);
