// The pages, and the links that lead into them.

import { ask } from "./api.js";
import { dialog, element, html, tell } from "./dom.js";
import { openLink } from "./files.js";
import { resume, view } from "./play.js";
import "./room.js";
import { follow } from "./run.js";
import { join, returnToSeat, room, sendFarewells } from "./seat.js";
import { sendUnsent } from "./tally.js";

const tabs = /** @type {HTMLElement[]} */ ([...document.querySelectorAll("nav button")]);

/** @param {string} [page] */
function turnTo(page) {
  for (const tab of tabs) {
    tab.setAttribute("aria-current", String(tab.dataset.page === page));
    element(tab.dataset.page ?? "").hidden = tab.dataset.page !== page;
  }
}

/** Acts on `#game=G&rule=R&moves=M` or `#room=CODE` once, so that a reload goes on from later moves. */
async function followLink() {
  const link = new URLSearchParams(location.hash.slice(1));
  const code = tabs[1].hidden ? null : link.get("room");
  history.replaceState(null, "", location.pathname);
  if (link.has("game")) turnTo("play");
  if (await openLink(link)) return;
  if (code) {
    turnTo("room");
    await join(code);
  }
}

tabs.forEach((tab) => tab.addEventListener("click", () => turnTo(tab.dataset.page)));
for (const button of document.querySelectorAll("[data-rules]")) {
  button.addEventListener("click", () => {
    const { rules } = element("room").hidden || !room ? view : room.position;
    element("rules-text").replaceChildren(...rules.map((line) => html("p", {}, line)));
    dialog("rules").showModal();
  });
}

try {
  const setup = await ask("setup");
  tabs[1].hidden = !setup.rooms;
  tabs[2].hidden = !setup.run;
  tabs[0].hidden = !setup.rooms && !setup.run;
  element("model-hint").hidden = !setup.models;
  element("rated").hidden = !setup.run;
  if (setup.rooms) element("tally-title").textContent = "Everyone's results on this server";
  await resume(setup.game);
  turnTo(setup.run && !location.hash ? "run" : "play");
  sendUnsent().catch(tell);
  if (setup.run) await follow(() => turnTo("play")).catch(tell);
  if (setup.rooms) sendFarewells();
  if (setup.rooms && (await returnToSeat())) turnTo("room");
  window.addEventListener("hashchange", () => followLink().catch(tell));
  await followLink();
} catch (error) {
  tell(error);
}
