// Draws a position, and turns pointer and keys into cells. A cell is 20 units wide.

import { nameOf } from "./api.js";
import { svg, tell } from "./dom.js";

/** @import { View } from "./api.js" */
/** @typedef {{cell: number, share: number, label: string}} Heat */

const WIDEST_FOR_ONE_TAP = 10;
/** @type {Record<string, number[]>} */
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, 1], ArrowDown: [0, -1] };

const gradients = [["black", "#666", "#0c0c0c"], ["white", "#fff", "#d4d4d0"]].map(([id, light, dark]) =>
  svg("radialGradient", { id, cx: 0.35, cy: 0.3, r: 0.75 }, svg("stop", { "stop-color": light }), svg("stop", { offset: 1, "stop-color": dark })),
);
document.body.append(svg("svg", { class: "gradients", "aria-hidden": true }, ...gradients));

/** @param {View} view @param {number} cell */
const centre = (view, cell) => [20 * (cell % view.width) + 10, 20 * (view.height - Math.floor(cell / view.width)) - 10];
/** @param {View} view @param {number} cell @param {...Element} shapes */
const at = (view, cell, ...shapes) => svg("g", { transform: `translate(${centre(view, cell)})`, "data-cell": cell }, ...shapes);
/** @param {number} reach @param {string} kind */
const cross = (reach, kind) => svg("path", { class: kind, d: `M${-reach} ${-reach}L${reach} ${reach}M${reach} ${-reach}L${-reach} ${reach}` });

/** The sides differ in lightness and in pattern, as well as in hue. @param {View} view @param {number} side @param {string} kind */
function stone(view, side, kind) {
  const r = { drop: 8.4, marks: 5.5, stones: 9.3 }[view.look];
  const body = view.look === "marks" && side === 0 ? cross(5, "side0") : svg("circle", { r, class: `side${side}` });
  const ring = view.look === "drop" && side === 0 ? [svg("circle", { r: 5.2, class: "ring" })] : [];
  return svg("g", { class: kind }, body, ...ring);
}

/** @param {View} view @param {number} size of the labels */
function background(view, size) {
  const { width, height } = view;
  const [columns, rows] = [width, height].map((count) => [...Array(count).keys()]);
  /** @param {number} x @param {number} y @param {string} text */
  const label = (x, y, text) => svg("text", { x, y, class: "label", "font-size": size }, text);
  const labels = columns.map((x) => label(20 * x + 10, 20 * height + size, view.columns[x]));
  if (view.look === "drop") {
    const holes = rows.flatMap((y) => columns.map((x) => svg("circle", { cx: 20 * x + 10, cy: 20 * y + 10, r: 8.4, class: "hole" })));
    return [...labels, ...holes];
  }
  const [first, inset] = view.look === "marks" ? [1, 0] : [0, 10];
  const lines = [
    ...columns.slice(first).map((x) => `M${20 * x + inset} ${inset}V${20 * height - inset}`),
    ...rows.slice(first).map((y) => `M${inset} ${20 * y + inset}H${20 * width - inset}`),
  ];
  const numbers = rows.map((y) => label(-0.6 * size, 20 * (height - y) - 10 + size / 3, String(y + 1)));
  return [...labels, ...numbers, svg("path", { class: "grid", d: lines.join("") })];
}

/** Why an empty cell cannot be played; empty where that is plain to see. @param {View} view @param {number} cell */
function reasonAgainst(view, cell) {
  if (view.result || view.look === "drop" || view.stones.some((stone) => stone.cell === cell)) return "";
  const name = nameOf(view, cell);
  if (view.forbidden.includes(cell)) return `${name} is forbidden to Black: it would make two open threes, two fours, or six in a row.`;
  if (!view.is_offering) return view.request ? `Not ${name}: the task is to ${view.request}.` : "";
  return view.offers.includes(cell) ? `${name} is on offer already.` : `${name} is symmetric to a move that is on offer, so it would be the same offer.`;
}

/** All that shows on the board. @param {View} view */
const drawn = (view) => JSON.stringify([view.game, view.stones, view.moves.length, view.offers]);

