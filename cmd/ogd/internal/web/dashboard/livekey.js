// The chosen key, traced from the moment that it was chosen.

import { byId, el, figures, render, verbatim } from "../../chart/assets/dom.js";
import { count, number, percent } from "../../chart/assets/format.js";
import { KeyCharts } from "../../chart/assets/key.js";
import { maxLines } from "../../chart/assets/plot.js";
import { maxReadings } from "./activity.js";
import { explain, fetchKey } from "./api.js";
import { joinFigures } from "./join.js";

/** @import { Status } from "./api.js" */

const charts = new KeyCharts(byId("key-charts"), { time: true, lossTitle: "Loss" });

export class LiveKey {
  /** @type {{time: number, status: Status, drawn: Map<string, number>}[]} */
  #readings = [];
  #dimension = 0;
  #problem = "";
  #loading = false;
  #stream;

  /**
   * @param {string} stream
   * @param {string | null} key
   */
  constructor(stream, key) {
    this.#stream = stream;
    this.key = key;
  }

  async refresh() {
    if (this.key == null || this.#loading) return;
    this.#loading = true;
    try {
      // Only the drawn coordinates are kept: a point may have a great many.
      const { point = [], ...status } = await fetchKey(this.#stream, this.key);
      const coordinates = Array.isArray(point) ? point.map((value, i) => /** @type {const} */ ([`x[${i}]`, value])) : Object.entries(point);
      this.#dimension = coordinates.length;
      this.#readings = [...this.#readings.slice(1 - maxReadings), { time: Date.now() / 1000, status, drawn: largest(coordinates) }];
      this.#problem = "";
    } catch (error) {
      this.#problem = explain(error);
    }
    this.#loading = false;
  }

  show() {
    const latest = this.#readings.at(-1);
    render(
      byId("key-summary"),
      this.key == null ? el("p", { class: "empty" }, "A key appears here once it has had an event.") : el("h2", {}, verbatim(this.key)),
      this.#problem && el("p", { class: "notice warn" }, verbatim(this.#problem)),
      latest && summary(latest.status),
    );
    byId("key-charts").hidden = !latest;
    if (!latest) return;
    /** @param {(status: Status) => number | null | undefined} pick */
    const trace = (pick) => this.#readings.map(({ status }) => pick(status) ?? null);
    charts.draw({
      xs: this.#readings.map(({ time }) => time),
      regret: trace((status) => status.regret),
      bound: trace((status) => status.bound),
      loss: [
        { name: "Recent", values: trace((status) => status.loss_recent) },
        { name: "Mean", values: trace((status) => status.loss_mean), reference: true },
      ],
      point: [...latest.drawn.keys()].map((name) => ({ name, values: this.#readings.map(({ drawn }) => drawn.get(name) ?? null) })),
      dimension: this.#dimension,
    });
  }
}

/**
 * Returns the coordinates of greatest magnitude, in the point's own order.
 * @param {(readonly [name: string, value: number])[]} coordinates
 */
function largest(coordinates) {
  const top = new Set(coordinates.toSorted(([, a], [, b]) => Math.abs(b) - Math.abs(a)).slice(0, maxLines));
  return new Map(coordinates.filter((coordinate) => top.has(coordinate)));
}

/** @param {Status} status */
function summary(status) {
  return figures({
    Rule: status.rule,
    Round: count(status.round),
    Regret: status.regret != null && number(status.regret),
    Bound: status.bound != null && number(status.bound),
    "Mean loss": status.loss_mean != null && number(status.loss_mean),
    Intercept: status.intercept != null && number(status.intercept),
    Coverage: status.coverage != null && percent(status.coverage),
    "Delay in rounds": Boolean(status.delay_mean) && number(status.delay_mean),
    "Clipped gradients": Boolean(status.clipped) && count(status.clipped),
    "Ignored features": Boolean(status.ignored_features) && count(status.ignored_features),
    ...joinFigures(status),
  });
}
