// Steps through the games of a report.
/* global element, pageData, drawStone, onStep */

/**
 * First and second name, result and reason as places in `words`; then the opening's length, and
 * two letters a move: the column, and the row from the top; then the choices under an opening rule.
 * @typedef {[number, number, number, number, number, string, string]} Game
 * @typedef {{width: number, height: number, gravity: boolean, columns: string, sides: string[], words: string[], games: Game[]}} Games
 */

(() => {
  /** @type {Games} */
  const data = pageData();
  const filter = /** @type {HTMLSelectElement} */ (element("filter"));
  const chooser = /** @type {HTMLSelectElement} */ (element("game"));
  const slider = /** @type {HTMLInputElement} */ (element("ply"));

  /** @param {Game} game */
  const pairing = (game) => [data.words[game[0]], data.words[game[1]]].sort().join(" and ");
  const current = () => data.games[Number(chooser.value)];

  /** @param {Game} game @param {number} ply @returns {[number, number]} */
  const point = (game, ply) => [game[5].charCodeAt(2 * ply) - 97, game[5].charCodeAt(2 * ply + 1) - 97];

  /** @param {string[]} names @param {string} result @param {string} reason */
  function verdict(names, result, reason) {
    const winner = ["1-0", "0-1"].indexOf(result);
    const loser = names[1 - winner];
    /** @type {Record<string, string>} */
    const causes = {
      line: "by completing a row",
      "full-board": "as the board is full",
      "move-limit": "at the limit on moves",
      foul: `as ${loser} played a forbidden point`,
      "only-fouls": `as ${loser} had only forbidden points left`,
      timeout: `as ${loser} ran out of time`,
      crash: `as ${loser} crashed`,
      "illegal-move": `as ${loser} made an illegal move`,
      refusal: `as ${loser} refused to move`,
    };
    return `${winner < 0 ? "A draw" : `${names[winner]} (${data.sides[winner]}) wins`}, ${causes[reason] ?? reason}.`;
  }

  function draw() {
    const game = current();
    const shown = Number(slider.value);
    const names = [];
    element("stones").replaceChildren();
    for (let ply = 0; ply < shown; ply++) {
      const [x, y] = point(game, ply);
      drawStone([x, y], ply % 2, ply < game[4] ? "" : String(ply + 1), ply === shown - 1 ? "#00a86b" : null);
      names.push(data.columns[x] + (data.gravity ? "" : data.height - y));
    }
    const [first, second, result, reason] = game.slice(0, 4).map((word) => data.words[Number(word)]);
    element("about").textContent = `${first} plays ${data.sides[0]}, and ${second} plays ${data.sides[1]}.`;
    element("result").textContent = verdict([first, second], result, reason);
    element("choices").textContent = game[6];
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
  onStep(step);
  list();
})();
