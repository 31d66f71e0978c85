import assert from "node:assert/strict";
import { readFileSync, renameSync } from "node:fs";
import { test } from "node:test";
import { fileURLToPath } from "node:url";
import { gzipSync } from "node:zlib";
import { browserName, folder, hold, inarow, launch, open, overflows, program, serve } from "./harness.js";
import { paste, press, sees, spot, stones } from "./page.js";

const url = await serve();
const aimedAt = (page) => page.locator("#board [data-cell]:has(.ghost)").getAttribute("data-cell");

/** Does `act`, and sees the engine think before its move is let through. */
async function seesThinking(page, act) {
  const release = await hold(page, "move");
  await act();
  await page.locator("#status.thinking").waitFor();
  release();
}

test("a game against the net: preview, reply, undo, reload and a new game", async () => {
  const page = await open(url);
  await sees(page, "#status", "Your move, as Red");
  await page.selectOption("#level", "easy");
  await page.mouse.move(...(await spot(page, 3, 0)));
  assert.equal(await aimedAt(page), "3");
  await seesThinking(page, async () => page.mouse.click(...(await spot(page, 3, 0))));
  await stones(page, 2);
  await page.reload();
  await stones(page, 2);
  await page.click("#undo");
  await stones(page, 0);
  await page.click("#swap");
  await sees(page, "#status", "Your move, as Yellow");
  await seesThinking(page, () => page.click("#new"));
  await stones(page, 1);
  assert.equal(await page.inputValue("#level"), "easy");
  await page.click("#play [data-rules]");
  await sees(page, "#rules", "4 or more in a row");
});

