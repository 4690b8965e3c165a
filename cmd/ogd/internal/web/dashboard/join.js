// What has become of the requests of a join, for a stream or for one key.

import { count } from "../../chart/assets/format.js";

/** @import { Status, Stream } from "./api.js" */

/**
 * Gives figures by their names, all of them false if there is no join.
 * @param {Stream | Status} counts
 */
export function joinFigures({ pending, joined, defaulted, unmatched, dropped }) {
  return {
    "Requests pending": pending != null && count(pending),
    Joined: joined != null && count(joined),
    Defaulted: defaulted != null && count(defaulted),
    Unmatched: unmatched != null && count(unmatched),
    "Requests dropped": dropped != null && count(dropped),
  };
}
