// The back end of the static site: the server's routes, answered by WebAssembly in workers.

import contents from "./contents.js";
import { download, fileOf, keepForOffline, reloadIfOutdated } from "./downloads.js";
import { hasSimd } from "./inarow.js";
import { Lane } from "./lane.js";
import { addResult, resultsOf } from "./results.js";

/** @typedef {{game: string, opening_rule?: ?string, engine?: string}} Question */
/** @typedef {{game: string, bytes: () => Promise<Uint8Array>}} OwnModel */

/** The engines that cannot do without the game's shipped model, and the routes whose prover it guides. */
const NEED_THE_NET = ["net", "hybrid"];
const GUIDED_BY_THE_NET = ["analyze", "proof", "review"];

const fetchEngine = () => download(fileOf(contents.engines[hasSimd() ? "simd" : "plain"]), "The engine");
/** @param {string} name */
const fetchShipped = (name) => download(contents.shipped[name], "This game's net");

/** @type {?Promise<WebAssembly.Module>} */
let compiled = null;
async function compile() {
  const bytes = await fetchEngine();
  return (compiled ??= WebAssembly.compile(bytes));
}

// So that the board never waits for a search, nor a move for an analysis.
const [quick, moving, analysing, studying] = [0, 1, 2, 3].map(() => new Lane("startEngine", compile));
const reading = new Lane("startReader", async () => WebAssembly.compile(await download(fileOf(contents.reader), "The reader of game files")));
/** @type {Record<string, Lane>} */
const LANES = { move: moving, analyze: analysing, chances: analysing, proof: studying, review: studying };

/** Those that the site was built with, and those that are dropped on it. @type {Map<string, OwnModel>} */
const ownModels = new Map(contents.models.map(({ name, game, file }) => [name, { game, bytes: () => download(file, `The model ${name}`) }]));
/** @type {?Promise<unknown>} */
let kept = null;
/** @type {?Promise<unknown>} */
let ready = null;

/** @param {string} game */
async function shippedModel(game) {
  const name = await quick.run((call) => call("model_for", game));
  return name === undefined ? undefined : fetchShipped(name);
}

/** Keeps the line busy while the engine starts. Whoever needs these will hear of a failure. @param {string} game */
async function getReadyToPlay(game) {
  await fetchEngine();
  await Promise.all([moving.run(async () => {}), Object.hasOwn(contents.shipped, game) && fetchShipped(game)]);
}

/** @param {string} route @param {Question} question @param {AbortSignal} [signal] */
async function askTheEngine(route, question, signal) {
  ready ??= getReadyToPlay(question.game).catch(() => {});
  const engine = question.engine ?? "";
  let shipped = undefined;
  if (NEED_THE_NET.includes(engine)) shipped = await shippedModel(question.game);
  else if (GUIDED_BY_THE_NET.includes(route) || engine === "perfect") shipped = await shippedModel(question.game).catch(() => undefined);
  const own = await ownModels.get(engine)?.bytes();
  return (LANES[route] ?? quick).run(async (call, given) => {
    for (const [name, model] of ownModels) {
      if (!given.has(model)) await call("announce_model", name, model.game);
      given.add(model);
    }
    if (shipped && !given.has(shipped)) await call("add_shipped_model", shipped);
    if (own && !given.has(own)) await call("add_model", engine, own);
    given.add(shipped).add(own);
    return JSON.parse(await call("ask", route, JSON.stringify(question)));
  }, signal);
}

/** A game has been chosen, so its models are fetched before they are needed. @param {Question} question */
async function engines(question) {
  const offers = await askTheEngine("engines", question);
  const own = offers.map((/** @type {{name: string}} */ { name }) => ownModels.get(name)?.bytes());
  const fetched = Promise.allSettled([shippedModel(question.game), ...own]);
  // Without a network, what is stored stays as it is.
  kept ??= fetched.then(keepForOffline).catch(() => {});
  return offers;
}

/** @param {{name: string, bytes: Uint8Array}} model */
async function addModel({ name, bytes }) {
  const game = await quick.run((call) => call("add_model", name, bytes));
  ownModels.set(name, { game, bytes: async () => bytes });
  return { game };
}

/** @param {string} route @param {any} question @param {AbortSignal} [signal] */
export async function send(route, question, signal) {
  try {
    return await answer(route, question, signal);
  } catch (error) {
    if (!signal?.aborted) await reloadIfOutdated();
    throw error;
  }
}

/** @param {string} route @param {any} question @param {AbortSignal} [signal] */
async function answer(route, question, signal) {
  switch (route) {
    case "setup":
      if (typeof WebAssembly !== "object") throw new Error("This browser lacks WebAssembly, or has it switched off. The engine needs it.");
      return { game: contents.game, run: false, rooms: false, models: true };
    case "engines":
      return engines(question);
    case "model":
      return addModel(question);
    case "record":
      return JSON.parse(await reading.run((call) => call("open_record", JSON.stringify(question))));
    case "tally":
      return resultsOf(question);
    case "finished":
      return addResult(question, await askTheEngine(route, question));
    default:
      return askTheEngine(route, question, signal);
  }
}
