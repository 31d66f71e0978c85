// A game at this screen: people, engines or both, with stepping and branching.

import { analyse } from "./analysis.js";
import { ask, gamesWith, winner } from "./api.js";
import { Board } from "./board.js";
import { control, element, html, offer, on, recall, remember, table, tell } from "./dom.js";

/** @import { Answers, Listed, View } from "./api.js" */
/** @typedef {{game: string, players: string[], level: string, analyse: boolean, analyst: string, rival: string}} Settings */

const HUMAN = "human";
/** An engine's move waits this long, so that the move before it can be seen. */
const LEAST_PAUSE_MS = 320;
/** Of a larger file, only the games in this much are opened. */
const BYTES_OF_A_RECORD = 8_000_000;

/** @type {Settings} */
const settings = { game: "", players: [HUMAN, "net"], level: "normal", analyse: false, analyst: "net", rival: "table" };
/**
 * The moves, and how many of them are shown. A game counts in the statistics if it was played
 * from the start by the same players, and has not been counted yet.
 */
let game = { line: /** @type {string[]} */ ([]), ply: 0, started: Date.now(), counts: true, isPaused: false };
/** @type {Answers["engines"]} */
let engines = [];
/** @type {View} */
export let view;
/** Counts changes, so that an answer to an older state is dropped. */
let version = 0;
/** The same for new games, of which the server may refuse some. */
const starts = { asked: 0, accepted: 0 };

const board = new Board(element("board"), (cell) => {
  const row = view.look === "drop" ? "" : Math.floor(cell / view.width) + 1;
  game.isPaused = false;
  play(view.columns[cell % view.width] + row).catch(tell);
});

/** @param {number} ply */
const isHuman = (ply) => settings.players[ply % 2] === HUMAN;
const isLive = () => game.ply === game.line.length && !game.isPaused;

/** Plays from the position shown, which may start a branch. @param {string} move */
function play(move) {
  if (!isLive() && !isHuman(game.ply)) game.counts = false;
  game.line = [...game.line.slice(0, game.ply), move];
  return goTo(game.line.length);
}

/** @param {number} ply */
function goTo(ply) {
  game.ply = Math.max(0, Math.min(game.line.length, ply));
  board.close();
  return refresh();
}

function status() {
  const [side, alone] = [winner(view) ?? game.ply % 2, isHuman(0) !== isHuman(1)];
  const name = isHuman(side) ? view.sides[side] : `${view.sides[side]} (${settings.players[side]})`;
  if (view.result && winner(view) === null) return "A draw";
  if (view.result) return (alone && isHuman(side) ? "You win" : `${name} wins`) + (view.reason === "line" ? "" : " by Black's foul");
  if (game.ply < game.line.length) return `After ${game.ply} of ${game.line.length} moves`;
  if (game.isPaused) return `${view.sides[side]} to move`;
  if (!isHuman(side)) return `${name} is thinking`;
  return alone ? `Your move, as ${name}` : `${name} to move`;
}

function show() {
  const isThinking = isLive() && !isHuman(game.ply) && !view.result;
  board.show(view, !isThinking);
  element("status").textContent = status();
  element("status").classList.toggle("thinking", isThinking);
  view.sides.forEach((side, at) => (element(`side${at}`).textContent = at === 0 ? `${side}, who starts` : side));
  control("level").disabled = !settings.analyse && !engines.some(({ name, levels }) => levels && settings.players.includes(name));
  control("undo").disabled = !game.line.slice(0, game.ply).some((_, ply) => isHuman(ply));
  element("pause").textContent = isLive() ? "Pause" : "Play on";
  element("pause").hidden = Boolean(view.result) || (isLive() ? isHuman(0) || isHuman(1) : isHuman(game.ply));
  const buttons = game.line.map((move, at) => html("button", { "aria-current": at + 1 === game.ply, "data-ply": at + 1 }, html("small", {}, `${at + 1}`), move));
  const hadFocus = element("moves").contains(document.activeElement);
  element("moves").replaceChildren(...buttons.map((button) => html("li", {}, button)));
  if (hadFocus) buttons[game.ply - 1]?.focus();
  control("link").value = `${location.href.split("#")[0]}#${new URLSearchParams({ game: view.game, moves: game.line.slice(0, game.ply).join("") })}`;
  if (!settings.analyse) board.shade([]);
  analyse(settings.analyse ? { view, line: game.line, level: settings.level, board, goTo } : null);
  return isThinking;
}

