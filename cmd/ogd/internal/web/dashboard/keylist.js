// The chosen stream's keys: those with most regret, and all of them by page.

import { byId, el, render, table, verbatim } from "../../chart/assets/dom.js";
import { count, number } from "../../chart/assets/format.js";
import { boundShare, shareBar } from "../../chart/assets/key.js";
import { explain, fetchKey, fetchKeys } from "./api.js";
import { keyLink } from "./route.js";

/** @import { Status, Stream } from "./api.js" */

const pageSize = 20;
const mostRegretRows = 6;
const staleMs = 2500;

export class KeyList {
  /** @type {Status[]} */
  keys = [];
  #stream;
  #search;
  /** The cursor of each page up to the one shown. */
  #cursors = [""];
  /** @type {string | null} */
  #next = null;
  #note = "Loading…";
  /** When the page was loaded; Infinity while it is loading. */
  #loadedAt = 0;
  #closed = false;

  /**
   * @param {string} stream
   * @param {string} search
   */
  constructor(stream, search) {
    this.#stream = stream;
    this.#search = search;
  }

  /** Ends a search that is still under way. */
  close() {
    this.#closed = true;
  }

  /**
   * Moves one page on or back.
   * @param {1 | -1} direction
   */
  async turn(direction) {
    if (this.#loadedAt === Infinity) return;
    if (direction > 0 && this.#next) this.#cursors.push(this.#next);
    if (direction < 0 && this.#cursors.length > 1) this.#cursors.pop();
    await this.#load();
  }

  /** Loads the page if it is stale. A search may read every key, so it runs only once. */
  async refresh() {
    const repeat = !this.#search && Date.now() - this.#loadedAt > (this.keys.length > 0 ? staleMs : 0);
    if (this.#loadedAt === 0 || repeat) await this.#load();
  }

  async #load() {
    this.#loadedAt = Infinity;
    const keys = await this.#exactMatch();
    /** @type {string | null} */
    let cursor = this.#cursors[this.#cursors.length - 1];
    try {
      // The service bounds the work of one request, so a page may come short.
      while (cursor != null && keys.length < pageSize && !this.#closed) {
        const page = await fetchKeys(this.#stream, { search: this.#search, cursor, limit: String(pageSize - keys.length) });
        keys.push(...page.keys.filter(({ key }) => !keys.some((listed) => listed.key === key)));
        cursor = page.next;
        if (this.#search) [this.keys, this.#note] = [keys, "Searching…"];
      }
      this.#note = keys.length > 0 ? "" : this.#search ? "No key matches." : "No keys yet.";
    } catch (error) {
      this.#note = `Cannot list keys: ${explain(error)}`;
    }
    this.keys = keys.sort((a, b) => a.key.localeCompare(b.key, "en", { numeric: true }));
    this.#next = cursor;
    this.#loadedAt = Date.now();
  }

  /** Finds the key that the search spells out, which a scan might reach last of millions. */
  async #exactMatch() {
    if (!this.#search || this.#cursors.length > 1) return [];
    return fetchKey(this.#stream, this.#search).then((status) => [status], () => []);
  }

  /** @param {Stream} stream */
  show(stream) {
    const worst = this.#search ? [] : stream.most_regret.slice(0, mostRegretRows);
    const worstRows = worst.map((key) => [keyLink(stream.name, key.key), number(key.regret), shareBar(boundShare(key))]);
    render(byId("most-regret"), ...(worst.length > 0 ? [el("h3", {}, "Most regret"), table("keys", ["Key", "Regret", "Bound used"], worstRows)] : []));

    const rows = this.keys.map((key) => [keyLink(stream.name, key.key), count(key.steps), number(key.loss_mean)]);
    render(
      byId("key-list"),
      el("h3", {}, this.#search ? "Matches" : "All keys"),
      rows.length > 0 && table("keys", ["Key", "Steps", "Mean loss"], rows),
      this.#note && el("p", { class: "muted" }, verbatim(this.#note)),
    );
    byId("previous").hidden = this.#cursors.length === 1;
    byId("next").hidden = !this.#next;
  }
}