export class Board {
  #root = svg("svg", { tabindex: 0, role: "application", "aria-label": "Board. Arrow keys aim, Enter plays." });
  #heat = svg("g");
  #numbers = svg("g");
  #aim = svg("g", { role: "status" });
  /** @type {?View} */
  #view = null;
  /** @type {?number[]} The column and row that are aimed at. */
  #cursor = null;
  #isOpen = false;
  #onPlay;

  /** @param {HTMLElement} parent @param {(cell: number) => void} onPlay */
  constructor(parent, onPlay) {
    this.#onPlay = onPlay;
    parent.append(this.#root);
    let isTouch = false;
    this.#root.addEventListener("pointerdown", (event) => (isTouch = event.pointerType === "touch"));
    this.#root.addEventListener("pointermove", (event) => event.pointerType === "touch" || this.#point(this.#under(event)));
    this.#root.addEventListener("pointerleave", (event) => event.pointerType === "touch" || this.#point(null));
    this.#root.addEventListener("click", (event) => {
      const before = this.#target();
      this.#point(this.#under(event));
      const mustAim = isTouch && this.#view?.look !== "drop" && (this.#view?.width ?? 0) > WIDEST_FOR_ONE_TAP;
      if (mustAim && before !== this.#target() && this.#target() !== undefined) return;
      this.#play();
      if (isTouch) this.#point(null);
    });
    this.#root.addEventListener("keydown", (event) => this.#press(event));
  }

