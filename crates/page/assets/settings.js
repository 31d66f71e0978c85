// What the user has chosen for the game at this screen, and the controls that show it.

import { gamesWith, titleOf } from "./api.js";
import { NO_RULE } from "./choices.js";
import { control, element, offer } from "./dom.js";

/** @import { Answers, View } from "./api.js" */
/** @typedef {{game: string, rule: string, players: string[], level: string, analyse: boolean, analyst: string, rival: string}} Settings the first player begins */

export const HUMAN = "human";

/** @type {Settings} */
export const settings = { game: "", rule: "", players: [HUMAN, "net"], level: "normal", analyse: false, analyst: "net", rival: "table" };
/** @type {Answers["engines"]} */
let engines = [];

/** @param {number} seat */
export const isHuman = (seat) => settings.players[seat] === HUMAN;
/** Such as a model that was dropped on the page before a reload. @param {number} seat */
export const isMissing = (seat) => !isHuman(seat) && !engines.some(({ name }) => name === settings.players[seat]);
export const isLevelInUse = () => settings.analyse || engines.some(({ name, levels }) => levels && settings.players.includes(name));

/**
 * Takes up `wanted`, as far as its game has those engines.
 * @param {Partial<Settings>} wanted @param {View} view of that game @param {Answers["engines"]} offered
 * @param {boolean} keepsItsPlayers whether a player that is not on offer keeps its seat all the same
 */
export function adopt(wanted, view, offered, keepsItsPlayers) {
  Object.assign(settings, wanted, { game: view.game });
  engines = offered;
  const names = engines.map(({ name }) => [name]);
  offer("game", gamesWith(view.game), view.game);
  offer("rule", [NO_RULE, ...view.opening_rules], settings.rule);
  element("rule-field").hidden = view.opening_rules.length === 0;
  const missing = settings.players.filter((_, seat) => keepsItsPlayers && isMissing(seat)).map((name) => [name, `${name} (not here)`]);
  settings.players = [0, 1].map((seat) => offer(`player${seat}`, [[HUMAN, "Person"], ...names, ...missing], settings.players[seat], "net", "alphabeta"));
  settings.analyst = offer("analyst", names, settings.analyst, "net", "alphabeta");
  settings.rival = offer("rival", names, settings.rival, "table");
  if (settings.level === "rated" && element("rated").hidden) settings.level = "normal";
  control("level").value = settings.level;
  control("analyse").checked = settings.analyse;
}

/** A sentence for each setting that differs from what was `expected`. @param {Settings} expected */
export function surprises(expected) {
  const roles = (/** @type {Settings} */ of) => [...of.players, ...(settings.analyse ? [of.analyst, of.rival] : [])];
  const now = roles(settings);
  const replaced = roles(expected).map((name, at) => name !== now[at] && `${name} is not on offer here, so ${now[at]} takes its place.`);
  const rule = element("rule").querySelector(":checked")?.textContent;
  const sentences = [
    expected.game !== settings.game && `The game is now ${titleOf(settings.game)}.`,
    expected.rule !== settings.rule && (settings.rule ? `The opening rule is now ${rule}.` : "The opening rule is now off."),
    ...new Set(replaced),
  ];
  return sentences.filter((sentence) => sentence !== false);
}