async function showTally() {
  const asked = settings.game;
  const rows = (await ask("tally", { game: asked })).map((row) => [row.engine, row.wins, row.draws, row.losses].map(String));
  if (asked !== settings.game) return;
  element("tally").hidden = rows.length === 0;
  element("tally").replaceChildren(html("h2", {}, "Your results"), table(["against", "won", "drawn", "lost"], rows));
}

async function refresh() {
  const own = ++version;
  const { players, level } = settings;
  const position = { game: settings.game, moves: game.line.slice(0, game.ply).join(" ") };
  const fresh = await ask("position", position);
  if (own !== version) return;
  view = fresh;
  const isToCount = view.result && game.counts;
  if (isToCount) game.counts = false;
  remember("localStorage", "settings", settings);
  remember("sessionStorage", "game", { ...game, of: settings.game });
  if (show()) {
    const pause = new Promise((resolve) => setTimeout(resolve, LEAST_PAUSE_MS));
    const answer = await ask("move", { ...position, engine: players[game.ply % 2], level }).catch(tell);
    await pause;
    if (own !== version) return;
    if (answer?.note) tell(answer.note);
    game.isPaused = !answer;
    await (answer ? play(answer.move) : refresh());
  } else if (isToCount) {
    await ask("finished", { ...position, players, level, seconds: Math.max(0, Date.now() - game.started) / 1000 });
    await showTally();
  }
}

/** Starts again from `moves`, with some settings changed. Nothing changes if the server refuses. @param {Partial<Settings>} changes @param {?typeof game} [kept] */
export async function start(changes = {}, moves = "", kept = null) {
  const [own, asked] = [++starts.asked, { game: changes.game ?? settings.game }];
  const [first, offered] = await Promise.all([ask("position", { ...asked, moves }), ask("engines", asked)]);
  if (own < starts.accepted) return;
  starts.accepted = own;
  Object.assign(settings, changes, { game: first.game });
  engines = offered;
  const names = engines.map(({ name }) => [name]);
  offer("game", gamesWith(first.game), first.game);
  settings.players = [0, 1].map((side) => offer(`player${side}`, [[HUMAN, "Person"], ...names], settings.players[side], "net", "alphabeta"));
  settings.analyst = offer("analyst", names, settings.analyst, "net", "alphabeta");
  settings.rival = offer("rival", names, settings.rival, "table");
  control("level").value = settings.level;
  control("analyse").checked = settings.analyse;
  const line = first.moves.map((move) => move.name);
  game = { ply: line.length, started: Date.now(), counts: !moves, isPaused: Boolean(moves), ...kept, line };
  board.close();
  showTally().catch(tell);
  refresh().catch(tell);
}

/** Takes up the game of this tab, or starts one with the last settings. @param {string} usual */
export async function resume(usual) {
  const [stored, kept] = [recall("localStorage", "settings"), recall("sessionStorage", "game")];
  const chosen = kept?.of ?? (recall("localStorage", "usual") === usual ? stored?.game : null) ?? usual;
  remember("localStorage", "usual", usual);
  await start({ ...stored, game: chosen }, kept?.line?.join(" "), kept).catch(() => start({ game: usual }));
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
on("custom", "submit", () => start({ game: control("other").value }));
on("paste", "submit", () => start({}, control("pasted").value));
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
  game.line = game.line.slice(0, game.ply - (isHuman(game.ply - 1) ? 1 : 2));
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

/** @param {Blob} bytes @returns {Promise<string>} */
function base64Of(bytes) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(bytes);
  });
}

/** The games of the file that was opened last. @type {Listed[]} */
let listed = [];

on("listed", "change", () => {
  const chosen = listed[Number(control("listed").value)];
  return start({ game: chosen.game }, chosen.moves);
});
on("record", "change", async () => {
  const file = control("record").files?.[0];
  if (!file) return;
  control("record").value = "";
  const base64 = await base64Of(file.slice(0, BYTES_OF_A_RECORD));
  const record = await ask("record", { game: settings.game, name: file.name, base64 });
  listed = record.games ?? [];
  offer("listed", listed.map(({ label }, at) => [String(at), label]), "0");
  element("listing").hidden = listed.length === 0;
  await start({ game: record.game }, record.moves);
  if (record.note) tell(record.note);
});
element("play").addEventListener("click", ({ target }) => {
  const { step, ply } = /** @type {Element} */ (target).closest("button")?.dataset ?? {};
  if (step ?? ply) goTo(ply ? Number(ply) : game.ply + Number(step)).catch(tell);
});