  /** @param {MouseEvent} event */
  #under(event) {
    const matrix = /** @type {SVGSVGElement} */ (this.#root).getScreenCTM();
    if (!this.#view || !matrix) return null;
    const point = new DOMPoint(event.clientX, event.clientY).matrixTransform(matrix.inverse());
    const [x, y] = [Math.floor(point.x / 20), this.#view.height - 1 - Math.floor(point.y / 20)];
    return x >= 0 && x < this.#view.width && y >= 0 && y < this.#view.height ? [x, y] : null;
  }

  /** @param {KeyboardEvent} event */
  #press(event) {
    const [view, step] = [this.#view, ARROWS[event.key]];
    if (!view || event.ctrlKey || event.metaKey || event.altKey) return;
    const sizes = [view.width, view.height];
    const middle = sizes.map((size) => Math.floor(size / 2));
    if (step) {
      this.#point(this.#cursor?.map((place, axis) => Math.max(0, Math.min(sizes[axis] - 1, place + step[axis]))) ?? middle);
    } else if (view.look === "drop" && event.key.length === 1 && view.columns.includes(event.key)) {
      this.#point([view.columns.indexOf(event.key), 0]);
      this.#play();
    } else if (event.key === "Enter" || event.key === " ") {
      if (this.#cursor) this.#play();
      else this.#point(middle);
    } else {
      return;
    }
    event.preventDefault();
  }

  /** The legal cell that the cursor means. */
  #target() {
    const [view, cursor] = [this.#view, this.#cursor];
    if (!view || !cursor || !this.#isOpen) return undefined;
    return view.legal.find((cell) => cell % view.width === cursor[0] && (view.look === "drop" || Math.floor(cell / view.width) === cursor[1]));
  }

  #play() {
    const cell = this.#target();
    if (cell === undefined) return this.#refuse();
    this.close();
    this.#onPlay(cell);
  }

  #refuse() {
    const [view, cursor] = [this.#view, this.#cursor];
    const reason = view && cursor && this.#isOpen && reasonAgainst(view, cursor[1] * view.width + cursor[0]);
    if (reason) tell(reason);
  }

  /** Takes no move until the next position is shown. */
  close() {
    this.#setOpen(false);
  }

  /** @param {boolean} isOpen */
  #setOpen(isOpen) {
    this.#isOpen = isOpen;
    this.#root.setAttribute("aria-disabled", String(!isOpen));
  }

  /** @param {?number[]} cursor */
  #point(cursor) {
    this.#cursor = cursor;
    const [view, target] = [this.#view, this.#target()];
    this.#aim.replaceChildren();
    this.#root.classList.toggle("open", target !== undefined);
    if (!view || !cursor) return;
    this.#aim.setAttribute("aria-label", view.columns[cursor[0]] + (view.look === "drop" ? "" : cursor[1] + 1));
    if (target !== undefined) this.#aim.append(at(view, target, stone(view, view.mover, "ghost")));
    if (this.#root.matches(":focus-visible")) {
      const row = view.look === "drop" ? view.height - 1 : cursor[1];
      this.#aim.append(at(view, target ?? row * view.width + cursor[0], svg("rect", { x: -9.5, y: -9.5, width: 19, height: 19, rx: 3, class: "cursor" })));
    }
  }

  /** @param {View} view @param {boolean} isOpen whether a person may move */
  show(view, isOpen) {
    const before = this.#view;
    this.#view = view;
    this.#setOpen(isOpen);
    if (before?.game !== view.game) this.#cursor = null;
    // Drawing the same stones again would cut their animation short.
    if (!before || drawn(before) !== drawn(view)) {
      this.#draw(view, before?.stones.length === view.stones.length - 1);
    }
    this.#point(this.#cursor);
  }

  /** @param {View} view @param {boolean} isAnimated */
  #draw(view, isAnimated) {
    const size = Math.max(2.4, view.width / 2);
    const margin = 1.5 * size;
    const stones = view.stones.map(({ cell, side }) => {
      const isLast = cell === view.moves.at(-1)?.cell;
      const made = stone(view, side, isLast && isAnimated ? "stone fresh" : "stone");
      made.style.setProperty("--fall", `${-centre(view, cell)[1] - 10}px`);
      if (isLast) made.append(svg("circle", { r: view.look === "stones" ? 3 : 1.6, class: "last" }));
      return at(view, cell, made);
    });
    const ends = [view.line[0], view.line[view.line.length - 1]];
    const line = view.line.length > 0 ? [svg("path", { class: "won", d: `M${ends.map((cell) => centre(view, cell)).join("L")}` })] : [];
    const forbidden = view.forbidden.map((cell) => at(view, cell, cross(4, "forbidden")));
    const offers = view.offers.map((cell, place) =>
      at(view, cell, svg("circle", { r: 8, class: "offer" }), svg("text", { y: 3, class: "figure", "font-size": 9 }, String.fromCharCode(65 + place))),
    );
    this.#root.setAttribute("class", `board ${view.look}`);
    this.#root.setAttribute("viewBox", `${-margin} ${-margin} ${20 * view.width + 2 * margin} ${20 * view.height + 2 * margin}`);
    this.#heat.replaceChildren();
    this.#root.replaceChildren(...background(view, size), this.#heat, ...forbidden, ...offers, ...stones, ...line, this.#numbers, this.#aim);
  }

  /** Writes 1, 2, 3 on the stones of these cells. @param {number[]} cells */
  number(cells) {
    const view = this.#view;
    if (!view) return;
    const size = view.look === "stones" ? 9 : 6;
    const labels = cells.map((cell, place) => {
      const side = view.stones.find((known) => known.cell === cell)?.side;
      return at(view, cell, svg("text", { y: size / 3, class: `number on${side}`, "font-size": size }, String(place + 1)));
    });
    this.#numbers.replaceChildren(...labels);
    this.#root.classList.toggle("numbered", cells.length > 0);
  }

  /** @param {Heat[]} heat with shares from 0 to 1 */
  shade(heat) {
    const view = this.#view;
    if (!view) return;
    const size = view.look === "stones" ? 7.5 : 5.5;
    /** @param {Heat} spot */
    const shapes = (spot) => [
      svg("circle", { r: 8.4, class: "heat", opacity: 0.15 + 0.8 * Math.sqrt(spot.share) }),
      svg("text", { y: size / 3, class: "figure", "font-size": size }, spot.label),
    ];
    this.#heat.replaceChildren(...heat.map((spot) => at(view, spot.cell, ...shapes(spot))));
  }
}
