// The seat in a room, which outlasts sockets, reloads and closed tabs.

import { address, recall, remember, tell } from "./dom.js";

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
 * @property {string} [closed] why the room is no longer ours, which leaves its last board to be seen
 * @typedef {Room | {type: "pong"} | {type: "error" | "closed", text: string}} Message
 */

const [RETRY_MS, HEARTBEAT_MS, LONGEST_WAIT_MS] = [1000, 4000, 10_000];
const SEATS_REMEMBERED = 20;

/** @type {?Room} */
export let room = null;
/** The socket that holds the seat; none while it is being taken again. @type {?WebSocket} */
let socket = null;
/** The requests for a seat that are under way, so that a second tap does not take a second seat. @type {Map<string, Promise<boolean>>} */
const asked = new Map();
/** Says "change" when there is something new to show. */
export const changes = new EventTarget();

export const isConnected = () => socket !== null;
/** @param {object} request */
export const send = (request) => socket?.send(JSON.stringify(request));
/** The tokens of this browser's seats, by their rooms' codes. @returns {Record<string, string>} */
const tokens = () => recall("localStorage", "seats") ?? {};

/** The same for the rooms that have been left, while the server has not heard of it. @returns {Record<string, string>} */
const farewells = () => recall("localStorage", "farewells") ?? {};
const newSocket = () => new WebSocket(new URL("api/room", address()).href.replace(/^http/, "ws"));

/** Leaves on a socket of its own too, as the seat's may be dead, and tries until the server has answered. @param {string} code @param {string} token */
function sayFarewell(code, token) {
  remember("localStorage", "farewells", { ...farewells(), [code]: token });
  const own = newSocket();
  const timer = setTimeout(tryAgain, LONGEST_WAIT_MS);
  function end() {
    clearTimeout(timer);
    own.onclose = own.onmessage = null;
    own.close();
  }
  function tryAgain() {
    end();
    setTimeout(() => sayFarewell(code, token), RETRY_MS);
  }
  own.onclose = tryAgain;
  own.onopen = () => [{ type: "join", code, token }, { type: "leave" }].forEach((request) => own.send(JSON.stringify(request)));
  own.onmessage = ({ data }) => {
    if (JSON.parse(data).type === "room") return;
    end();
    remember("localStorage", "farewells", { ...farewells(), [code]: undefined });
  };
}

/** Sends what an earlier visit could not. */
export const sendFarewells = () => Object.entries(farewells()).forEach(([code, token]) => sayFarewell(code, token));

/** @param {?Room} state @param {?WebSocket} holder */
function become(state, holder) {
  if (room && !room.closed && room.code !== state?.code) {
    send({ type: "leave" });
    sayFarewell(room.code, room.token);
  }
  if (socket !== holder) socket?.close();
  [room, socket] = [state, holder];
  remember("sessionStorage", "room", room && !room.closed ? room.code : null);
  if (room) remember("localStorage", "seats", Object.fromEntries([...Object.entries(tokens()).slice(-SEATS_REMEMBERED), [room.code, room.token]]));
  changes.dispatchEvent(new Event("change"));
}

/** @param {string} reason */
const lose = (reason) => become(room && { ...room, closed: reason }, null);

/** Keeps asking for the seat while the server is out of reach. */
async function reconnect() {
  become(room, null);
  const code = room?.code;
  setTimeout(async () => {
    const isWanted = () => room?.code === code && !room?.closed && !socket;
    if (code && isWanted() && !(await join(code)) && isWanted()) reconnect();
  }, RETRY_MS);
}

/** A dropped network closes no socket, so a seated one must keep answering. @param {WebSocket} own */
function keepListening(own) {
  let isAnswered = true;
  own.addEventListener("message", () => (isAnswered = true));
  const heartbeat = setInterval(() => {
    if (own !== socket) return clearInterval(heartbeat);
    if (!isAnswered) return void reconnect();
    isAnswered = false;
    send({ type: "ping" });
  }, HEARTBEAT_MS);
  own.onclose = () => own === socket && reconnect();
  own.onmessage = ({ data }) => {
    /** @type {Message} */
    const message = JSON.parse(data);
    if (own !== socket || message.type === "pong") return;
    if (message.type === "room") return become(message, own);
    tell(message.text);
    if (message.type === "error") become(room, own);
    else lose(message.text);
  };
}

/**
 * Asks for a seat on a new socket. Any present seat is given up only once that has succeeded.
 * @param {{type: string, code?: string}} request @returns {Promise<boolean>}
 */
function askForSeat(request) {
  const own = newSocket();
  const isComingBack = Boolean(room) && room?.code === request.code;
  return new Promise((resolve) => {
    /** @param {?Message} message */
    function settle(message) {
      clearTimeout(timer);
      own.onclose = own.onmessage = null;
      const isStillWanted = !isComingBack || room?.code === request.code;
      if (message?.type === "room" && isStillWanted) {
        keepListening(own);
        become(message, own);
        return resolve(true);
      }
      own.close();
      if (message?.type === "error") tell(message.text);
      else if (!isComingBack) tell("The server does not answer.");
      if (message?.type === "error" && isComingBack && isStillWanted) lose(message.text);
      else if (message && !room) remember("sessionStorage", "room", null);
      resolve(false);
    }
    const timer = setTimeout(() => settle(null), LONGEST_WAIT_MS);
    own.onopen = () => own.send(JSON.stringify(request));
    own.onmessage = ({ data }) => settle(JSON.parse(data));
    own.onclose = () => settle(null);
  });
}

/** @param {{type: string, code?: string} & Record<string, unknown>} request */
export function sit(request) {
  const key = request.code ?? "";
  const underWay = asked.get(key) ?? askForSeat(request).finally(() => asked.delete(key));
  asked.set(key, underWay);
  return underWay;
}

/** For a new seat. It is made before the seat is asked for, so that a lost answer does not lose the seat. @returns {string} */
function tokenOfThisTab() {
  const token = recall("sessionStorage", "token") ?? Array.from(crypto.getRandomValues(new Uint8Array(17)), (byte) => byte.toString(16).padStart(2, "0")).join("");
  remember("sessionStorage", "token", token);
  return token;
}

/** Takes this browser's seat in the room, or else a free one. @param {string} typed its code, or its link */
export async function join(typed) {
  const code = (typed.match(/room=([\w-]+)/i)?.[1] ?? typed).toUpperCase().replace(/[\s-]/g, "");
  if (room?.code === code && socket) return true;
  // A reload while the answer is on its way asks again.
  if (!room) remember("sessionStorage", "room", code);
  const token = room?.code === code ? room.token : tokens()[code];
  return sit({ type: "join", code, token: token ?? tokenOfThisTab(), claim: !token });
}

/** After a reload. False if this tab has no seat. */
export async function returnToSeat() {
  const code = recall("sessionStorage", "room");
  return Boolean(code) && join(code);
}

export const leave = () => become(null, null);
