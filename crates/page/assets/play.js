// A game at this screen: people, engines or both, with stepping and branching.

import { analyse } from "./analysis.js";
import { ask, nameOf, sideOf } from "./api.js";
import { Board } from "./board.js";
import { showButtons } from "./choices.js";
import { address, control, element, on, pause, recall, remember, tell } from "./dom.js";
import { edit } from "./editor.js";
import { Game, shared } from "./game.js";
import { showMoves } from "./moves.js";
import { keepReviewOf, review } from "./review.js";
import { HUMAN, adopt, isHuman, isLevelInUse, isMissing, settings, surprises } from "./settings.js";
import { exchange, newest, shelve } from "./shelf.js";
import { result, status } from "./status.js";
import { showTally, tally } from "./tally.js";

/** @import { Opened, View } from "./api.js" */
/** @import { Settings } from "./settings.js" */
/** @import { Shelved } from "./shelf.js" */

/** An engine's move waits this long, so that the move before it can be seen. */
const LEAST_PAUSE_MS = 320;
const RETRY_MS = 3000;

let game = new Game();
/** @type {View} */
export let view;
/** Calls off the work on a state of the game, once there is a newer one. */
let current = new AbortController();
/** Counts new games, of which the back end may refuse some. */
const starts = { asked: 0, accepted: 0 };

const board = new Board(element("board"), (cell) => choose((view.is_offering ? "offer:" : "") + nameOf(view, cell)));

/** The game as the back end takes it, up to a point. */
const upTo = (ply = game.line.length) => ({ game: settings.game, opening_rule: settings.rule || null, moves: game.movesUpTo(ply) });
const hasPerson = () => isHuman(0) || isHuman(1);
/** Where the last choice or move of a person stands in the line, or -1. */
const lastOfAPerson = () => view.history.map(({ seat }) => isHuman(seat)).lastIndexOf(true);

/** For a person. @param {string} word */
function choose(word) {
  game.isPaused = false;
  if (!isHuman(view.seat) && !game.goesOnWith([word])) game.object("you moved for an engine");
  game.play([word], HUMAN);
  refresh();
}

/** @param {number} count */
function goToMove(count) {
  game.goToMove(count);
  refresh();
}

/** The review stays with the line that it is of, whatever is tried meanwhile. */
function startReview() {
  const { line, start, summary } = game;
  /** @param {number} count */
  function goTo(count) {
    if (shared(line, game.line) < line.length) {
      game.switchTo(line);
      game.isPaused = true;
    }
    goToMove(count);
  }
  const isAsRecorded = summary && line.every(({ by }) => !by);
  /** @param {View} end */
  const summarise = (end) => (isAsRecorded ? summary : end.result ? `${result(line, end)}.` : "");
  return review({ of: game, question: { ...upTo(), engine: settings.analyst, start }, summarise, goTo });
}

/** Why the game that is shown is not in the tally, if it is not. */
function objection() {
  if (game.objection) return `This game does not count in your results, as ${game.objection}.`;
  return game.isTallied && game.talliedMoves !== game.movesUpTo() ? "This game has been counted by its first ending, and does not count again." : "";
}

function showControls() {
  const seats = settings.rule ? ["Opener", "Responder"] : [view.sides[0] + (game.setUp ? "" : ", who starts"), view.sides[1]];
  seats.forEach((label, seat) => (element(`side${seat}`).textContent = label + (settings.rule && !view.request ? `, ${view.sides[sideOf(view, seat)]}` : "")));
  control("level").disabled = !isLevelInUse();
  control("undo").disabled = lastOfAPerson() < 0;
  control("start-review").disabled = game.line.length === 0;
  element("pause").textContent = game.isLive ? "Pause" : "Play on";
  element("pause").hidden = Boolean(view.result) || isMissing(view.seat) || (game.isLive ? hasPerson() : isHuman(view.seat));
  element("objection").textContent = objection();
  const moves = game.movesUpTo(game.ply);
  const link = settings.rule ? { rule: settings.rule, moves } : { moves: moves.replaceAll(" ", "") };
  control("link").value = `${address()}#${new URLSearchParams([["game", view.game], ...Object.entries(link)])}`;
}

