// The static site's tally, in the browser's storage.

/** @typedef {{game: string, opening_rule?: ?string}} Kind */
/** @typedef {{engine: string, wins: number, draws: number, losses: number}} Row */

const FORMAT_VERSION = 1;

/** @param {Kind} kind */
const keyOf = ({ game, opening_rule }) => `results ${new URL(".", import.meta.url).pathname} ${game} ${opening_rule ?? ""}`.trim();

/** @param {Kind} kind @returns {Row[]} */
export function resultsOf(kind) {
  let stored = null;
  try {
    stored = JSON.parse(localStorage.getItem(keyOf(kind)) ?? "null");
  } catch {
    // Storage that is switched off holds no results.
  }
  if (stored?.version > FORMAT_VERSION) throw new Error("Your results were kept by a newer version of this page.");
  return stored?.rows ?? [];
}

/** @param {Kind} kind @param {?{engine: string, points: number}} result none unless a person played an engine */
export function addResult(kind, result) {
  if (!result) return {};
  const rows = resultsOf(kind);
  const row = rows.find(({ engine }) => engine === result.engine) ?? { engine: result.engine, wins: 0, draws: 0, losses: 0 };
  if (!rows.includes(row)) rows.push(row);
  row[result.points === 1 ? "wins" : result.points === 0 ? "losses" : "draws"]++;
  rows.sort((one, other) => one.engine.localeCompare(other.engine));
  try {
    localStorage.setItem(keyOf(kind), JSON.stringify({ version: FORMAT_VERSION, rows }));
  } catch {
    throw new Error("this browser lets the page store nothing.");
  }
  return {};
}
