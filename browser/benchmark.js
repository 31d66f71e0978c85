// Measures the WebAssembly engine in Chromium: `npm run build && npm run benchmark`.

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { chromium } from "playwright-core";
import { built, hostSite } from "./tests/built.js";
import { sees, spot, stones } from "./tests/page.js";

const program = process.env.INAROW ?? fileURLToPath(new URL("../target/release/inarow", import.meta.url));
const ROUNDS = 5;
/** Nearly every simulation of this search is one evaluation. */
const QUESTION = { game: "gomoku", moves: "h8h9i9g7i7i8j9", engine: "net:sims=5000,fours=0,prove=0,cache=0", top: 1 };
const BYTES_A_SECOND = 10e6 / 8;
const LATENCY_MS = 20;

const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium" });
const { url } = await hostSite();
/** @param {number[]} values */
const median = (values) => values.sort((a, b) => a - b)[values.length >> 1];

function nativeRate() {
  const words = ["analyze", "--game", QUESTION.game, "--moves", QUESTION.moves, "--engine", QUESTION.engine, "--top", "1", "--format", "json"];
  const { simulations, ms } = JSON.parse(execFileSync(program, words, { encoding: "utf8", env: { ...process.env, INAROW_CPU: "avx2" } }));
  return (1000 * simulations) / ms;
}

/** @param {string} build */
async function compareRates(build) {
  const page = await browser.newPage();
  await page.goto(`${url}style.css`);
  const engine = await page.evaluateHandle(async (build) => {
    const bytesOf = async (file) => new Uint8Array(await (await fetch(`../npm/${file}`)).arrayBuffer());
    const engine = await (await import("../npm/inarow.js")).load(await bytesOf(`inarow-${build}.wasm`));
    engine.addModel(await bytesOf("models/gomoku.safetensors"));
    return engine;
  }, build);
  const ownRate = () =>
    engine.evaluate((engine, question) => {
      const started = performance.now();
      return (1000 * engine.think(question).simulations) / (performance.now() - started);
    }, QUESTION);
  const [own, native] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    own.push(await ownRate());
    native.push(nativeRate());
  }
  const size = gzipSync(readFileSync(`${built}/npm/inarow-${build}.wasm`)).length / 1000;
  console.log(`${build}: ${size.toFixed(0)} kB gzipped; ${median(own).toFixed(0)} a second, ${((100 * median(own)) / median(native)).toFixed(0)}% of native AVX2`);
}

async function firstReply() {
  const page = await (await browser.newContext()).newPage();
  const network = await page.context().newCDPSession(page);
  await network.send("Network.enable");
  await network.send("Network.emulateNetworkConditions", { offline: false, latency: LATENCY_MS, downloadThroughput: BYTES_A_SECOND, uploadThroughput: BYTES_A_SECOND });
  await page.goto(url.replace("/site/", "/plain-site/"), { waitUntil: "commit" });
  await sees(page, "#status", "Your move");
  await page.mouse.click(...(await spot(page, 7, 7)));
  await stones(page, 2);
  const ms = await page.evaluate(() => performance.now());
  await page.context().close();
  return ms;
}

for (const build of ["simd", "plain"]) await compareRates(build);
const times = [];
for (let round = 0; round < ROUNDS; round++) times.push(await firstReply());
console.log(`first visit to the first Gomoku reply at 10 Mbit/s: ${median(times).toFixed(0)} ms`);
await browser.close();
