import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { folder, inarow, open, overflows, serve } from "./harness.js";
import { file, paste, sees, spot, stones } from "./page.js";

const url = await serve("--game", "renju");
const phone = { viewport: { width: 390, height: 800 } };
/** Black could have won by fours with its fourth move, and White should have blocked before it. */
const MISSED = "h8 a1 i8 a3 j8 a5 o15 g8";

async function tap(page, name, board = "#board") {
  await page.mouse.click(...(await spot(page, name.charCodeAt(0) - 97, 15 - Number(name.slice(1)), board)));
}

/** Makes each choice once the page asks for it. */
async function choose(page, steps, [status, board] = ["#status", "#board"]) {
  for (const [asked, word] of steps) {
    await sees(page, status, asked);
    await (/^[a-o]\d+$/.test(word) ? tap(page, word, board) : page.click(`[data-word="${word}"]:visible`));
  }
}

/** Where the board begins on the page. */
const topOf = (page) => page.locator("#board svg").evaluate((board) => board.getBoundingClientRect().top + scrollY);

test("two people negotiate under Soosõrv-8 on a board that stays put, and a symmetric offer is not taken", async () => {
  const page = await open(url, phone);
  await sees(page, "#status", "Your move");
  await page.selectOption("#player1", "human");
  await page.selectOption("#rule", "soosyrv8");
  await sees(page, "#status", "stone 1");
  const top = await topOf(page);
  for (const step of [["stone 1", "h8"], ["stone 2", "h9"], ["stone 3", "h10"], ["take black", "black"], ["stone 4", "h7"], ["declare", "n=2"]]) {
    await sees(page, "#status", step[0]);
    assert.equal(await topOf(page), top);
    await choose(page, [step]);
  }
  await choose(page, [["take black", "black"], ["fifth move 1", "g8"], ["fifth move 2", "i8"]]);
  await sees(page, "#notice", "i8 is symmetric");
  await choose(page, [["fifth move 2", "g9"]]);
  await sees(page, "#status", "The opener, with White for now: pick the fifth stone from g8 g9");
  await page.reload();
  await choose(page, [["pick", "g9"]]);
  await sees(page, "#status", "White to move");
  assert.equal(await page.textContent("#side1"), "Responder, Black");
  assert.equal(await page.locator("#board .offer").count(), 0);
  await page.click("#undo");
  await sees(page, "#status", "pick the fifth");
  await page.selectOption("#rule", "");
  await sees(page, "#status", "Black to move");
  await paste(page, "h8 h9 i9 n=2 white g7 offer:g8 offer:i8");
  await sees(page, "#status", "pick the fifth stone from g8 i8");
  assert.equal(await page.inputValue("#rule"), "yamaguchi");
});

test("the net answers Swap2, and the result and the choices belong to the player", async () => {
  const page = await open(url);
  await sees(page, "#status", "Your move");
  await page.selectOption("#rule", "swap2");
  await choose(page, [["stone 1", "h8"], ["stone 2", "a1"], ["stone 3", "h9"]]);
  for (const [at, cell] of ["a3", "a5", "a7", "o1", "o3", "o5"].entries()) {
    await stones(page, 3 + 2 * at);
    await sees(page, "#status", /Your move, as White|wins/);
    if ((await page.textContent("#status")).includes("wins")) break;
    await tap(page, cell);
  }
  await sees(page, "#status", "Black (net) wins");
  await sees(page, "#tally", "net (normal)001");
  assert.match(readFileSync(`${folder}/played/renju-swap2.csv`, "utf8"), /net \(normal\),human,1-0,.*,human,h8 a1 h9 black\n/);
});

