// Turns a stream's running totals into rates, and rates into a verdict.

/** @import { Stream } from "./api.js" */

/** @typedef {{tone: "good" | "quiet" | "warn" | "bad", label: string}} Health */

/**
 * @typedef {object} Reading
 * @property {number} time Unix seconds.
 * @property {Stream} stream
 * @property {number | null} accepted Events a second.
 * @property {number | null} rejected Events a second.
 * @property {number | null} loss The mean over the window.
 */

/** How many readings a live chart keeps: about ten minutes' worth. */
export const maxReadings = 600;

/** Totals move once a checkpoint, so a shorter window would make rates jump. */
const windowSeconds = 10;

/** The share of events that may be rejected before a stream is flagged. */
const toleratedRejections = 0.05;

/** @param {Stream} stream */
export function rejectedTotal(stream) {
  return Object.values(stream.rejected).reduce((sum, n) => sum + n, 0);
}

/** What one stream has done since the page was opened. */
export class Activity {
  /** @type {Reading[]} */
  readings = [];
  /** The reading that the latest was compared with. */
  #base = 0;

  get latest() {
    return this.readings[this.readings.length - 1];
  }

  /**
   * @param {Stream} stream
   * @param {number} time
   */
  add(stream, time) {
    this.readings = this.readings.slice(1 - maxReadings);
    this.#base = Math.max(0, this.readings.findLastIndex((reading) => reading.time <= time - windowSeconds));
    const before = this.readings.at(this.#base);
    /** @type {Reading} */
    const reading = { time, stream, accepted: null, rejected: null, loss: null };
    // Totals fall when Redis is rolled back, and then give no rate.
    if (before && time > before.time && stream.events >= before.stream.events) {
      const seconds = time - before.time;
      const losses = stream.losses - before.stream.losses;
      reading.accepted = (stream.events - before.stream.events) / seconds;
      reading.rejected = Math.max(0, rejectedTotal(stream) - rejectedTotal(before.stream)) / seconds;
      reading.loss = losses > 0 ? (stream.loss_total - before.stream.loss_total) / losses : null;
    }
    this.readings.push(reading);
  }

  /** @returns {Health} */
  health() {
    const { stream, accepted, rejected } = this.latest;
    const before = this.readings[this.#base];
    const stopped = stream.partitions.filter((partition) => partition.stopped).length;
    if (stopped > 0) return { tone: "bad", label: `${stopped} of ${stream.partitions.length} partitions stopped` };
    if (stream.sources?.some((source) => source.waiting)) return { tone: "bad", label: "Waiting for a source" };
    if (this.#stalled()) return { tone: "bad", label: "Stalled" };
    if (accepted == null || rejected == null) return { tone: "quiet", label: "Measuring" };
    // Lag counts from the checkpoint, so a second or two of events is normal.
    const rate = accepted + rejected;
    if (before.stream.lag > 0 && stream.lag > Math.max(windowSeconds * rate, 10)) {
      return { tone: "warn", label: stream.lag < before.stream.lag ? "Catching up" : "Falling behind" };
    }
    if (rejected > toleratedRejections * rate) return { tone: "warn", label: "Rejecting events" };
    return rate > 0 ? { tone: "good", label: "Keeping up" } : { tone: "quiet", label: "Idle" };
  }

  /** Reports whether some partition has had work for a whole window, and done none. */
  #stalled() {
    const before = this.readings[this.#base];
    if (this.latest.time - before.time < windowSeconds) return false;
    return before.stream.partitions.some((old, i) => old.lag > 0 && this.latest.stream.partitions[i]?.offset === old.offset);
  }
}
