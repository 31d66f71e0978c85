// Follows a run, and hands its checkpoints to the play page.

import { ask } from "./api.js";
import { draw } from "./chart.js";
import { control, element, offer, on, tell } from "./dom.js";
import { start } from "./play.js";

const POLL_MS = 2000;

let game = "";

async function refresh() {
  const { elo, metrics, checkpoints, ...run } = await ask("run");
  game = run.game;
  element("run-title").textContent = `Learning ${game}: generation ${metrics.seconds.length}, after ${elo.games.at(-1) ?? 0} games`;
  element("run-unplayable").hidden = checkpoints.length > 0;
  for (const id of ["run-choices", "run-actions"]) element(id).hidden = checkpoints.length === 0;
  const choices = checkpoints.map((name) => [name]);
  const followsNewest = control("checkpoint").value === element("checkpoint").querySelector("option")?.value;
  offer("checkpoint", choices, followsNewest ? "" : control("checkpoint").value);
  offer("earlier", choices, control("earlier").value, checkpoints[checkpoints.length >> 1]);
  const newest = elo.rating_games.filter(Boolean).at(-1) ?? 0;
  const charts = [
    { title: `Elo above the table, with its 95% interval, by seconds; the newest has played ${newest} games`, xs: elo.seconds, lines: [elo.elo], band: [elo.low, elo.high] },
    { title: "Bare policy's errors, %, by seconds", xs: elo.seconds, lines: [elo.policy_error.map((rate) => rate && 100 * rate)] },
    { title: "Policy loss, and value loss dashed, by seconds", xs: metrics.seconds, lines: [metrics.policy_loss, metrics.value_loss] },
    { title: "Mean game length, by seconds", xs: metrics.seconds, lines: [metrics.game_length] },
  ];
  element("curves").replaceChildren(...charts.filter((chart) => chart.lines[0].some((value) => value !== null)).map(draw));
}

/** @param {() => void} showPlay */
export function follow(showPlay) {
  /** @param {string} id @param {(one: string, other: string) => Parameters<typeof start>[0]} changes */
  const action = (id, changes) => on(id, "click", () => start({ game, ...changes(control("checkpoint").value, control("earlier").value) }).then(showPlay));
  action("face", (one) => ({ players: ["human", one] }));
  action("compare", (analyst, rival) => ({ players: ["human", "human"], analyse: true, analyst, rival }));
  action("watch", (one, other) => ({ players: [one, other] }));
  setInterval(() => element("run").hidden || refresh().catch(tell), POLL_MS);
  return refresh();
}
