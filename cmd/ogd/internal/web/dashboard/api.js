// The read API, as openapi.yaml describes it.

/**
 * @typedef {object} Stream
 * @property {string} name
 * @property {string} input
 * @property {string} output
 * @property {string} dead_letter
 * @property {number} keys
 * @property {number} events
 * @property {number} repeats
 * @property {number} lag
 * @property {number} loss_total
 * @property {number} losses
 * @property {Record<string, number>} rejected
 * @property {Rejection[]} recent
 * @property {Regret[]} most_regret
 * @property {Partition[]} partitions
 * @property {Source[]} [sources]
 * @property {number} [pending]
 * @property {number} [joined]
 * @property {number} [defaulted]
 * @property {number} [unmatched]
 * @property {number} [dropped]
 */

/** @typedef {{partition: number, offset: number, key: string, reason: string, cause: string, at: string}} Rejection */
/** @typedef {{key: string, regret: number | null, bound: number | null}} Regret */
/** @typedef {{topic: string, lag: number, forwarded: number, filtered: number, unmapped: number, lost: number, waiting?: string}} Source */
/** @typedef {{index: number, offset: number, lag: number, saved_at?: string, stopped?: string}} Partition */

/**
 * @typedef {object} Status
 * @property {string} key
 * @property {number} round
 * @property {number} steps
 * @property {number[] | Record<string, number>} [point]
 * @property {number | null} loss_mean
 * @property {number | null} regret
 * @property {number | null} bound
 * @property {string} [rule]
 * @property {number} [intercept]
 * @property {number} [loss_recent]
 * @property {number} [delay_mean]
 * @property {number} [coverage]
 * @property {number} [clipped]
 * @property {number} [pending]
 * @property {number} [joined]
 * @property {number} [defaulted]
 * @property {number} [unmatched]
 * @property {number} [dropped]
 * @property {number} [ignored_features]
 */

const timeoutMs = 10_000;

/** @returns {Promise<{streams: Stream[]}>} */
export function fetchStreams() {
  return get("v1/streams", {});
}

/**
 * @param {string} stream
 * @param {{search: string, cursor: string, limit: string}} page
 * @returns {Promise<{keys: Status[], next: string | null}>}
 */
export function fetchKeys(stream, page) {
  return get(`v1/streams/${encodeURIComponent(stream)}/keys`, page);
}

/**
 * Asks by query, not by path, where a browser would resolve a key such as "..".
 * @param {string} stream
 * @param {string} key
 * @returns {Promise<Status>}
 */
export function fetchKey(stream, key) {
  return get(`v1/streams/${encodeURIComponent(stream)}/key`, { key });
}

/**
 * Says why a request failed.
 * @param {unknown} error
 */
export function explain(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * @param {string} path
 * @param {Record<string, string>} parameters
 */
async function get(path, parameters) {
  // The base leaves out any password in the page's URL, which fetch refuses.
  const url = new URL(`${path}?${new URLSearchParams(parameters)}`, location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(timeoutMs) }).catch(() => {
    throw new Error("the service does not answer");
  });
  if (response.ok) return response.json();
  const problem = await response.json().catch(() => ({ error: `HTTP status ${response.status}` }));
  throw new Error(problem.error);
}
