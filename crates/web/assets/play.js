// A game at this screen: people, engines or both, with stepping and branching.

import { analyse } from "./analysis.js";
import { ask, gamesWith, nameOf, sideOf, winner } from "./api.js";
import { Board } from "./board.js";
import { NO_RULE, requestOf, showButtons } from "./choices.js";
import { control, element, html, offer, on, recall, remember, table, tell } from "./dom.js";
import { edit } from "./editor.js";
import { keepReviewOf, review } from "./review.js";

/** @import { Answers, View } from "./api.js" */
/** @typedef {{game: string, rule: string, players: string[], level: string, analyse: boolean, analyst: string, rival: string}} Settings the first player begins */

const HUMAN = "human";
/** An engine's move waits this long, so that the move before it can be seen. */
const LEAST_PAUSE_MS = 320;

/** @type {Settings} */
const settings = { game: "", rule: "", players: [HUMAN, "net"], level: "normal", analyse: false, analyst: "net", rival: "table" };
/**
 * Any set-up, the choices and moves after it, and how many of those are shown. A game counts in the statistics if it was played
 * from the start by the same players, and has not been counted yet.
 */
let game = { setUp: "", line: /** @type {string[]} */ ([]), ply: 0, started: Date.now(), counts: true, isPaused: false };
/** @type {Answers["engines"]} */
let engines = [];
/** @type {View} */
export let view;
/** Counts changes, so that an answer to an older state is dropped. */
let version = 0;
/** The same for new games, of which the server may refuse some. */
const starts = { asked: 0, accepted: 0 };

const board = new Board(element("board"), (cell) => choose((view.is_offering ? "offer:" : "") + nameOf(view, cell)));

/** @param {number} seat */
const isHuman = (seat) => settings.players[seat] === HUMAN;
const isLive = () => game.ply === game.line.length && !game.isPaused;
/** The game as the server takes it, up to a point. */
const upTo = (ply = game.line.length) => ({ game: settings.game, opening_rule: settings.rule || null, moves: game.setUp + game.line.slice(0, ply).join(" ") });
/** Whether a word of the line puts a stone on the board. @param {string} word */
const isMove = (word) => /^[a-z]?\d*$/.test(word);
/** Where the last choice or move of a person stands in the line, or -1. */
const lastOfAPerson = () => view.history.map(({ seat }) => isHuman(seat)).lastIndexOf(true);

/** For a person. @param {string} word */
function choose(word) {
  game.isPaused = false;
  if (!isHuman(view.seat)) game.counts = false;
  play([word]).catch(tell);
}

/** Plays from the position shown, which may start a branch. @param {string[]} words */
function play(words) {
  game.line = [...game.line.slice(0, game.ply), ...words];
  return goTo(game.line.length);
}

/** Goes to where so many moves stand on the board. Other choices may lie between them. @param {number} count */
function goToMove(count) {
  const places = game.line.flatMap((word, at) => (isMove(word) ? [at + 1] : []));
  return goTo(count > 0 ? (places[count - 1] ?? game.line.length) : 0);
}

/** @param {number} ply */
function goTo(ply) {
  game.ply = Math.max(0, Math.min(game.line.length, ply));
  board.close();
  return refresh();
}

function status() {
  const won = winner(view);
  const seat = won === null ? view.seat : Number(sideOf(view, 1) === won);
  const side = view.sides[sideOf(view, seat)];
  const isYou = isHuman(seat) && !isHuman(1 - seat);
  const name = isHuman(seat) ? side : `${side} (${settings.players[seat]})`;
  if (view.result && won === null) return "A draw";
  if (view.result) return (isYou ? "You win" : `${name} wins`) + (view.reason === "line" ? "" : " by Black's foul");
  if (game.ply < game.line.length) return `After ${game.ply} of ${game.line.length} ${settings.rule ? "choices and moves" : "moves"}`;
  if (!game.isPaused && !isHuman(seat)) return `${name} is thinking`;
  if (view.request) return requestOf(view, isYou ? "You" : ["The opener", "The responder"][seat]);
  return isYou && !game.isPaused ? `Your move, as ${name}` : `${side} to move`;
}

