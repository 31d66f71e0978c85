// Opens the user's files of games and positions.

import { ask } from "./api.js";
import { control, element, offer, on, tell } from "./dom.js";
import { start, view } from "./play.js";

/** @import { Listed } from "./api.js" */

/** Of a larger file, only the games in this much are opened. */
const BYTES_OF_A_RECORD = 8_000_000;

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

on("listed", "change", () => {
  const chosen = listed[Number(control("listed").value)];
  return start({ game: chosen.game, rule: "" }, chosen.moves);
});
on("record", "change", async () => {
  const file = control("record").files?.[0];
  if (!file) return;
  control("record").value = "";
  const base64 = await base64Of(file.slice(0, BYTES_OF_A_RECORD));
  const record = await ask("record", { game: view.game, name: file.name, base64 });
  listed = record.games ?? [];
  offer("listed", listed.map(({ label }, at) => [String(at), label]), "0");
  element("listing").hidden = listed.length === 0;
  await start({ game: record.game, rule: "" }, record.moves);
  if (record.note) tell(record.note);
});
