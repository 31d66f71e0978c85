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

/** @param {?Room} state @param {?WebSocket} holder */
function become(state, holder) {
  if (socket !== holder) socket?.close();
  [room, socket] = [state, holder];
  remember("sessionStorage", "room", room?.code ?? null);
  if (room) remember("localStorage", "seats", Object.fromEntries([...Object.entries(tokens()).slice(-SEATS_REMEMBERED), [room.code, room.token]]));
  changes.dispatchEvent(new Event("change"));
}

/** Keeps asking for the seat while the server is out of reach. */
async function reconnect() {
  become(room, null);
  const code = room?.code;
  setTimeout(async () => {
    if (!code || room?.code !== code || socket) return;
    if (!(await join(code)) && room?.code === code && !socket) reconnect();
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
    else become(null, null);
  };
}

/**
 * Asks for a seat on a new socket. Any present seat is given up only once that has succeeded.
 * @param {{type: string, code?: string}} request @returns {Promise<boolean>}
 */
function askForSeat(request) {
  const own = new WebSocket(new URL("api/room", address()).href.replace(/^http/, "ws"));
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
      if (message && isComingBack && isStillWanted) become(null, null);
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

/** Takes this browser's seat in the room, or else a free one. @param {string} typed */
export async function join(typed) {
  const code = typed.toUpperCase().replace(/[\s-]/g, "");
  if (room?.code === code && socket) return true;
  return sit({ type: "join", code, token: room?.code === code ? room.token : tokens()[code] });
}

/** After a reload. False if this tab has no seat. */
export async function returnToSeat() {
  const code = recall("sessionStorage", "room");
  remember("sessionStorage", "room", null);
  return Boolean(code) && join(code);
}

export function leave() {
  send({ type: "leave" });
  become(null, null);
}
