// The chosen stream and key live in the URL, so a view can be shared.

import { el, verbatim } from "../../chart/assets/dom.js";

/** Returns what the URL chooses. */
export function chosen() {
  const parameters = new URLSearchParams(location.hash.slice(1));
  return { stream: parameters.get("stream"), key: parameters.get("key") };
}

/**
 * Returns the URL of a view.
 * @param {{stream: string, key?: string}} view
 */
export function href(view) {
  return `#${new URLSearchParams(view)}`;
}

/**
 * Makes a link that chooses a key.
 * @param {string} stream
 * @param {string} key
 */
export function keyLink(stream, key) {
  return el("a", { href: href({ stream, key }), "aria-current": String(key === chosen().key) }, verbatim(key));
}