function show() {
  const isThinking = isLive() && !isHuman(view.seat) && !view.result;
  board.show(view, !isThinking);
  showButtons("choices", view, !isThinking, choose);
  element("status").textContent = status();
  element("status").classList.toggle("thinking", isThinking);
  const seats = settings.rule ? ["Opener", "Responder"] : [view.sides[0] + (game.setUp ? "" : ", who starts"), view.sides[1]];
  seats.forEach((label, seat) => (element(`side${seat}`).textContent = label + (settings.rule && !view.request ? `, ${view.sides[sideOf(view, seat)]}` : "")));
  control("level").disabled = !settings.analyse && !engines.some(({ name, levels }) => levels && settings.players.includes(name));
  control("undo").disabled = lastOfAPerson() < 0;
  control("start-review").disabled = game.line.length === 0;
  element("pause").textContent = isLive() ? "Pause" : "Play on";
  element("pause").hidden = Boolean(view.result) || (isLive() ? isHuman(0) || isHuman(1) : isHuman(view.seat));
  let moves = 0;
  const buttons = game.line.map((word, at) => html("button", { "aria-current": at + 1 === game.ply, "data-ply": at + 1 }, html("small", {}, isMove(word) ? `${++moves}` : ""), word));
  const hadFocus = element("moves").contains(document.activeElement);
  element("moves").replaceChildren(...buttons.map((button) => html("li", {}, button)));
  if (hadFocus) buttons[game.ply - 1]?.focus();
  const link = settings.rule ? { rule: settings.rule, moves: upTo(game.ply).moves } : { moves: upTo(game.ply).moves.replaceAll(" ", "") };
  control("link").value = `${location.href.split("#")[0]}#${new URLSearchParams([["game", view.game], ...Object.entries(link)])}`;
  if (!settings.analyse) board.shade([]);
  analyse(settings.analyse ? { view, whole: upTo(), level: settings.level, board, goTo: goToMove } : null);
  keepReviewOf(upTo());
  return isThinking;
}

async function showTally() {
  const asked = upTo(0);
  const rows = (await ask("tally", asked)).map((row) => [row.engine, row.wins, row.draws, row.losses].map(String));
  if (asked.game !== settings.game) return;
  element("tally").hidden = rows.length === 0;
  element("tally").replaceChildren(html("h2", {}, "Your results"), table(["against", "won", "drawn", "lost"], rows));
}

async function refresh() {
  const own = ++version;
  const { players, level } = settings;
  const position = upTo(game.ply);
  const fresh = await ask("position", position);
  if (own !== version) return;
  view = fresh;
  const isToCount = view.result && game.counts;
  if (isToCount) game.counts = false;
  remember("localStorage", "settings", settings);
  remember("sessionStorage", "game", { ...game, of: settings.game, rule: settings.rule });
  if (show()) {
    const pause = new Promise((resolve) => setTimeout(resolve, LEAST_PAUSE_MS));
    const answer = await ask("move", { ...position, engine: players[fresh.seat], level }).catch(tell);
    await pause;
    if (own !== version) return;
    if (answer?.note) tell(answer.note);
    game.isPaused = !answer;
    await (answer ? play(answer.move.split(" ")) : refresh());
  } else if (isToCount) {
    await ask("finished", { ...position, players, level, seconds: Math.max(0, Date.now() - game.started) / 1000 });
    await showTally();
  }
}

