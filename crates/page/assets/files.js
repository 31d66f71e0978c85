// Opens the user's files, pasted moves and links.

import { ask } from "./api.js";
import { control, element, offer, on, tell } from "./dom.js";
import { load, start, view, welcomeBack } from "./play.js";
import { HUMAN, isMissing, settings } from "./settings.js";

/** @import { Listed } from "./api.js" */

/** Of a larger file, only the games in this much are opened. */
const BYTES_OF_A_RECORD = 8_000_000;
const LARGEST_MODEL_MB = 256;

/** @param {Blob} bytes @returns {Promise<string>} */
function base64Of(bytes) {
  return new Promise((resolve, reject) => {
    const reader = new FileReader();
    reader.onload = () => resolve(String(reader.result).split(",")[1] ?? "");
    reader.onerror = () => reject(reader.error);
    reader.readAsDataURL(bytes);
  });
}

/** The games of the file that was opened last. @type {Listed[]} */
let listed = [];

/** @param {File} file */
async function openRecord(file) {
  const base64 = await base64Of(file.slice(0, BYTES_OF_A_RECORD));
  const record = await ask("record", { game: settings.game, name: file.name, base64 });
  listed = record.games ?? [];
  offer("listed", listed.map(({ label }, at) => [String(at), label]), "0");
  element("listing").hidden = listed.length === 0;
  await load(record);
}

/** Of the models that have been opened. @type {Set<string>} */
const modelNames = new Set();

/** Every run calls its model the same, and a game must not change its player. @param {string} stem */
function unusedName(stem) {
  let name = stem;
  for (let number = 2; modelNames.has(name); number++) name = `${stem}-${number}`;
  return name;
}

/** Starts a game against it, or goes on with the one that lacks it. @param {File} file */
async function openModel(file) {
  if (!(await ask("setup")).models) throw new Error(`That is a model. To play it, start the server with --engine net:model=${file.name},name=mine`);
  if (file.size > LARGEST_MODEL_MB * 2 ** 20) throw new Error(`${file.name} is larger than the limit of ${LARGEST_MODEL_MB} MB for a model.`);
  const stem = file.name.replace(/\.safetensors$/i, "");
  const awaited = settings.players.find((player, seat) => isMissing(seat) && [player, player.replace(/-\d+$/, "")].includes(stem));
  const name = awaited ?? unusedName(stem);
  const { game } = await ask("model", { name, bytes: new Uint8Array(await file.arrayBuffer()) });
  modelNames.add(name);
  await (awaited ? welcomeBack() : start({ game, players: [HUMAN, name], analyst: name }));
  tell(`You now play ${name}. It stays on this device, until the page is closed or reloaded.`);
}

/** @param {File} [file] */
const open = async (file) => file && (/\.safetensors$/i.test(file.name) ? openModel(file) : openRecord(file));

/** Opens `game=G&rule=R&moves=M`, and says whether the link was of that kind. @param {URLSearchParams} link */
export async function openLink(link) {
  const game = link.get("game");
  if (game) await load({ game, rule: link.get("rule") ?? "", moves: link.get("moves") ?? "" });
  return Boolean(game);
}

/** Moves with choices are opened under the first opening rule that they fit, the present one before others. @param {string} moves */
async function openMoves(moves) {
  const { game } = settings;
  const others = /n=\d|offer|add-two/i.test(moves) ? view.opening_rules.map(([name]) => name) : [];
  const hasChoices = /n=\d|offer|add-two|\s(black|white)/i.test(moves);
  const rules = hasChoices ? [settings.rule, ...others].filter(Boolean) : [];
  for (const rule of rules) {
    if (await ask("position", { game, opening_rule: rule, moves }).catch(() => null)) return load({ game, rule, moves });
  }
  return load({ game, moves, note: hasChoices ? "Its choices fit no opening rule that is on here, so only its stones are opened." : undefined });
}

on("paste", "submit", async () => {
  const text = control("pasted").value;
  if (!(await openLink(new URLSearchParams(text.split("#")[1])))) await openMoves(text);
});
on("listed", "change", () => load(listed[Number(control("listed").value)]));
on("record", "change", () => {
  const file = control("record").files?.[0];
  control("record").value = "";
  return open(file);
});
// Left to itself, the browser would leave the page to show the file.
document.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
document.addEventListener("drop", (event) => {
  const file = event.dataTransfer?.files[0];
  if (!file) return;
  event.preventDefault();
  open(file).catch(tell);
});
