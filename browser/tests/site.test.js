import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { hostSite, readBuilt } from "./built.js";
import { open, overflows } from "./harness.js";
import { file, paste, press, sees, spot, stones } from "./page.js";

const modelsIn = (asked) => [...new Set(asked.flatMap((path) => path.match(/packed\/(?!engine|reader)(\w+)-/)?.[1] ?? []))];

async function playCentre(page) {
  await sees(page, "#status", "Your move");
  await page.mouse.click(...(await spot(page, 7, 7)));
  await stones(page, 2);
}

test("it plays from a plain file server, fetches only the chosen game's model, and goes on offline", async () => {
  const { url, asked, stop } = await hostSite();
  const page = await open(url, { viewport: { width: 390, height: 800 } });
  await playCentre(page);
  assert.equal(await page.locator("nav button:visible").count(), 0);
  assert.equal(await overflows(page), false);
  assert.deepEqual(modelsIn(asked).sort(), ["gomoku", "model"]);
  while (!(await page.evaluate(async () => (await navigator.serviceWorker.ready) && Boolean(await caches.match("main.js"))))) await page.waitForTimeout(50);
  stop();
  await page.reload();
  await stones(page, 2);
  await page.click("#new");
  await stones(page, 0);
  await playCentre(page);
  await page.selectOption("#game", "connect4");
  await sees(page, "#status", "as Red");
  await press(page, "4");
  await sees(page, "#notice", "It needs a connection the first time");
  await sees(page, "#pause", "Play on");
  await page.selectOption("#player1", "table");
  await page.click("#pause");
  await stones(page, 2);
});

test("it analyses, proves, reviews, opens records and keeps its tally", async () => {
  const { url, asked } = await hostSite();
  const page = await open(url);
  await sees(page, "#status", "Your move");
  await paste(page, "h8 a1 i8 a3 j8 a5");
  await page.check("#analyse");
  await page.click("#forced button");
  await sees(page, "#explorer-text", "Defend for White");
  await page.keyboard.press("Escape");
  await page.click("#start-review");
  await sees(page, "#review", "forced win");
  assert.ok(!asked.some((path) => path.includes("packed/reader")));
  await page.setInputFiles("#record", file("game.sgf", "(;SZ[15];B[ee];W[aa])"));
  await sees(page, "#moves", /a15$/);
  await page.setInputFiles("#record", file("wide.sgf", Buffer.from("\ufeff(;SZ[15];B[ee];W[ba])", "utf16le")));
  await sees(page, "#moves", /b15$/);
  // The second byte of this character is that of a backslash, which would hide the next move.
  await page.setInputFiles("#record", file("japanese.sgf", Buffer.from("(;CA[Shift_JIS]SZ[15];B[ee]C[\x95\x5c];W[ca])", "latin1")));
  await sees(page, "#moves", /c15$/);
  await page.selectOption("#game", "tictactoe");
  await sees(page, "#status", "as X");
  await page.selectOption("#player1", "perfect");
  for (const [turn, [column, row]] of [[0, 2], [0, 1], [1, 2]].entries()) {
    await sees(page, "#status", "Your move");
    await page.mouse.click(...(await spot(page, column, row)));
    await stones(page, 2 * turn + 2);
  }
  await sees(page, "#tally", "perfect001");
  await page.reload();
  await sees(page, "#tally", "perfect001");
});

test("a new move ends the search under way, and the page answers meanwhile", async () => {
  const page = await open(`${(await hostSite()).url}#game=connect4&moves=4`);
  await stones(page, 1);
  await page.selectOption("#player1", "perfect");
  // One worker draws the board, and the other is ready for moves.
  while (page.workers().length < 2) await page.waitForEvent("worker");
  const ended = new Promise((resolve) => page.workers().forEach((worker) => worker.once("close", resolve)));
  await page.click("#pause");
  await page.locator("#status.thinking").waitFor();
  await page.selectOption("#player1", "human");
  await ended;
  await sees(page, "#status", "Yellow to move");
  await press(page, "1");
  await sees(page, "#moves", /^1421$/);
});

test("it plays a model that it was built with, and one that is dropped on it", async () => {
  const { url, asked } = await hostSite();
  const page = await open(url);
  await sees(page, "#status", "Your move");
  await page.selectOption("#player1", "gomoku");
  await playCentre(page);
  assert.ok(modelsIn(asked).includes("model"));
  const dropFile = (name, bytes) =>
    page.evaluate(([name, bytes]) => {
      const dataTransfer = new DataTransfer();
      dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, [name, [...bytes]]);
  const model = readFileSync(new URL("../../data/models/tictactoe.safetensors", import.meta.url));
  await dropFile("cut.safetensors", model.subarray(0, 5000));
  await sees(page, "#notice", "cut: not a whole safetensors file");
  await stones(page, 2);
  await dropFile("mine.safetensors", model);
  await sees(page, "#status", "as X");
  assert.equal(await page.inputValue("#player1"), "mine");
  await page.mouse.click(...(await spot(page, 0, 0)));
  await stones(page, 2);

  await page.reload();
  await sees(page, "#status", "Your move");
  assert.equal(await page.inputValue("#player1"), "mine");
  const isTaken = await page.locator("#board [data-cell='7'] .stone").count();
  await page.mouse.click(...(await spot(page, isTaken ? 0 : 1, isTaken ? 1 : 0)));
  await sees(page, "#status", "mine is not here");
  await dropFile("mine.safetensors", model);
  await stones(page, 4);
  assert.equal(await page.isHidden("#objection"), true);
});

test("a browser that cannot unpack gets plain files", async () => {
  const { url, asked } = await hostSite();
  const page = await open(`${url}style.css`);
  await page.addInitScript(() => delete window.DecompressionStream);
  await page.goto(url);
  await playCentre(page);
  assert.ok(asked.some((path) => path.endsWith(".wasm")) && !asked.some((path) => path.endsWith(".bin")));
});

test("a tab that outlives its build, under a long cache, reloads and keeps its game", async () => {
  let isRedeployed = false;
  async function read(path) {
    if (!isRedeployed) return readBuilt(path);
    if (path.includes("/packed/")) throw new Error("gone");
    const bytes = await readBuilt(path.replace("/repacked/", "/packed/"));
    return path.endsWith("contents.js") ? String(bytes).replaceAll("packed/", "repacked/").replace(/"build": "\w+"/, '"build": "new"') : bytes;
  }
  const page = await open((await hostSite({ headers: { "cache-control": "max-age=600" }, read })).url);
  await sees(page, "#status", "Your move");
  await page.selectOption("#game", "tictactoe");
  await sees(page, "#status", "as X");
  await page.mouse.click(...(await spot(page, 0, 0)));
  await stones(page, 2);
  isRedeployed = true;
  const reloaded = page.waitForEvent("load");
  await page.setInputFiles("#record", file("game.sgf", "(;SZ[15];B[ee])"));
  await reloaded;
  await stones(page, 2);
  await page.setInputFiles("#record", file("game.sgf", "(;SZ[15];B[ee])"));
  await sees(page, "#moves", /^1e11$/);
});