test("a game lost by keyboard shows its line and goes into the tally", async () => {
  const page = await open(url);
  await sees(page, "#status", "Your move");
  await page.selectOption("#game", "tictactoe");
  await sees(page, "#status", "as X");
  await page.selectOption("#player1", "perfect");
  // a1 is answered in the centre, a2 on a3, and b1 leaves the diagonal open.
  for (const [turn, keys] of [["ArrowUp", "ArrowLeft", "ArrowDown"], ["ArrowUp"], ["ArrowDown", "ArrowRight"]].entries()) {
    for (const key of [...keys, "Enter"]) await press(page, key);
    await stones(page, 2 * turn + 2);
  }
  await sees(page, "#status", "O (perfect) wins");
  assert.equal(await page.locator("#board .won").count(), 1);
  await sees(page, "#tally", /^Everyone's results on this server.*perfect001/);
  assert.match(readFileSync(`${folder}/played/tictactoe.csv`, "utf8"), /human,perfect,0-1,line,a1b2a2a3b1c1,/);
});

test("on a phone, Renju shows its forbidden points and takes two taps", { skip: browserName === "firefox" && "Playwright cannot tap there" }, async () => {
  const page = await open(`${url}#game=renju&moves=g8a1i8a3h7a5h9a7`, { viewport: { width: 360, height: 700 }, hasTouch: true });
  await stones(page, 8);
  await page.check("#analyse");
  await sees(page, "#findings", "Black");
  await page.locator("#board").scrollIntoViewIfNeeded();
  assert.equal(await overflows(page), false);
  assert.equal(await page.locator("#board [data-cell='112'] .forbidden").count(), 1);
  for (const [column, row] of [[7, 7], [7, 7], [10, 2]]) await page.touchscreen.tap(...(await spot(page, column, row)));
  await sees(page, "#notice", "h8 is forbidden to Black");
  assert.equal(await aimedAt(page), String(12 * 15 + 10));
  await page.touchscreen.tap(...(await spot(page, 10, 2)));
  await sees(page, "#moves", "8a79k13");
});

test("analysis: a forced win, stepping, branching, records and a shared link", async () => {
  const page = await open(url);
  await sees(page, "#status", "Your move");
  await page.selectOption("#player1", "human");
  await page.check("#analyse");
  await paste(page, "4 9");
  await sees(page, "#notice", "move 2");
  await paste(page, "4455");
  await sees(page, "#forced", "Red has a forced win");
  await page.getByLabel("Back").click();
  await sees(page, "#findings:not(.stale)", /^Yellow: .*table score/);
  assert.ok((await page.locator("#board .heat").count()) > 0);
  assert.equal(await page.locator("#chances polyline").count(), 1);
  await press(page, "3");
  await sees(page, "#moves", /^14243543$/);
  await sees(await open(await page.inputValue("#link")), "#moves", /^14243543$/);
  await page.setInputFiles("#record", { name: "g.sgf", mimeType: "text/plain", buffer: Buffer.from("\ufeff(;SZ[9];B[ee];W[aa])", "utf16le") });
  await sees(page, "#moves", "a9");
  assert.equal(await page.inputValue("#game"), "gomoku:size=9");
});

test("a link, a binary record and a database open, and a stranger's file changes nothing", async () => {
  const inputs = fileURLToPath(new URL("../../crates/inarow/tests/inputs/", import.meta.url));
  const page = await open(`${url}#game=renju&moves=h8`);
  await sees(page, "#moves", /^1h8$/);
  await paste(page, "https://gomocalc.com/#/h8h9i8");
  await sees(page, "#moves", /^1h82h93i8$/);
  await page.setInputFiles("#record", `${inputs}game.pos`);
  await sees(page, "#moves", /20e6$/);
  await page.setInputFiles("#record", `${inputs}renjunet.rif`);
  await sees(page, "#moves", /15k10$/);
  await page.selectOption("#listed", "1");
  await sees(page, "#moves", /14k9$/);
  await page.setInputFiles("#record", { name: "letter.txt", mimeType: "text/plain", buffer: Buffer.from("Dear reader") });
  await sees(page, "#notice", "RenjuNet");
  await sees(page, "#moves", /14k9$/);
});

test("a late answer does not undo a later choice of game", async () => {
  const page = await open(url);
  await sees(page, "#status", "Your move");
  const release = await hold(page, "engines");
  await page.selectOption("#game", "gomoku");
  await page.selectOption("#game", "tictactoe");
  await sees(page, "#status", "as X");
  const late = page.waitForEvent("requestfinished", (request) => request.url().endsWith("/engines"));
  release();
  await late;
  await page.click("#swap");
  await sees(page, "#status", /as (O|White)/);
  assert.equal(await page.inputValue("#game"), "tictactoe");
});

test("no move is taken on a board that is about to be replaced", async () => {
  const page = await open(`${url}#game=connect4&moves=44`);
  await sees(page, "#moves", /^1424$/);
  const release = await hold(page, "position");
  await page.getByLabel("Back").click();
  await page.press("#board svg", "1");
  release();
  await stones(page, 1);
  await sees(page, "#status", "After 1 of 2 moves");
});

test("two browsers share a room, and a reload keeps the seat", async () => {
  const [host, guest] = [await open(url), await open(url)];
  for (const page of [host, guest]) {
    await sees(page, "#status", "Your move");
    await page.click("nav [data-page=room]");
  }
  await host.click("#create button");
  await sees(host, "#room-status", "Waiting");
  await guest.fill("#typed-code", "WRONG");
  await guest.click("#join button");
  await sees(guest, "#notice", "no room with that code");
  await guest.fill("#typed-code", await host.inputValue("#invitation"));
  await guest.click("#join button");
  await sees(host, "#room-status", "Your move");
  await sees(await open(await host.inputValue("#invitation")), "#notice", "full");
  for (const [ply, column] of [..."1212121"].entries()) {
    const page = [host, guest][ply % 2];
    if (ply === 3) await page.reload();
    await stones(page, ply, "#room-board");
    await sees(page, "#room-status", "Your move");
    await press(page, column, "#room-board");
  }
  await sees(guest, "#score", "You 0 – 1");
  for (const page of [host, guest]) await page.click("#next");
  await sees(guest, "#room-status", "Your move, as Red");
});

test("a run is followed as it grows, and its checkpoints play each other", async () => {
  const learn = (generations) => inarow("run", "tictactoe", "--generations", generations, "--out", "run");
  learn("1");
  const page = await open(await serve("--run", "run"));
  await sees(page, "#run-title", "generation 1");
  learn("2");
  await sees(page, "#run-title", "generation 2");
  assert.equal(await page.locator("#curves figure").count(), 4);
  await sees(page, "#run-title", "Finished learning");
  await page.locator("#curves .dot").nth(1).click({ force: true });
  await sees(page, "#status", "Your move");
  assert.equal(await page.inputValue("#player1"), "gen-0001");
  assert.equal(await page.inputValue("#level"), "rated");
  await page.click("nav [data-page=run]");
  await page.click("#compare");
  await sees(page, "#findings", "gen-0000 policy");
  await page.click("nav [data-page=run]");
  await page.click("#watch");
  await sees(page, "#status", /wins|draw/);

  await page.click("nav [data-page=run]");
  const going = launch(program, "run", "tictactoe", "--generations", "9999", "--out", "run");
  await sees(page, "#run-title", /^Learning/);
  going.kill("SIGKILL");
  await sees(page, "#run-title", "Stopped");
  renameSync(`${folder}/run`, `${folder}/moved`);
  await sees(page, "#run-title", "The run is gone");
});

test("the page is small", async () => {
  const page = await open(url);
  const files = await page.evaluate(() => performance.getEntriesByType("resource").map((entry) => entry.name));
  const parts = [url, ...files.filter((file) => !file.includes("/api/"))];
  const sizes = await Promise.all(parts.map(async (part) => gzipSync(await (await fetch(part)).text()).length));
  assert.ok(parts.length > 5 && sizes.reduce((a, b) => a + b) < 150_000);
});
