// Reading and working the page of `serve`.

export const sees = (page, selector, text) => page.locator(selector, { hasText: text }).waitFor();
export const stones = (page, count, board = "#board") =>
  page.waitForFunction(([selector, count]) => document.querySelectorAll(selector).length === count, [`${board} .stone`, count]);

/** A board drops moves while the next position is on its way, so every move waits for this. */
const openBoard = (page, board) => page.locator(`${board} svg[aria-disabled=false]`);

export const press = (page, key, board = "#board") => openBoard(page, board).press(key);

/** The middle of a cell on the screen, counted from the top left. */
export const spot = (page, column, row, board = "#board") =>
  openBoard(page, board).evaluate((svg, [x, y]) => {
    svg.scrollIntoView({ block: "nearest" });
    const point = new DOMPoint(20 * x + 10, 20 * y + 10).matrixTransform(svg.getScreenCTM());
    return [point.x, point.y];
  }, [column, row]);

export async function paste(page, moves) {
  await page.locator("details").evaluate((details) => (details.open = true));
  await page.fill("#pasted", moves);
  await page.press("#pasted", "Enter");
}

/** Plays columns on a board under gravity, each once the stones before it are there. */
export async function drop(page, columns, from = 0) {
  for (const [at, column] of [...columns].entries()) {
    await stones(page, from + at);
    await press(page, column);
  }
  await stones(page, from + columns.length);
}

export const file = (name, text) => ({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
