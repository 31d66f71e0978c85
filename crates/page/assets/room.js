// A match with someone at another screen. The server says all there is to show.

import { GAMES, ask, winner } from "./api.js";
import { Board } from "./board.js";
import { NO_RULE, requestOf, showButtons } from "./choices.js";
import { address, control, dialog, element, offer, on, tell } from "./dom.js";
import { changes, isConnected, join, leave, room, send, sit } from "./seat.js";

/** @import { Room } from "./seat.js" */

const AWAY = "Your opponent has lost the connection, and keeps the seat.";

/** Whether the opponent was away when the room was last shown. */
let wasAway = false;

const board = new Board(element("room-board"), (cell) => send({ type: "move", cell }));

/** @param {Room} room */
function status({ position, side, seat, opponent, score, over, closed }) {
  if (closed) return closed;
  if (!isConnected()) return "The connection is lost. Connecting again…";
  if (opponent === "missing") return "Waiting for a second player";
  if (over) return score[0] === score[1] ? "The match is drawn" : `You ${score[0] > score[1] ? "win" : "lose"} the match`;
  if (position.result) return winner(position) === null ? "A draw" : `You ${winner(position) === side ? "win" : "lose"} this game`;
  if (opponent === "away" && position.seat !== seat) return "Waiting for your opponent to come back";
  if (position.request) return requestOf(position, position.seat === seat ? "You" : "Your opponent");
  return position.seat === seat ? `Your move, as ${position.sides[side]}` : `${position.sides[1 - side]} to move`;
}

function show() {
  const isAway = room?.opponent === "away" && !room.closed;
  if (room && !room.closed && isAway !== wasAway) tell(isAway ? AWAY : "Your opponent is back.");
  wasAway = isAway;
  element("lobby").hidden = Boolean(room);
  element("table").hidden = element("seated").hidden = !room;
  if (!room) return;
  const { position, side, seat, opponent, ready, code } = room;
  const isToAct = isConnected() && opponent !== "missing" && position.seat === seat;
  board.show(position, isToAct);
  showButtons("room-choices", position, isToAct, (word) => send({ type: "choose", word }));
  element("room-status").textContent = status(room);
  element("score").textContent = `You ${room.score.map((points) => String(points).replace(/0?\.5/, "½")).join(" – ")} Opponent`;
  const news = isAway ? AWAY : ready[1] ? "Your opponent is ready to go on." : "";
  element("match").textContent = `Game ${room.number}, best of three. You are ${position.sides[side]}${position.request ? " for now" : ""}. ${news}`;
  element("next").textContent = ready[0] ? "Waiting…" : room.over ? "Rematch" : "Next game";
  control("next").disabled = !position.result || ready[0] || Boolean(room.closed);
  element("leave").textContent = room.closed ? "Back to the lobby" : "Leave";
  element("code").textContent = `${code.slice(0, 4)}-${code.slice(4)}`;
  control("invitation").value = `${address()}#room=${code}`;
}

changes.addEventListener("change", show);
offer("room-game", GAMES);
on("room-game", "change", async () => {
  const rules = (await ask("position", { game: control("room-game").value })).opening_rules;
  offer("room-rule", [NO_RULE, ...rules], control("room-rule").value);
  element("room-rule-field").hidden = rules.length === 0;
});
on("create", "submit", () => sit({ type: "create", game: control("room-game").value, opening_rule: control("room-rule").value || null }));
on("join", "submit", () => join(control("typed-code").value));
on("next", "click", () => send({ type: "next" }));
on("leave", "click", () => (room?.closed || room?.opponent === "missing" ? leave() : dialog("leaving").showModal()));
on("really-leave", "click", leave);
