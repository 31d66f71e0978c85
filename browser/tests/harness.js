import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium, firefox } from "playwright-core";

export const program = process.env.INAROW ?? fileURLToPath(new URL("../../target/release/inarow", import.meta.url));
export const folder = mkdtempSync(join(tmpdir(), "inarow-"));
export const inarow = (...words) => execFileSync(program, words, { cwd: folder, encoding: "utf8", stdio: "pipe", maxBuffer: 64e6 });

const LAUNCHERS = {
  chromium: () => chromium.launch({ executablePath: process.env.CHROMIUM ?? "/usr/bin/chromium", args: ["--host-resolver-rules=MAP *.test 127.0.0.1", "--no-proxy-server"] }),
  // Playwright is pinned for this one: from 1.65 on it sends a command that Firefox 153 lacks.
  firefox: () => firefox.launch({ channel: "moz-firefox", executablePath: process.env.FIREFOX ?? "/usr/bin/firefox-esr" }),
};
export const browserName = process.env.INAROW_BROWSER ?? "chromium";
const browser = await LAUNCHERS[browserName]();
/** Questions wait these times in turn, so that a test or page that counts on quick or ordered answers fails on any machine. */
const DELAYS_MS = [120, 10, 60, 0, 150];
let asked = 0;
const [faults, servers] = [[], []];
after(async () => {
  servers.forEach((server) => server.kill());
  await browser.close();
  rmSync(folder, { recursive: true });
  assert.deepEqual(faults, []);
});

/** A page in a browser profile of its own. Script errors and requests to other places fail the run. */
export async function open(url, options = {}) {
  return visit(await browser.newContext(options), url);
}

/** Another tab of a profile. */
export async function visit(profile, url) {
  const page = await profile.newPage();
  page.on("pageerror", (error) => faults.push(error.message));
  page.on("request", (request) => new URL(request.url()).host === new URL(url).host || faults.push(request.url()));
  if (!url.includes("/site/")) await page.route("**/api/*", async (route) => {
    await setTimeout(DELAYS_MS[asked++ % DELAYS_MS.length]);
    await route.continue();
  });
  await page.goto(url);
  return page;
}

/** Keeps the page's next question to `route` waiting, until the returned function is called. */
export async function hold(page, route) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  await page.route(`**/api/${route}`, (held) => released.then(() => held.continue()), { times: 1 });
  return release;
}

export const overflows = (page) => page.evaluate(() => document.documentElement.scrollWidth > window.innerWidth);

/** Starts a program that is stopped when the tests end. */
export function launch(command, ...words) {
  const server = spawn(command, words, { cwd: folder, stdio: ["ignore", "pipe", "ignore"] });
  servers.push(server);
  return server;
}

export const addressOf = async (server) => String(await once(server.stdout, "data")).match(/http\S+/)[0];

/** Starts a server on a free port, and returns its address. */
export const serve = (...flags) => addressOf(launch(program, "serve", "--port", "0", ...flags));