test("a room follows its opening rule", async () => {
  const host = await open(url);
  await sees(host, "#status", "Your move");
  await host.click("[data-page=room]");
  await host.selectOption("#room-game", "gomoku:rule=caro");
  await host.selectOption("#room-rule", "swap");
  await host.click("#create button");
  await sees(host, "#room-status", "Waiting");
  const guest = await open(await host.inputValue("#invitation"));
  const table = ["#room-status", "#room-board"];
  await choose(host, [["You, with Black for now: place stone 1", "h8"], ["stone 2", "h9"], ["stone 3", "i9"]], table);
  await guest.dblclick('[data-word="white"]:visible', { delay: 150 });
  await sees(guest, "#room-status", "Your move, as White");
  await sees(host, "#match", "You are Black.");
  assert.equal(await host.locator("#room-board .stone").count(), 3);
});

test("a diagram is set up in the editor, and its proof is explored", async () => {
  const page = await open(url, phone);
  await sees(page, "#status", "Your move");
  await page.check("#analyse");
  await page.click("#edit");
  await page.selectOption("#tool", "1");
  for (const cell of ["h8", "i8", "j9", "j10", "a1", "a1"]) await tap(page, cell, "#editor-board");
  await page.selectOption("#to-move", "1");
  await page.click("#editor-done");
  await stones(page, 4);
  await page.reload();
  await sees(page, "#status", "White to move");
  await page.click("#forced button");
  await sees(page, "#explorer-text", "Defend for Black");
  assert.equal(await overflows(page), false);
  await page.click("#defences button");
  await stones(page, 7, "#explorer-board");
  for (const [at, cell] of ["a1", "a3", "a5", "a7", "o1"].entries()) {
    await stones(page, 7 + 2 * at, "#explorer-board");
    if ((await page.textContent("#explorer-text")).includes("White wins")) break;
    await tap(page, cell, "#explorer-board");
  }
  await sees(page, "#explorer-text", "White wins");
  await stones(page, 4);
});

test("the game at this screen is reviewed, with the board in view, and the review outlasts a try", async () => {
  const page = await open(url, phone);
  await sees(page, "#status", "Your move");
  await paste(page, MISSED);
  await stones(page, 8);
  await page.click("#start-review");
  await page.locator("#review li", { hasText: "7. Black o15 It misses a forced win" }).getByText("Explore the win").click();
  await stones(page, 7, "#explorer-board");
  await page.keyboard.press("Escape");
  await page.getByText("7. Black o15").click();
  await stones(page, 7);
  const box = await page.locator("#board svg").boundingBox();
  assert.ok(box.y >= 0 && box.y + box.height <= phone.viewport.height && (await page.evaluate(() => scrollY)) > 0);
  await page.selectOption("#player1", "human");
  await tap(page, "k8");
  await sees(page, "#moves", /8k8$/);
  await page.getByText("7. Black o15").click();
  await sees(page, "#moves", /8g8$/);
  await page.click("#new");
  await page.locator("#review").waitFor({ state: "hidden" });

  const opening = ["hh", "ao", "ih", "am", "jh", "ak"].map((point, at) => `;${"BW"[at % 2]}[${point}]C[opening move]`).join("");
  await page.setInputFiles("#record", file("given.sgf", `(;SZ[15]RU[Renju]PB[north]PW[south]RE[B+]${opening};B[kh])`));
  await stones(page, 7);
  await page.click("#start-review");
  await sees(page, "#review", "north (Black) against south (White). north (Black) wins. The opening h8 a1 i8 a3 j8 a5 was given");
  await sees(page, "#review", "No move is marked");
});

test("a review's page steps through the game and the better line", async () => {
  writeFileSync(`${folder}/game.csv`, `moves,first,second\n${MISSED},<b>one,two\n`);
  inarow("review", "game.csv", "--game", "renju", "--ms", "30", "--out", "review");
  const page = await open(`file://${folder}/review/report.html`, phone);
  assert.equal(await overflows(page), false);
  assert.equal(await page.textContent("h1"), "Review: <b>one against two");
  await page.click("[data-ply='7']");
  await sees(page, "#remark", "misses a forced win");
  await page.click("#better");
  assert.equal(await page.locator("#stones circle").count(), 9);
  await page.click("#back-to-game");
  await page.getByLabel("End").click();
  await sees(page, "#about", "8. White g8");
});
