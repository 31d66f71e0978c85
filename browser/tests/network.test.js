// The page and its rooms, when the server or the way to it fails.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { describe, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { addressOf, folder, launch, open, program, serve, visit } from "./harness.js";
import { drop, press, sees, stones } from "./page.js";

const url = await serve();

async function listening(server) {
  await once(server.listen(0, "127.0.0.1").unref(), "listening");
  return server.address().port;
}

async function createRoom(address, options) {
  const page = await open(address, options);
  await sees(page, "#status", "Your move");
  await page.click("nav [data-page=room]");
  await page.click("#create button");
  await sees(page, "#room-status", "Waiting");
  return [page, await page.inputValue("#invitation")];
}

async function playInRoom(page, column, other, count) {
  await sees(page, "#room-status", "Your move");
  await press(page, column, "#room-board");
  await stones(other, count, "#room-board");
}

test("the page outlasts a restart, and a game that ends meanwhile is tallied once", async () => {
  const start = (port) => launch(program, "serve", "--port", port, "--stats", "restarted");
  let server = start("0");
  const address = await addressOf(server);
  const page = await open(address);
  await sees(page, "#status", "Your move");
  await page.selectOption("#player1", "human");
  await sees(page, "#status", "Red to move");
  await drop(page, "121212");
  server.kill();
  await once(server, "exit");
  await press(page, "1");
  await sees(page, "#delay", "The server does not answer. Trying again");
  // The server takes the game, but its answer is lost, and then the tab is closed.
  await page.route("**/api/finished", (route) => route.fetch().then(() => route.abort()).catch(() => {}));
  const lost = page.waitForEvent("requestfailed", (request) => request.url().endsWith("/finished"));
  server = start(new URL(address).port);
  await sees(page, "#status", "Red wins");
  await lost;
  await page.close();
  const later = await visit(page.context(), address);
  await later.waitForFunction(() => localStorage.unsent === "[]");
  assert.equal(readFileSync(`${folder}/restarted/connect4.csv`, "utf8").match(/1 2 1 2 1 2 1/g).length, 1);
  assert.equal(await later.isHidden("#delay"), true);
});

test("a seat outlasts a double tap, a closed tab and a dead link, and Leave asks first", async () => {
  const [host, invitation] = await createRoom(url);
  let guest = await open(url);
  await sees(guest, "#status", "Your move");
  await guest.click("nav [data-page=room]");
  await guest.fill("#typed-code", await host.textContent("#code"));
  await guest.locator("#join button").evaluate((join) => [join.click(), join.click()]);
  await playInRoom(host, "4", guest, 1);
  await guest.close();
  await sees(host, "#room-status", "Waiting for your opponent to come back");
  guest = await visit(guest.context(), invitation);
  await playInRoom(guest, "4", host, 2);
  await guest.goto(`${url}#room=AAAAAAAA`);
  await sees(guest, "#notice", "no room with that code");
  await playInRoom(host, "3", guest, 3);
  await guest.click("#leave");
  await guest.getByText("Stay").click();
  await playInRoom(guest, "3", host, 4);
  await guest.click("#leave");
  await guest.click("#really-leave");
  await sees(host, "#room-status", "A player left");
  await stones(host, 4, "#room-board");
  await host.getByText("Back to the lobby").click();
  await host.locator("#create").waitFor();
});

test("a seat outlasts reloads without an answer, and who leaves is reported in any case", async () => {
  const [host, invitation] = await createRoom(url);
  const guest = await open(url);
  let [isDown, unanswered] = [false, 0];
  await guest.routeWebSocket("**/api/room", (socket) => (isDown ? ++unanswered > 2 && socket.close() : socket.connectToServer()));
  await guest.goto(invitation);
  await sees(guest, "#room-status", "Red to move");
  // As if the answer had never come.
  await guest.evaluate(() => localStorage.removeItem("seats"));
  isDown = true;
  for (const count of [1, 2]) {
    await guest.reload();
    while (unanswered < count) await setTimeout(20);
  }
  isDown = false;
  await guest.reload();
  await playInRoom(host, "4", guest, 1);

  const [second, other] = await createRoom(url);
  await guest.goto(other);
  await sees(host, "#room-status", "A player left");
  await playInRoom(second, "3", guest, 1);
  isDown = true;
  await guest.click("#leave");
  await guest.click("#really-leave");
  while (unanswered < 3) await setTimeout(20);
  isDown = false;
  await sees(second, "#room-status", "A player left");
});

