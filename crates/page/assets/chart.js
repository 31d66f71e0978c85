// Small line charts.

import { html, svg } from "./dom.js";

/**
 * @typedef {(?number)[]} Values
 * @typedef {object} Chart
 * @property {string} title
 * @property {Values} xs
 * @property {Values[]} lines the second is dashed
 * @property {Values[]} [band] its lower and upper edge
 * @property {number[]} [range] of the vertical axis
 * @property {number} [mark] an x to point out
 * @property {{name: string, x: number, y: number}[]} [dots] points that can be picked
 * @property {number} [height]
 * @property {(x: number) => void} [onPick]
 */

const [WIDTH, LEFT, RIGHT, TOP, BOTTOM] = [400, 38, 12, 8, 20];

/** Round numbers from `low` to `high`. @param {number} low @param {number} high @param {number} least step */
function ticks(low, high, least) {
  const rough = Math.max((high - low) / 5, least);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(low / step);
  return Array.from({ length: Math.floor(high / step) - first + 1 }, (_, at) => Number(((first + at) * step).toPrecision(6)));
}

/** @param {Chart} chart */
export function draw({ title, xs, lines, band = [], range, mark, dots = [], height = 190, onPick }) {
  const known = [...lines, ...band].flat().filter((y) => y !== null);
  const [low, high] = range ?? [Math.min(0, ...known), Math.max(1e-6, ...known)];
  const last = Math.max(1, xs[xs.length - 1] ?? 1);
  /** @param {number} value */
  const x = (value) => LEFT + ((WIDTH - LEFT - RIGHT) * value) / last;
  /** @param {number} value */
  const y = (value) => TOP + ((height - TOP - BOTTOM) * (high - value)) / (high - low);
  /** @param {Values} values */
  const points = (values = []) => values.flatMap((value, at) => (value === null ? [] : [`${x(xs[at] ?? 0)},${y(value)}`]));
  const plot = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${height}`, class: onPick ? "chart pickable" : "chart", role: "img", "aria-label": title },
    ...ticks(low, high, height < 150 ? (high - low) / 2 : 0).flatMap((tick) => [
      svg("path", { class: "rule", d: `M${LEFT} ${y(tick)}H${WIDTH - RIGHT}` }),
      svg("text", { x: LEFT - 5, y: y(tick) + 4, "text-anchor": "end" }, String(tick)),
    ]),
    ...ticks(0, last, 1).map((tick) => svg("text", { x: x(tick), y: height - 4, "text-anchor": "middle" }, String(tick))),
    svg("polygon", { class: "band", points: [...points(band[0]), ...points(band[1]).reverse()].join(" ") }),
    ...lines.map((values, at) => svg("polyline", { class: at > 0 ? "curve other" : "curve", points: points(values).join(" ") })),
    ...dots.map((dot) => svg("circle", { class: "dot", cx: x(dot.x), cy: y(dot.y), r: dots.length > 40 ? 1.5 : 3 }, svg("title", {}, dot.name))),
  );
  if (mark !== undefined) plot.append(svg("path", { class: "here", d: `M${x(mark)} ${TOP}V${height - BOTTOM}` }));
  plot.addEventListener("click", (event) => {
    const box = plot.getBoundingClientRect();
    onPick?.(((((event.clientX - box.left) * WIDTH) / box.width - LEFT) * last) / (WIDTH - LEFT - RIGHT));
  });
  return html("figure", {}, html("figcaption", {}, title), plot);
}
