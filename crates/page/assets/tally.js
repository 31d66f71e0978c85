// The user's results. A finished game waits in the browser's storage until the back end has it.

import { ask } from "./api.js";
import { element, recall, remember, table, tell } from "./dom.js";
import { settings } from "./settings.js";

/** @typedef {{id: string}} Finished */

/** @returns {Finished[]} */
const unsent = () => recall("localStorage", "unsent") ?? [];

export async function showTally() {
  const { game, rule } = settings;
  const results = await ask("tally", { game, opening_rule: rule || null });
  if (game !== settings.game || rule !== settings.rule) return;
  const rows = results.map((row) => [row.engine, row.wins, row.draws, row.losses].map(String));
  element("tally").hidden = rows.length === 0;
  element("results").replaceChildren(table(["against", "won", "drawn", "lost"], rows));
}

/** @param {Finished} game */
async function deliver(game) {
  try {
    await ask("finished", game);
  } catch (error) {
    const { message, cause } = /** @type {Error} */ (error);
    const isFaultOfTheServer = Number(cause) >= 500;
    tell(isFaultOfTheServer ? `A game is not tallied yet, and is sent again at your next visit: ${message}` : `A game does not count: ${message}`);
    if (isFaultOfTheServer) return;
  }
  remember("localStorage", "unsent", unsent().filter(({ id }) => id !== game.id));
  await showTally();
}

/** @param {object} finished */
export function tally(finished) {
  const game = { ...finished, id: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  remember("localStorage", "unsent", [...unsent(), game]);
  return deliver(game);
}

/** Sends what an earlier visit could not. */
export async function sendUnsent() {
  for (const game of unsent()) await deliver(game);
}