test("connections past the descriptors are refused, and rooms go on", async () => {
  const address = await addressOf(launch("sh", "-c", 'ulimit -n 128; exec "$0" serve --port 0', program));
  const [host, invitation] = await createRoom(address);
  const guest = await open(invitation);
  await sees(host, "#room-status", "Your move");
  const flood = Array.from({ length: 200 }, () => connect(new URL(address).port, "127.0.0.1").on("error", () => {}));
  assert.match(String(await once(flood.at(-1), "data")), /503.*too many connections/s);
  await playInRoom(host, "4", guest, 1);
  flood.forEach((socket) => socket.destroy());
  await sees(await open(address), "#status", "Your move");
});

// These two mostly wait.
describe("a quiet socket", { concurrency: 2 }, () => {
  test("when a player's network drops, both are told, and play goes on once it is back", async () => {
    let isDown = false;
    const port = await listening(
      createServer((near) => {
        const far = connect(new URL(url).port, "127.0.0.1");
        for (const [from, to] of [[near, far], [far, near]]) {
          from.unref().on("data", (bytes) => isDown || to.write(bytes));
          from.on("error", () => {}).on("close", () => isDown || to.destroy());
        }
      }),
    );
    const [host, invitation] = await createRoom(url);
    const guest = await open(`http://127.0.0.1:${port}/${new URL(invitation).hash}`);
    await playInRoom(host, "4", guest, 1);
    isDown = true;
    await sees(guest, "#room-status", "The connection is lost");
    await sees(host, "#match", "Your opponent has lost the connection");
    isDown = false;
    await playInRoom(guest, "4", host, 2);
  });

  test("the manual's recipe for nginx works, and outlasts the proxy's idle time", async () => {
    const spare = createServer();
    const port = await listening(spare);
    spare.close();
    const inner = new URL(await serve("--allow-host", "games.example.test", "--behind-proxy")).host;
    execFileSync("openssl", "req -x509 -newkey rsa:2048 -nodes -subj /CN=games.example.test -keyout key.pem -out cert.pem".split(" "), { cwd: folder, stdio: "ignore" });
    const recipe = readFileSync(new URL("../../docs/play.md", import.meta.url), "utf8").match(/```nginx\n(.*?)```/s)[1];
    const site = recipe.replace("443", `127.0.0.1:${port}`).replace("127.0.0.1:8080", inner).replaceAll("/etc/ssl/games", folder);
    const places = ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map((kind) => `${kind}_temp_path ${folder};`).join(" ");
    writeFileSync(`${folder}/nginx.conf`, `daemon off; master_process off; pid ${folder}/pid; events {} http { access_log off; proxy_read_timeout 6s; ${places} ${site} }`);
    launch(process.env.NGINX ?? "/usr/sbin/nginx", "-e", "stderr", "-c", `${folder}/nginx.conf`);
    const isUp = () => once(connect(port, "127.0.0.1").unref(), "connect").then(Boolean, () => false);
    for (let tries = 0; tries < 100 && !(await isUp()); tries++) await setTimeout(100);

    const [host, invitation] = await createRoom(`https://games.example.test:${port}/`, { ignoreHTTPSErrors: true });
    const guest = await open(invitation, { ignoreHTTPSErrors: true });
    await sees(host, "#room-status", "Your move");
    let reconnections = 0;
    for (const page of [host, guest]) page.on("websocket", () => reconnections++);
    await setTimeout(9000);
    await playInRoom(host, "4", guest, 1);
    assert.equal(reconnections, 0);
  });
});
