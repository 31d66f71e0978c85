// A match with someone at another screen. The server says all there is to show.

import { GAMES, ask, winner } from "./api.js";
import { Board } from "./board.js";
import { NO_RULE, requestOf, showButtons } from "./choices.js";
import { control, element, offer, on, recall, remember, tell } from "./dom.js";

/** @import { View } from "./api.js" */
/**
 * @typedef {object} Room
 * @property {"room"} type
 * @property {string} code
 * @property {string} token
 * @property {number} side
 * @property {number} seat 0 if this player began the game
 * @property {View} position
 * @property {"missing" | "here" | "away"} opponent
 * @property {number[]} score this player's, then the opponent's; so too `ready`
 * @property {boolean[]} ready
 * @property {number} number of this game in the match
 * @property {boolean} over whether the match is
 */

const RETRY_MS = 1000;

/** @type {?WebSocket} */
let socket = null;
/** @type {?Room} */
export let room = null;

/** @param {object} request */
const send = (request) => socket?.readyState === WebSocket.OPEN && socket.send(JSON.stringify(request));
const board = new Board(element("room-board"), (cell) => send({ type: "move", cell }));

/** @param {Room} room */
function status({ position, side, seat, opponent, score, over }) {
  if (opponent === "missing") return "Waiting for a second player";
  if (over) return score[0] === score[1] ? "The match is drawn" : `You ${score[0] > score[1] ? "win" : "lose"} the match`;
  if (position.result) return winner(position) === null ? "A draw" : `You ${winner(position) === side ? "win" : "lose"} this game`;
  if (position.request) return requestOf(position, position.seat === seat ? "You" : "Your opponent");
  return position.seat === seat ? `Your move, as ${position.sides[side]}` : `${position.sides[1 - side]} to move`;
}

/** @param {?Room} state */
function show(state) {
  room = state;
  remember("sessionStorage", "seat", room && { code: room.code, token: room.token });
  element("lobby").hidden = Boolean(room);
  element("table").hidden = element("seated").hidden = !room;
  if (!room) return;
  const { position, side, seat, opponent, ready, code } = room;
  const isToAct = opponent !== "missing" && position.seat === seat;
  board.show(position, isToAct);
  showButtons("room-choices", position, isToAct, (word) => send({ type: "choose", word }));
  element("room-status").textContent = status(room);
  element("score").textContent = `You ${room.score.map((points) => String(points).replace(/0?\.5/, "½")).join(" – ")} Opponent`;
  const news = opponent === "away" ? "Your opponent is away, and keeps the seat." : ready[1] ? "Your opponent is ready to go on." : "";
  element("match").textContent = `Game ${room.number}, best of three. You are ${position.sides[side]}${position.request ? " for now" : ""}. ${news}`;
  element("next").textContent = ready[0] ? "Waiting…" : room.over ? "Rematch" : "Next game";
  control("next").disabled = !position.result || ready[0];
  element("code").textContent = `${code.slice(0, 4)}-${code.slice(4)}`;
  control("invitation").value = `${location.href.split("#")[0]}#room=${code}`;
}

/** Opens a socket with its first request. @param {object} request */
function connect(request) {
  const own = new WebSocket(new URL("api/room", location.href.split("#")[0]).href.replace(/^http/, "ws"));
  let isSeated = false;
  socket?.close();
  socket = own;
  own.onopen = () => send(request);
  own.onmessage = ({ data }) => {
    /** @type {Room | {type: "error" | "closed", text: string}} */
    const message = JSON.parse(data);
    if (own !== socket) return;
    if (message.type === "room") {
      isSeated = true;
      return show(message);
    }
    tell(message.text);
    if (message.type === "error" && isSeated) return show(room);
    socket = null;
    own.close();
    show(null);
  };
  own.onclose = () => {
    if (own !== socket) return;
    if (!room) return tell("The server does not answer.");
    const seat = { code: room.code, token: room.token };
    element("room-status").textContent = "Connecting again…";
    setTimeout(() => own === socket && connect({ type: "join", ...seat }), RETRY_MS);
  };
}

/** Joins the room of `code`, or goes back to this tab's seat. False if there is neither. @param {?string} code */
export function enter(code) {
  const seat = recall("sessionStorage", "seat");
  const wanted = code && code !== seat?.code ? { code } : seat;
  if (wanted) connect({ type: "join", ...wanted });
  return Boolean(wanted);
}

offer("room-game", GAMES);
on("room-game", "change", async () => {
  const rules = (await ask("position", { game: control("room-game").value })).opening_rules;
  offer("room-rule", [NO_RULE, ...rules], control("room-rule").value);
  element("room-rule-field").hidden = rules.length === 0;
});
on("create", "submit", () => connect({ type: "create", game: control("room-game").value, opening_rule: control("room-rule").value || null }));
on("join", "submit", () => enter(control("typed-code").value));
on("next", "click", () => send({ type: "next" }));
on("leave", "click", () => {
  send({ type: "leave" });
  socket?.close();
  socket = null;
  show(null);
});
