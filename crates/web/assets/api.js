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
 * @property {Move[]} moves
 * @property {number[]} legal
 * @property {number[]} forbidden
 * @property {?string} result
 * @property {?string} reason
 * @property {number[]} line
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
