// The pages, and the links that lead into them.

import { ask } from "./api.js";
import { dialog, element, html, tell } from "./dom.js";
import "./files.js";
import { resume, start, view } from "./play.js";
import { enter, room } from "./room.js";
import { follow } from "./run.js";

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
  const game = link.get("game");
  history.replaceState(null, "", location.pathname);
  if (game) {
    turnTo("play");
    await start({ game, rule: link.get("rule") ?? "", analyse: true }, link.get("moves") ?? "");
  } else if (enter(link.get("room"))) {
    turnTo("room");
  }
}

tabs.forEach((tab) => tab.addEventListener("click", () => turnTo(tab.dataset.page)));
window.addEventListener("hashchange", () => followLink().catch(tell));
for (const button of document.querySelectorAll("[data-rules]")) {
  button.addEventListener("click", () => {
    const { rules } = element("room").hidden || !room ? view : room.position;
    element("rules-text").replaceChildren(...rules.map((line) => html("p", {}, line)));
    dialog("rules").showModal();
  });
}

try {
  const setup = await ask("setup");
  tabs[2].hidden = !setup.run;
  await resume(setup.game);
  turnTo(setup.run && !location.hash ? "run" : "play");
  if (setup.run) await follow(() => turnTo("play"));
  await followLink();
} catch (error) {
  tell(error);
}