/** @param {boolean} isThinking */
function show(isThinking) {
  board.show(view, !isThinking);
  showButtons("choices", view, !isThinking, choose);
  element("status").textContent = status(game, view);
  element("status").classList.toggle("thinking", isThinking);
  showControls();
  showMoves(game);
  if (!settings.analyse) board.shade([]);
  analyse(settings.analyse ? { view, whole: upTo(), level: settings.level, board, goTo: goToMove, signal: current.signal } : null);
  keepReviewOf(game);
}

function save() {
  remember("localStorage", "settings", settings);
  remember("sessionStorage", "playing", { game, of: settings.game, rule: settings.rule, players: settings.players, level: settings.level });
}

/** The position that is to be shown. If it ends the game, that is tallied, even when the user has gone on. */
async function fetchPosition() {
  const played = game;
  const position = upTo(game.ply);
  const { players, level } = settings;
  const seconds = Math.max(0, Date.now() - game.started) / 1000;
  const fresh = await ask("position", position);
  if (fresh.result && !played.objection && !played.isTallied) {
    played.isTallied = true;
    played.talliedMoves = position.moves;
    save();
    tally({ ...position, players, level, seconds }).catch(tell);
  }
  return fresh;
}

/** @param {AbortSignal} signal */
async function letTheEngineMove(signal) {
  const engine = settings.players[view.seat];
  const thinking = ask("move", { ...upTo(), engine, level: settings.level }, signal).catch(tell);
  const [answer] = await Promise.all([thinking, pause(LEAST_PAUSE_MS)]);
  if (signal.aborted) return;
  if (answer?.note) tell(answer.note);
  if (answer) game.play(answer.move.split(" "), engine);
  game.isPaused = !answer;
  refresh();
}

/** Shows the game after any change. */
async function refresh() {
  current.abort();
  current = new AbortController();
  const { signal } = current;
  board.close();
  save();
  const fresh = await fetchPosition().catch(tell);
  if (!fresh) await pause(RETRY_MS);
  if (signal.aborted) return;
  if (!fresh) return void refresh();
  view = fresh;
  const isThinking = game.isLive && !isHuman(view.seat) && !isMissing(view.seat) && !view.result;
  show(isThinking);
  if (isThinking) await letTheEngineMove(signal);
}

/**
 * Starts again from `moves`, with some settings changed. Nothing changes if the back end refuses.
 * @param {Partial<Settings>} changes @param {string} moves
 * @param {Partial<Game>} kept a game that goes on, or what a record says of its game
 * @returns {Promise<?Shelved>} what was there before, unless a later start has overtaken this one
 */
async function begin(changes, moves, kept) {
  const own = ++starts.asked;
  const asked = { game: changes.game ?? settings.game };
  const [empty, offered] = await Promise.all([ask("position", asked), ask("engines", asked)]);
  const rule = empty.opening_rules.find(([name]) => name === (changes.rule ?? settings.rule))?.[0] ?? "";
  const first = await ask("position", { ...asked, opening_rule: rule || null, moves });
  if (own < starts.accepted) return null;
  starts.accepted = own;
  const before = { game, settings: { ...settings } };
  game = new Game();
  game.setUp = first.set_up;
  game.play(first.history.map(({ word }) => word), "");
  const enginesWait = before.game.isPaused && !changes.players && !hasPerson();
  game.isPaused = Boolean(moves) || enginesWait;
  if (moves) game.object("it did not begin on the empty board here");
  Object.assign(game, kept);
  adopt({ ...changes, rule }, first, offered, game.allSteps.some(({ by }) => by));
  showTally().catch(tell);
  refresh();
  return before;
}

/** @param {Game} left */
const isTheUsers = (left) => left.allSteps.some(({ by }) => by === HUMAN);
/** Whether the user would miss it. @param {Game} left */
const isWorthKeeping = (left) => isTheUsers(left) && left.talliedMoves !== left.movesUpTo();

/** Starts with the `changes` that the user asked for, and tells of any others. @param {Partial<Settings>} changes @param {Partial<Game>} kept */
export async function start(changes = {}, moves = "", kept = {}) {
  const before = await begin(changes, moves, kept);
  if (!before) return;
  if (isWorthKeeping(before.game)) shelve(before);
  const news = surprises({ ...before.settings, ...changes, game: settings.game });
  if (news.length > 0) tell(news.join(" "));
}

