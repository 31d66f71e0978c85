import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { folder, inarow, open, overflows } from "./harness.js";

const phone = { viewport: { width: 360, height: 700 } };

/** What is cut off at the side, and numbers that run over two lines. */
const unreadable = (page) =>
  page.evaluate(() => {
    const faults = [...document.querySelectorAll(".scroll")].filter((box) => box.scrollWidth > box.clientWidth).map((box) => box.textContent.slice(0, 40));
    const texts = document.createTreeWalker(document.querySelector("main"), NodeFilter.SHOW_TEXT);
    while (texts.nextNode()) {
      const text = texts.currentNode;
      for (const number of text.parentElement.closest("pre, script") ? [] : text.data.matchAll(/\b\d[\d.,]*\d\b/g)) {
        const range = new Range();
        range.setStart(text, number.index);
        range.setEnd(text, number.index + number[0].length);
        if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) faults.push(number[0]);
      }
    }
    return faults;
  });

test("a tournament's games can be stepped through, and names stay text", async () => {
  const name = "</script><img src=x onerror=boom()>";
  const engines = [`table:name=${name}`, "rules", "random"].flatMap((engine) => ["--engine", engine]);
  inarow("tournament", "--game", "gomoku", ...engines, "--games", "4", "--out", "t");
  const page = await open(`file://${folder}/t/report.html`, phone);
  assert.equal(await overflows(page), false);
  assert.ok((await page.textContent("#about")).startsWith(name));
  assert.ok((await page.textContent("#result")).includes("wins, by completing a row"));
  assert.deepEqual(await unreadable(page), []);

  await page.selectOption("#filter", "random and rules");
  assert.equal(await page.locator("#game option").count(), 4);
  const row = readFileSync(`${folder}/t/games.csv`, "utf8").split("\n")[1 + Number(await page.inputValue("#game"))];
  const moves = row.split(",")[4].match(/[a-z]\d+/g);
  assert.ok((await page.textContent("#moves")).endsWith(`: ${moves.join(" ")}`));
  await page.getByLabel("Back").click();
  assert.equal(await page.locator("#stones circle").count(), moves.length - 1);
});

test("a phone shows every row of the standings, and the whole of a long engine", async () => {
  const engines = [..."abcdef"].flatMap((name) => ["--engine", `table:level=medium,defence=1,lapses=0,choices=random,name=${name}`]);
  inarow("tournament", "--game", "connect4", ...engines, "--games", "2", "--out", "six");
  const page = await open(`file://${folder}/six/report.html`, phone);
  assert.deepEqual(await unreadable(page), []);
  assert.ok((await page.locator(".bars svg").first().boundingBox()).width > 280);
  assert.ok(await page.locator(".scroll").first().evaluate((box) => box.scrollHeight <= box.clientHeight));
});

test("a run's report has its charts, heat maps and games", async () => {
  inarow("run", "tictactoe", "--generations", "2", "--out", "run");
  const page = await open(`file://${folder}/run/report.html`, phone);
  assert.equal(await overflows(page), false);
  assert.equal(await page.locator("figure svg").count(), 9);
  assert.ok((await page.locator("#stones .cross").count()) >= 3 && (await page.locator("#stones .nought").count()) >= 2);
  assert.match(await page.textContent("#result"), /\((X|O)\) wins, by completing a row|A draw, as the board is full/);
  assert.deepEqual(await unreadable(page), []);
  const known = await page.locator(".whole table").first().textContent();
  assert.ok(known.includes("table") && !/[≥≤~]/.test(known), known);

  inarow("run", "mnk:size=5,k=4", "--generations", "1", "--set", "rating.games=0", "--set", "selfplay.games=8", "--out", "unrated");
  const unrated = readFileSync(`${folder}/unrated/report.html`, "utf8");
  assert.ok(unrated.includes("No rating games") && !/Elo at|0 games go|The ladder/.test(unrated));
});
