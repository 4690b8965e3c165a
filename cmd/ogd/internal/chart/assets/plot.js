// A line chart on uPlot that follows its container's width and the theme.

import { el, verbatim } from "./dom.js";
import { count, number, ticks, timeOfDay } from "./format.js";

/**
 * @typedef {object} Line
 * @property {string} name
 * @property {(number | null)[]} values One for each x; null leaves a gap.
 * @property {boolean} [reference] Dashed, as something to compare with.
 */

/**
 * @typedef {object} PlotOptions
 * @property {string} title
 * @property {string} empty What to say when no line has a value.
 * @property {boolean} [time] x is in Unix seconds, not a count of events.
 * @property {boolean} [zero] The y axis always takes in zero.
 */

/** How many lines the theme has colours for. */
export const maxLines = 8;

const heightPixels = 190;
const leastSpanSeconds = 20;
const darkScheme = matchMedia("(prefers-color-scheme: dark)");

/** @param {string} name */
function themed(name) {
  return () => getComputedStyle(document.documentElement).getPropertyValue(name);
}

export class Plot {
  /** @type {uPlot | undefined} */
  #chart;
  /** The lines that #chart was built for. */
  #shape = "";
  #area = el("div", { class: "plot" });
  #options;

  /**
   * @param {HTMLElement} parent
   * @param {PlotOptions} options
   */
  constructor(parent, options) {
    this.#options = options;
    parent.append(el("figure", {}, el("figcaption", {}, options.title), this.#area));
    new ResizeObserver(() => this.#chart?.setSize(this.#size())).observe(this.#area);
    darkScheme.addEventListener("change", () => this.#chart?.redraw(false));
  }

  /**
   * Replaces what the chart shows. Lines with no value are left out.
   * @param {number[]} xs
   * @param {Line[]} allLines
   */
  draw(xs, allLines) {
    const lines = allLines.filter((line) => line.values.some((value) => value != null));
    /** @type {uPlot.AlignedData} */
    const data = [xs, ...lines.map((line) => line.values)];
    const shape = JSON.stringify(lines.map((line) => line.name));
    if (shape === this.#shape) {
      this.#chart?.setData(data);
      return;
    }
    this.#shape = shape;
    this.#chart?.destroy();
    this.#area.replaceChildren(lines.length > 0 ? "" : el("p", { class: "empty" }, this.#options.empty));
    this.#chart = lines.length > 0 ? new uPlot(this.#layout(lines), data, this.#area) : undefined;
  }

  #size() {
    return { width: this.#area.clientWidth, height: heightPixels };
  }

  /**
   * @param {Line[]} lines
   * @returns {uPlot.Options}
   */
  #layout(lines) {
    const { time = false, zero = false } = this.#options;
    /** @type {(x: import("./format.js").Figure) => string} */
    const writeX = time ? (x) => timeOfDay.format(1000 * (x ?? 0)) : count;
    return {
      ...this.#size(),
      padding: [8, time ? 26 : 16, 0, 0],
      cursor: { y: false, drag: { x: !time } },
      legend: { markers: { width: 0, fill: (_, i) => `var(${colour(lines, i - 1)})` } },
      scales: { x: { time, range: time ? recentSpan : wholeSpan }, y: zero ? { range: fromZero } : {} },
      axes: [
        axis({ size: 28, space: 90, grid: { show: false }, values: (_, xs) => (time ? xs.map(writeX) : ticks(xs)), incrs: time ? undefined : wholeSteps }),
        axis({ size: (_, labels) => 14 + 7 * Math.max(3, ...(labels ?? []).map((label) => label.length)), values: (_, ys) => ticks(ys) }),
      ],
      series: [
        { label: time ? "Time" : "Event", value: legendValue(writeX) },
        ...lines.map((line, i) => ({
          label: verbatim(line.name),
          value: legendValue(number),
          stroke: themed(colour(lines, i)),
          pxAlign: 0,
          width: line.reference ? 1.5 : 2,
          dash: line.reference ? [5 * devicePixelRatio, 4 * devicePixelRatio] : [],
          points: { show: false, filter: lonePoints },
        })),
      ],
    };
  }
}

/**
 * Names the theme's colour for a line. The first reference is grey.
 * @param {Line[]} lines
 * @param {number} i
 */
function colour(lines, i) {
  return i === lines.findIndex((line) => line.reference) ? "--muted" : `--line-${i % maxLines}`;
}

/**
 * @param {uPlot.Axis} own
 * @returns {uPlot.Axis}
 */
function axis(own) {
  const font = `11px ${themed("--font")()}`;
  return { font, stroke: themed("--muted"), ticks: { show: false }, grid: { stroke: themed("--rule"), width: 1 }, ...own };
}

/**
 * Makes the legend give the value under the cursor, or else the latest.
 * @param {(value: import("./format.js").Figure) => string} write
 * @returns {uPlot.Series.Value}
 */
function legendValue(write) {
  return (chart, value, series, index) => write(index == null ? chart.data[series][chart.data[0].length - 1] : value);
}

const wholeSteps = Array.from({ length: 16 }, (_, power) => [1, 2, 5].map((digit) => digit * 10 ** power)).flat();

/**
 * Picks the values that no line reaches, to be drawn as dots.
 * @type {uPlot.Series.Points.Filter}
 */
const lonePoints = (chart, series) =>
  Array.from(chart.data[series]).flatMap((value, i, all) => (value != null && all[i - 1] == null && all[i + 1] == null ? [i] : []));

/** @type {uPlot.Range.Function} */
const wholeSpan = ({ data: [xs] }, min, max) => (xs.length > 1 ? [min, max] : [xs[0] - 1, xs[0] + 1]);

/** @type {uPlot.Range.Function} */
const recentSpan = ({ data: [xs] }) => [Math.min(xs[0], xs[xs.length - 1] - leastSpanSeconds), xs[xs.length - 1]];

/** @type {uPlot.Range.Function} */
const fromZero = (_, min, max) => (min || max ? uPlot.rangeNum(Math.min(min, 0), Math.max(max, 0), 0.1, true) : [0, 1]);