/** Starts again from `moves`, with some settings changed. Nothing changes if the server refuses. @param {Partial<Settings>} changes @param {?typeof game} [kept] */
export async function start(changes = {}, moves = "", kept = null) {
  const [own, asked] = [++starts.asked, { game: changes.game ?? settings.game }];
  const [empty, offered] = await Promise.all([ask("position", asked), ask("engines", asked)]);
  const rule = empty.opening_rules.find(([name]) => name === (changes.rule ?? settings.rule))?.[0] ?? "";
  const first = await ask("position", { ...asked, opening_rule: rule || null, moves });
  if (own < starts.accepted) return;
  starts.accepted = own;
  Object.assign(settings, changes, { game: first.game, rule });
  engines = offered;
  const names = engines.map(({ name }) => [name]);
  offer("game", gamesWith(first.game), first.game);
  offer("rule", [NO_RULE, ...first.opening_rules], rule);
  element("rule-field").hidden = first.opening_rules.length === 0;
  settings.players = [0, 1].map((side) => offer(`player${side}`, [[HUMAN, "Person"], ...names], settings.players[side], "net", "alphabeta"));
  settings.analyst = offer("analyst", names, settings.analyst, "net", "alphabeta");
  settings.rival = offer("rival", names, settings.rival, "table");
  control("level").value = settings.level;
  control("analyse").checked = settings.analyse;
  const line = first.history.map(({ word }) => word);
  game = { ply: line.length, started: Date.now(), counts: !moves, isPaused: Boolean(moves), ...kept, setUp: first.set_up, line };
  board.close();
  showTally().catch(tell);
  refresh().catch(tell);
}

/** Takes up the game of this tab, or starts one with the last settings. @param {string} usual */
export async function resume(usual) {
  const [stored, kept] = [recall("localStorage", "settings"), recall("sessionStorage", "game")];
  const chosen = kept?.of ?? (recall("localStorage", "usual") === usual ? stored?.game : null) ?? usual;
  remember("localStorage", "usual", usual);
  const moves = (kept?.setUp ?? "") + (kept?.line?.join(" ") ?? "");
  await start({ ...stored, game: chosen, rule: (kept ?? stored)?.rule ?? "" }, moves, kept).catch(() => start({ game: usual }));
}

/** Changes the players or their level in the middle of a game. @param {Partial<Settings>} changes */
function seat(changes) {
  Object.assign(settings, changes);
  settings.players.forEach((player, side) => (control(`player${side}`).value = player));
  if (game.line.length > 1) game.counts = false;
  return refresh();
}

on("new", "click", () => start());
on("game", "change", () => start({ game: control("game").value }));
on("rule", "change", () => start({ rule: control("rule").value }));
on("edit", "click", () => edit(view, (setUp) => start({ rule: "" }, setUp)));
on("start-review", "click", () => review(upTo(), settings.analyst, goToMove));
on("custom", "submit", () => start({ game: control("other").value }));
on("paste", "submit", () => start({ rule: "" }, control("pasted").value));
on("level", "change", () => seat({ level: control("level").value }));
on("swap", "click", () => seat({ players: [...settings.players].reverse() }));
for (const id of ["player0", "player1"]) on(id, "change", () => seat({ players: [control("player0").value, control("player1").value] }));
for (const id of ["analyse", "analyst", "rival", "heat"]) {
  on(id, "change", () => {
    Object.assign(settings, { analyse: control("analyse").checked, analyst: control("analyst").value, rival: control("rival").value });
    return refresh();
  });
}
on("undo", "click", () => {
  game.line = game.line.slice(0, Math.max(0, lastOfAPerson()));
  return goTo(game.line.length);
});
on("pause", "click", () => {
  game.isPaused = isLive();
  game.line = game.line.slice(0, game.ply);
  return refresh();
});
on("share", "click", async () => {
  control("link").select();
  // The clipboard is closed to pages that come over plain HTTP from another machine.
  await navigator.clipboard?.writeText(control("link").value);
  tell(navigator.clipboard ? "The link is copied." : "The link is selected, ready to copy.");
});

element("play").addEventListener("click", ({ target }) => {
  const { step, ply } = /** @type {Element} */ (target).closest("button")?.dataset ?? {};
  if (step ?? ply) goTo(ply ? Number(ply) : game.ply + Number(step)).catch(tell);
});
