// Steps through the games of a report.
"use strict";

/**
 * First and second name, result and reason as places in `words`; then the opening's length, and
 * two letters a move: the column, and the row from the top.
 * @typedef {[number, number, number, number, number, string]} Game
 * @typedef {{width: number, height: number, gravity: boolean, columns: string, words: string[], games: Game[]}} Games
 */

(() => {
  /** @param {string} id */
  const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
  /** @type {Games} */
  const data = JSON.parse(element("games").textContent ?? "");
  const filter = /** @type {HTMLSelectElement} */ (element("filter"));
  const chooser = /** @type {HTMLSelectElement} */ (element("game"));
  const slider = /** @type {HTMLInputElement} */ (element("ply"));
  const colours = JSON.parse(element("stones").dataset.colours ?? "");

  /** @param {Game} game */
  const pairing = (game) => [data.words[game[0]], data.words[game[1]]].sort().join(" and ");
  const current = () => data.games[Number(chooser.value)];

  /** @param {Game} game @param {number} ply @returns {[number, number]} */
  const point = (game, ply) => [game[5].charCodeAt(2 * ply) - 97, game[5].charCodeAt(2 * ply + 1) - 97];

  /** @param {string} tag @param {Record<string, string | number>} attributes */
  function shape(tag, attributes) {
    const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
    Object.entries(attributes).forEach(([name, value]) => made.setAttribute(name, String(value)));
    return element("stones").appendChild(made);
  }

  function draw() {
    const game = current();
    const shown = Number(slider.value);
    const names = [];
    element("stones").replaceChildren();
    for (let ply = 0; ply < shown; ply++) {
      const [x, y] = point(game, ply);
      const [fill, ink] = colours[ply % 2];
      const [cx, cy, isLast] = [20 * x + 10, 20 * y + 10, ply === shown - 1];
      shape("circle", { cx, cy, r: 8.5, fill, stroke: isLast ? "#00a86b" : "#222", "stroke-width": isLast ? 1.8 : 0.5 });
      shape("text", { x: cx, y: cy + 2.8, fill: ink, "font-size": 8 }).textContent = ply < game[4] ? "" : String(ply + 1);
      names.push(data.columns[x] + (data.gravity ? "" : data.height - y));
    }
    const [first, second, result, reason] = game.slice(0, 4).map((word) => data.words[Number(word)]);
    element("about").textContent = `${first} moves first against ${second}: ${result} (${reason}).`;
    element("moves").textContent = `Move ${shown} of ${slider.max}: ${names.join(" ")}`;
  }

  function open() {
    slider.max = String(current()[5].length / 2);
    slider.value = slider.max;
    draw();
  }

  function list() {
    const options = document.createDocumentFragment();
    data.games.forEach((game, number) => {
      if (filter.selectedIndex === 0 || pairing(game) === filter.value) {
        const label = `${number + 1}. ${data.words[game[0]]} – ${data.words[game[1]]}  ${data.words[game[2]]}`;
        options.append(new Option(label, String(number)));
      }
    });
    chooser.replaceChildren(options);
    open();
  }

  /** @param {number} plies */
  function step(plies) {
    slider.value = String(Number(slider.value) + plies);
    draw();
  }

  const pairings = new Set(data.games.map(pairing));
  pairings.forEach((name) => filter.append(new Option(name, name)));
  filter.style.display = pairings.size > 1 ? "" : "none";
  filter.addEventListener("change", list);
  chooser.addEventListener("change", open);
  slider.addEventListener("input", draw);
  element("viewer").querySelectorAll("button").forEach((button) => {
    button.addEventListener("click", () => step(Number(button.value)));
  });
  list();
})();