/** Opens a game from outside, and says what that has changed. @param {Opened & {rule?: string, note?: string}} opened */
export async function load({ game: name, rule = "", moves, note, start = 0, summary = "" }) {
  const before = await begin({ game: name, rule }, moves, { start, summary });
  if (!before) return;
  if (isTheUsers(before.game)) shelve(before);
  const news = [...surprises(before.settings), ...(note ? [note] : [])];
  if (news.length > 0) tell(news.join(" "));
}

async function goBack() {
  if (control("back").disabled) return;
  const wanted = newest();
  const kept = Object.assign(new Game(), wanted.game);
  control("back").disabled = true;
  const before = await begin(wanted.settings, kept.movesUpTo(), kept).finally(() => (control("back").disabled = false));
  if (before) exchange(wanted, isWorthKeeping(before.game) ? [before] : []);
}

/** Goes on with the same game, once a player that it lacked is there. */
export const welcomeBack = () => begin({}, game.movesUpTo(), game);

/** Takes up the game of this tab with its own players, or starts one with the last settings. @param {string} usual */
export async function resume(usual) {
  const stored = recall("localStorage", "settings");
  const { game: earlier, of, ...own } = recall("sessionStorage", "playing") ?? {};
  const chosen = of ?? (recall("localStorage", "usual") === usual ? stored?.game : null) ?? usual;
  remember("localStorage", "usual", usual);
  const kept = Object.assign(new Game(), earlier);
  const wanted = { ...settings, ...stored, ...own, game: chosen };
  try {
    await start(wanted, kept.movesUpTo(), kept);
  } catch (error) {
    await start({ game: usual });
    if (!isTheUsers(kept)) return;
    shelve({ game: kept, settings: wanted });
    tell(`Your game could not be opened just now: ${/** @type {Error} */ (error).message}`);
  }
}

/** Changes the players or their level in the middle of a game. @param {Partial<Settings>} changes */
function seat(changes) {
  const hadPerson = hasPerson();
  Object.assign(settings, changes);
  // Two engines wait to be started, as one of them may be about to give way to a person.
  if (hadPerson !== hasPerson()) game.isPaused = hadPerson;
  settings.players.forEach((player, side) => (control(`player${side}`).value = player));
  if (game.allSteps.length > 1) game.object(changes.level ? "the difficulty changed midway" : "the players changed midway");
  refresh();
}

on("back", "click", goBack);
on("new", "click", () => start());
on("game", "change", () => start({ game: control("game").value }));
on("rule", "change", () => start({ rule: control("rule").value }));
on("edit", "click", () => edit(view, (setUp) => load({ game: settings.game, moves: setUp })));
on("start-review", "click", startReview);
on("custom", "submit", () => start({ game: control("other").value }));
on("level", "change", () => seat({ level: control("level").value }));
on("swap", "click", () => seat({ players: [...settings.players].reverse() }));
for (const id of ["player0", "player1"]) on(id, "change", () => seat({ players: [control("player0").value, control("player1").value] }));
for (const id of ["analyse", "analyst", "rival", "heat"]) {
  on(id, "change", () => {
    Object.assign(settings, { analyse: control("analyse").checked, analyst: control("analyst").value, rival: control("rival").value });
    refresh();
  });
}
on("undo", "click", () => {
  game.undoTo(Math.max(0, lastOfAPerson()));
  refresh();
});
on("pause", "click", () => {
  game.isPaused = game.isLive;
  game.switchTo(game.line.slice(0, game.ply));
  refresh();
});
on("share", "click", async () => {
  control("link").select();
  // The clipboard is closed to pages that come over plain HTTP from another machine.
  await navigator.clipboard?.writeText(control("link").value);
  tell(navigator.clipboard ? "The link is copied." : "The link is selected, ready to copy.");
});

element("play").addEventListener("click", ({ target }) => {
  const { step, ply, variation } = /** @type {Element} */ (target).closest("button")?.dataset ?? {};
  if (variation) {
    game.switchTo(game.variations[Number(variation)]);
    game.isPaused = true;
  } else if (step ?? ply) {
    game.goTo(ply ? Number(ply) : game.ply + Number(step));
  } else {
    return;
  }
  refresh();
});
