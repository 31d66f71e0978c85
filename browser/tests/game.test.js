// What becomes of the game on the board when the user does something else.

import assert from "node:assert/strict";
import { test } from "node:test";
import { open, serve, visit } from "./harness.js";
import { drop, file, paste, press, sees, stones } from "./page.js";

const url = await serve();

async function twoPeople() {
  const page = await open(url);
  await sees(page, "#status", "Your move");
  await page.selectOption("#player1", "human");
  await sees(page, "#status", "Red to move");
  return page;
}

test("a file that is no record leaves the game alone, and one that is can be taken back", async () => {
  const page = await twoPeople();
  await drop(page, "445");
  const strangers = [file("a.csv", "name,age\nAda,36\n"), file("b.txt", "12\n890\n2026\n"), file("c.sgf", "(;)"), file("d.psq", ""), file("e.png", "\x89PNG\0\0")];
  for (const stranger of strangers) {
    await page.setInputFiles("#record", stranger);
    await sees(page, "#notice", `No game was found in ${stranger.name}. These kinds of file can be opened: a CSV`);
    await stones(page, 3);
  }
  await page.setInputFiles("#record", file("game.sgf", "(;SZ[9];B[ee])"));
  await sees(page, "#notice", "The game is now Gomoku, 9×9.");
  await sees(page, "#moves", /^1e5$/);
  await page.getByText("Back to my game").click();
  await sees(page, "#moves", /^142435$/);
  assert.equal(await page.inputValue("#game"), "connect4");
});

test("the result names the side that won, whoever holds the seats by then", async () => {
  const page = await twoPeople();
  await drop(page, "121212");
  await page.selectOption("#player0", "rules");
  await sees(page, "#status", /^Red wins$/);
  await sees(page, "#objection", "does not count in your results, as the players changed midway");
  await page.click("#swap");
  await sees(page, "#side0", "Red");
  await page.reload();
  await sees(page, "#status", /^Red wins$/);
  await paste(page, "343434 3");
  await sees(page, "#moves", /73$/);
  await sees(page, "#status", /^Red wins$/);
});

test("another move keeps the old line as a variation, also through a reload", async () => {
  const page = await twoPeople();
  await drop(page, "4455");
  await page.click("#moves [data-ply='2']");
  await drop(page, "7", 2);
  await page.reload();
  await sees(page, "#variations", /^from move 35 5$/);
  await page.click("#variations button");
  await sees(page, "#moves", /^14243545$/);
  await sees(page, "#variations", /^from move 37$/);
});

test("analysis gives the same scores at the easiest level as at the usual one", async () => {
  const page = await twoPeople();
  await drop(page, "443");
  await page.check("#analyse");
  await sees(page, "#findings:not(.stale)", "400 simulations");
  const usual = await page.textContent("#findings table");
  const answered = page.waitForResponse((response) => response.url().endsWith("/analyze") && response.request().postData().includes("beginner"));
  await page.selectOption("#level", "beginner");
  await answered;
  await sees(page, "#findings:not(.stale)", "400 simulations");
  assert.equal(await page.textContent("#findings table"), usual);
});

test("the list follows the move, and a link says what it changes", async () => {
  const page = await twoPeople();
  await page.selectOption("#player1", "perfect");
  const moves = [1, 2, 5, 6, 9, 10].flatMap((row) => [..."abcdefghijkl"].map((column) => column + row));
  await page.goto(`${url}#game=gomoku&moves=${moves.join("")}`);
  await sees(page, "#notice", "The game is now Gomoku. perfect is not on offer here, so net takes its place.");
  assert.equal(await page.isChecked("#analyse"), false);
  const isInView = () =>
    page.locator("#moves [aria-current=true]").evaluate((item) => {
      const [own, list] = [item, item.closest("ol")].map((box) => box.getBoundingClientRect());
      return own.top >= list.top - 1 && own.bottom <= list.bottom + 1;
    });
  await stones(page, moves.length);
  assert.ok(await isInView());
  await page.getByLabel("Start").first().click();
  await page.getByLabel("Forward").first().click();
  await stones(page, 1);
  assert.ok(await isInView());
});

test("a malformed request gets a message for people", async () => {
  const page = await open(url);
  const refusal = (body) =>
    page.evaluate(async (body) => (await (await fetch("api/position", { method: "POST", headers: { "content-type": "application/json" }, body })).json()).error, body);
  assert.match(await refusal("{"), /^The request is malformed: it must be a JSON object .* line 1 column 1/);
  assert.equal(await refusal("{}"), "The request is malformed: missing field `game`.");
  assert.match(await refusal('{"game": "renju", "moves": 4}'), /malformed: moves: .* expected a string/);
  assert.match(await refusal('{"game": "renju", "level": "hrad"}'), /malformed: level: the levels are beginner, /);
  assert.match(await refusal('{"gmae": "renju"}'), /unknown field `gmae`, expected one of `game`, /);
  assert.equal(await refusal('{"game": "renju", "moves": null}'), undefined);
  assert.match(await refusal("[]"), /must be a JSON object/);
});

test("a game keeps its players and its level, whatever another tab chooses", async () => {
  const page = await open(url);
  await sees(page, "#status", "Your move");
  await press(page, "4");
  await stones(page, 2);
  const other = await visit(page.context(), url);
  await sees(other, "#status", "Your move");
  await other.selectOption("#level", "hard");
  await other.click("#swap");
  await other.waitForFunction(() => localStorage.settings.includes('["net","human"]'));
  await page.reload();
  await sees(page, "#status", "Your move, as Red");
  assert.equal(await page.inputValue("#level"), "normal");
});

test("every game that was left can be had back, also after a reload", async () => {
  const page = await twoPeople();
  await drop(page, "44");
  await page.click("#new");
  await drop(page, "123");
  await page.selectOption("#game", "gomoku");
  await sees(page, "#status", "Black to move");
  await page.selectOption("#rule", "swap2");
  await sees(page, "#status", "stone 1");
  await page.reload();
  await sees(page, "#status", "stone 1");
  await page.locator("#back").evaluate((back) => [back.click(), back.click()]);
  for (const moves of [/^112233$/, /^1424$/, /^112233$/]) {
    await sees(page, "#moves", moves);
    await page.click("#back");
  }
  await sees(page, "#moves", /^1424$/);
  await page.route("**/api/engines", (route) => route.fulfill({ status: 500, json: { error: "broken" } }), { times: 1 });
  await page.reload();
  await sees(page, "#notice", "could not be opened just now: broken");
  await page.click("#back");
  await sees(page, "#moves", /^1424$/);
});

test("a second ending says why it does not count", async () => {
  const page = await twoPeople();
  await drop(page, "1212121");
  await sees(page, "#status", "Red wins");
  await page.click("#undo");
  await drop(page, "32", 6);
  await sees(page, "#status", "Yellow wins");
  await sees(page, "#objection", "counted by its first ending");
});

test("on the way from person against net to net against person, the net does not play itself", async () => {
  const page = await open(url);
  await sees(page, "#status", "Your move");
  await page.selectOption("#player0", "net");
  await sees(page, "#pause", "Play on");
  await page.selectOption("#game", "tictactoe");
  await sees(page, "#status", "X to move");
  await page.selectOption("#player1", "human");
  await sees(page, "#status", "Your move, as O");
  await stones(page, 1);
});

test("the line's own next move steps along it", async () => {
  const page = await twoPeople();
  await drop(page, "4455");
  await page.click("#moves [data-ply='1']");
  await drop(page, "4", 1);
  await sees(page, "#status", "After 2 of 4 moves");
  assert.equal(await page.isHidden("#other-lines"), true);
});
