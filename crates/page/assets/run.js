// Follows a run, and hands its checkpoints to the play page.

import { ask, titleOf } from "./api.js";
import { draw } from "./chart.js";
import { control, element, offer, on, tell } from "./dom.js";
import { start } from "./play.js";

/** @import { Answers } from "./api.js" */

const POLL_MS = 2000;
/** How the title begins, and what more there is to say. @type {Record<string, string[]>} */
const ACTIVITIES = {
  learning: ["Learning"],
  finished: ["Finished learning"],
  stopped: ["Stopped learning", "The run's own command goes on from here."],
  submitted: ["On a cluster, learning", "No job holds the run just now; its command with --slurm=status tells more."],
};
const UNPLAYABLE = "This run's net is written in Python, and plays only there.";

let game = "";
/** @type {() => void} */
let showPlay;

/** @param {string} checkpoint */
const face = (checkpoint) => start({ game, players: ["human", checkpoint], level: "rated" }).then(showPlay);

/** The points of the Elo curve whose checkpoints can be played. @param {Answers["run"]} run */
function playablePoints({ elo, checkpoints }) {
  const points = elo.generation.map((generation, at) => ({ name: `gen-${String(generation).padStart(4, "0")}`, x: elo.seconds[at] ?? 0, y: elo.elo[at] }));
  const kept = new Set(checkpoints);
  return points.flatMap(({ name, x, y }) => (y !== null && kept.has(name) ? [{ name, x, y }] : []));
}

/** @param {Answers["run"]} run */
function showHeading({ activity, elo, metrics, checkpoints }) {
  if (activity === "gone") {
    element("run-title").textContent = "The run is gone";
    element("run-note").textContent = "Its folder has been moved or deleted. Start the server again, with --run and the new place.";
    return;
  }
  const [doing, note = ""] = ACTIVITIES[activity];
  element("run-title").textContent = `${doing} ${titleOf(game)}: generation ${metrics.seconds.length}, after ${elo.games.at(-1) ?? 0} games`;
  element("run-note").textContent = checkpoints.length > 0 ? note : `${note} ${UNPLAYABLE}`;
}

async function refresh() {
  const run = await ask("run");
  const { elo, metrics, checkpoints } = run;
  game = run.game;
  showHeading(run);
  for (const id of ["run-choices", "run-actions"]) element(id).hidden = checkpoints.length === 0;
  const choices = checkpoints.map((name) => [name]);
  const followsNewest = control("checkpoint").value === element("checkpoint").querySelector("option")?.value;
  offer("checkpoint", choices, followsNewest ? "" : control("checkpoint").value);
  offer("earlier", choices, control("earlier").value, checkpoints[checkpoints.length >> 1]);
  const newest = elo.rating_games.filter(Boolean).at(-1) ?? 0;
  const dots = playablePoints(run);
  /** @param {number} seconds */
  const onPick = (seconds) => face(dots.reduce((one, other) => (Math.abs(one.x - seconds) <= Math.abs(other.x - seconds) ? one : other)).name).catch(tell);
  const picking = dots.length > 0 ? { dots, onPick } : {};
  element("run-hint").hidden = dots.length === 0;
  const charts = [
    { title: `Elo above the table, with its 95% interval, by seconds; the newest has played ${newest} games`, xs: elo.seconds, lines: [elo.elo], band: [elo.low, elo.high], ...picking },
    { title: "Bare policy's errors, %, by seconds", xs: elo.seconds, lines: [elo.policy_error.map((rate) => rate && 100 * rate)] },
    { title: "Policy loss, and value loss dashed, by seconds", xs: metrics.seconds, lines: [metrics.policy_loss, metrics.value_loss] },
    { title: "Mean game length, by seconds", xs: metrics.seconds, lines: [metrics.game_length] },
  ];
  element("curves").replaceChildren(...charts.filter((chart) => chart.lines[0].some((value) => value !== null)).map(draw));
}

async function poll() {
  if (!element("run").hidden) await refresh().catch(tell);
  setTimeout(poll, POLL_MS);
}

/** @param {() => void} turnToPlay */
export function follow(turnToPlay) {
  showPlay = turnToPlay;
  /** @param {string} id @param {(one: string, other: string) => Parameters<typeof start>[0]} changes */
  const action = (id, changes) => on(id, "click", () => start({ game, ...changes(control("checkpoint").value, control("earlier").value) }).then(showPlay));
  on("face", "click", () => face(control("checkpoint").value));
  action("compare", (analyst, rival) => ({ players: ["human", "human"], analyse: true, analyst, rival }));
  action("watch", (one, other) => ({ players: [one, other], level: "rated" }));
  setTimeout(poll, POLL_MS);
  return refresh();
}
