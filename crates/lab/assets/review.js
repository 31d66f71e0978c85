// Steps through a reviewed game, and through the lines that should have been played.
/* global element, pageData, shape, drawStone, onStep */

/**
 * @typedef {{cell: number, name: string}} Named
 * @typedef {{move: Named, side: number, chance: number, loss: number, mark: ?string, better: Named[], forced: Named[]}} Reviewed
 * @typedef {object} ReviewData
 * @property {number} width
 * @property {number} height
 * @property {string[]} sides
 * @property {number[][]} given each stone that was set up, as its cell and its side
 * @property {number} chance the first player's, at the start
 * @property {Reviewed[]} moves
 * @property {string[]} remarks what to say of each move
 */

(() => {
  /** @type {ReviewData} */
  const data = pageData();
  const last = data.moves.length;
  let ply = 0;
  /** A line beside the game: after how many moves it leaves it, and how much of it is shown. @type {?{from: number, side: number, moves: Named[], shown: number}} */
  let branch = null;

  /** @param {number} cell */
  const point = (cell) => [cell % data.width, data.height - 1 - Math.floor(cell / data.width)];
  /** @param {number} at */
  const chanceAt = (at) => (at === 0 ? data.chance : data.moves[at - 1].chance);
  /** @param {number} at */
  const x = (at) => `${(100 * at) / last}%`;
  /** @param {number} at */
  const y = (at) => `${100 * (1 - chanceAt(at))}%`;

  function drawBoard() {
    element("stones").replaceChildren();
    data.given.forEach(([cell, side]) => drawStone(point(cell), side, "", null));
    data.moves.slice(0, branch?.from ?? ply).forEach(({ move, side, mark }, at) => {
      const ring = at + 1 === ply && !branch ? (mark ? "#d55e00" : "#00a86b") : null;
      drawStone(point(move.cell), side, branch ? "" : String(at + 1), ring);
    });
    const side = branch?.side ?? 0;
    branch?.moves.slice(0, branch.shown).forEach(({ cell }, at) => drawStone(point(cell), (side + at) % 2, String(at + 1), "#1f6fb2"));
  }

  function draw() {
    drawBoard();
    const now = data.moves[ply - 1];
    const chance = `${data.sides[0]}'s win chance: ${(100 * chanceAt(ply)).toFixed(0)}%.`;
    element("about").textContent = now ? `${ply}. ${data.sides[now.side]} ${now.move.name}. ${chance}` : `The start. ${chance}`;
    element("remark").textContent = branch ? `Beside the game: ${branch.moves.map((move) => move.name).join(" ")}` : (data.remarks[ply - 1] ?? "");
    element("better").hidden = Boolean(branch) || !now?.better.length;
    element("forced").hidden = Boolean(branch) || !now?.forced.length;
    element("back-to-game").hidden = !branch;
    for (const end of ["x1", "x2"]) element("here").setAttribute(end, x(ply));
  }

  /** @param {number} wanted */
  function goTo(wanted) {
    ply = Math.max(0, Math.min(last, wanted));
    branch = null;
    draw();
  }

  /** @param {number} plies */
  function step(plies) {
    if (!branch) return goTo(ply + plies);
    branch.shown = Math.max(1, Math.min(branch.moves.length, branch.shown + plies));
    draw();
  }

  /** @param {number} from @param {number} side @param {Named[]} moves */
  function follow(from, side, moves) {
    branch = { from, side, moves, shown: moves.length };
    draw();
  }

  data.moves.forEach((_, at) => shape("curve", "line", { x1: x(at), y1: y(at), x2: x(at + 1), y2: y(at + 1), class: "curve" }));
  data.moves.forEach(({ mark }, at) => mark && shape("curve", "circle", { cx: x(at + 1), cy: y(at + 1), r: 4.5, class: "mark" }));
  element("curve").addEventListener("click", (event) => {
    const box = element("curve").getBoundingClientRect();
    goTo(Math.round((last * (event.clientX - box.left)) / box.width));
  });
  element("better").addEventListener("click", () => follow(ply - 1, data.moves[ply - 1].side, data.moves[ply - 1].better));
  element("forced").addEventListener("click", () => follow(ply, 1 - data.moves[ply - 1].side, data.moves[ply - 1].forced));
  element("back-to-game").addEventListener("click", () => goTo(ply));
  document.querySelectorAll("[data-ply]").forEach((link) => link.addEventListener("click", () => goTo(Number(link.getAttribute("data-ply")))));
  document.addEventListener("keydown", ({ key }) => (key === "ArrowLeft" || key === "ArrowRight") && step(key === "ArrowLeft" ? -1 : 1));
  onStep(step);
  goTo(data.moves.findIndex((move) => move.mark) + 1 || last);
})();
