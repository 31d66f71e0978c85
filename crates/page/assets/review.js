// The review of the game at this screen: its chances, and its marked moves.

import { ask } from "./api.js";
import { draw } from "./chart.js";
import { button, element, html } from "./dom.js";
import { exploreLine, exploreProof } from "./explorer.js";

/** @import { Reviewed, View } from "./api.js" */

/**
 * @typedef {object} Subject
 * @property {object} of the game at this screen
 * @property {object} question its moves and the analyst, as the back end takes them
 * @property {(end: View) => string} summarise says who played and who won
 * @property {(moves: number) => unknown} goTo
 */

/** @type {?object} */
let reviewed = null;
let underWay = new AbortController();

/** Takes the review away once another game has begun. @param {object} game */
export function keepReviewOf(game) {
  if (game !== reviewed) close();
}

function close() {
  underWay.abort();
  element("review").hidden = true;
}

/** @param {View} view @param {Reviewed} one @param {number} at @param {string} remark @param {(moves: number) => unknown} goTo */
function entry(view, one, at, remark, goTo) {
  const actions = [
    ...(one.mark === "missed-win" ? [button("Explore the win", () => exploreProof(view, at))] : []),
    ...(one.mark !== "missed-win" && one.better.length > 0 ? [button("Better line", () => exploreLine(view, at, one.better))] : []),
    ...(one.forced.length > 0 ? [button(`Explore ${view.sides[1 - one.side]}'s win`, () => exploreProof(view, at + 1))] : []),
  ];
  const label = button(`${at + 1}. ${view.sides[one.side]} ${one.move.name}`, () => goTo(at + 1));
  return html("li", {}, html("p", {}, label, ` ${remark}`), html("div", { class: "bar" }, ...actions));
}

/** @param {Subject} subject */
export async function review({ of, question, summarise, goTo }) {
  reviewed = of;
  underWay.abort();
  underWay = new AbortController();
  const { signal } = underWay;
  element("review").hidden = false;
  element("review").replaceChildren(html("p", { class: "thinking" }, "Reviewing the game"));
  const [view, found] = await Promise.all([ask("position", question), ask("review", question, signal)]).catch((error) => {
    if (!signal.aborted) element("review").hidden = true;
    throw error;
  });
  if (signal.aborted) return;
  const chances = [found.chance, ...found.moves.map((one) => one.chance)];
  const chart = draw({
    title: `${view.sides[0]}'s win chance after each move, %`,
    xs: chances.map((_, count) => count),
    lines: [chances.map((chance) => 100 * chance)],
    range: [0, 100],
    height: 110,
    onPick: (count) => goTo(Math.round(count)),
  });
  const entries = found.moves.flatMap((one, at) => (one.mark ? [entry(view, one, at, found.remarks[at], goTo)] : []));
  const heading = html("div", { class: "heading" }, html("h2", {}, "Review"), button("Close", close));
  const about = html("p", {}, `${summarise(view)} ${found.opening ?? ""}`);
  element("review").replaceChildren(heading, about, chart, entries.length ? html("ul", {}, ...entries) : html("p", {}, "No move is marked."));
  element("review").scrollIntoView({ block: "nearest" });
}
