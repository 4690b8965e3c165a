// Draws one key: its point, its regret against the bound, and its loss.

import { el, render, table, verbatim } from "./dom.js";
import { count, number, percent } from "./format.js";
import { Plot } from "./plot.js";

/** @import { Figure } from "./format.js" */
/** @import { Line } from "./plot.js" */

/**
 * A key's course over time. Every line has one value for each x.
 * @typedef {object} Course
 * @property {number[]} xs
 * @property {Line[]} loss
 * @property {(number | null)[]} regret
 * @property {(number | null)[]} bound
 * @property {Line[]} point The largest coordinates, no more than there are colours.
 * @property {number} dimension How many coordinates there are in all.
 */

export class KeyCharts {
  #point;
  #coordinates = el("figure", {});
  #regret;
  #loss;

  /**
   * @param {HTMLElement} parent
   * @param {{time: boolean, lossTitle: string}} options
   */
  constructor(parent, { time, lossTitle }) {
    this.#regret = new Plot(parent, {
      title: "Regret against its bound",
      empty: "No regret figure for this key. One needs a bounded set, a rule with a proven bound, and the played point with any late feedback.",
      time,
      zero: true,
    });
    this.#loss = new Plot(parent, { title: lossTitle, empty: "No event of this key has carried a loss or a label.", time });
    this.#point = new Plot(parent, { title: "Point over time", empty: "This key has no coordinates yet.", time });
    parent.append(this.#coordinates);
  }

  /** @param {Course} course */
  draw({ xs, loss, regret, bound, point, dimension }) {
    this.#regret.draw(xs, [
      { name: "Regret", values: regret },
      { name: "Bound", values: bound, reference: true },
    ]);
    this.#loss.draw(xs, loss);
    this.#point.draw(xs, point);
    const caption = point.length < dimension ? `Latest point: the ${point.length} largest of ${count(dimension)} coordinates` : "Latest point";
    render(this.#coordinates, ...(point.length > 0 ? [el("figcaption", {}, caption), coordinateTable(point)] : []));
  }
}

/** @param {Line[]} point */
function coordinateTable(point) {
  const latest = point.map((line) => line.values.at(-1) ?? 0);
  const scale = Math.max(...latest.map(Math.abs)) || 1;
  const rows = point.map((line, i) => [
    verbatim(line.name),
    el("progress", { class: `line-${i}`, value: String(Math.abs(latest[i]) / scale), "aria-hidden": "true" }),
    el("span", { title: String(latest[i]) }, number(latest[i])),
  ]);
  return table("coordinates", ["Coordinate", "Size", "Value"], rows);
}

/**
 * Returns regret as a share of its bound, or null if either is missing.
 * @param {{regret: Figure, bound: Figure}} key
 */
export function boundShare({ regret, bound }) {
  if (regret == null || bound == null) return null;
  return bound > 0 ? regret / bound : 0;
}

/**
 * Shows how much of its bound a key's regret has used.
 * @param {number | null} share
 */
export function shareBar(share) {
  if (share == null) return "–";
  const bar = el("progress", { class: "line-0", value: String(Math.max(share, 0)), "aria-hidden": "true" });
  return el("span", { class: "share" }, bar, el("span", {}, shareText(share)));
}

/**
 * Writes a share of the bound. Negative regret uses none of it.
 * @param {number} share
 */
export function shareText(share) {
  return percent(Math.max(share, 0));
}
