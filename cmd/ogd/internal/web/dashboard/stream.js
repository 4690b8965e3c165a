// The chosen stream: its stopped partitions, activity, sources and rejections.

import { byId, el, figures, render, table, verbatim } from "../../chart/assets/dom.js";
import { clock, count, counted } from "../../chart/assets/format.js";
import { Plot } from "../../chart/assets/plot.js";
import { joinFigures } from "./join.js";
import { state } from "./overview.js";

/** @import { Activity } from "./activity.js" */
/** @import { Partition, Source, Stream } from "./api.js" */

const parent = byId("activity");
const throughput = new Plot(parent, { title: "Events a second", empty: "Measuring…", time: true, zero: true });
const lag = new Plot(parent, { title: "Events behind the input", empty: "Measuring…", time: true, zero: true });
const loss = new Plot(parent, { title: "Mean loss over all keys", empty: "No loss or label since this page was opened.", time: true });

/** @param {Activity} activity */
export function showStream({ latest: { stream }, readings }) {
  const facts = `${stream.input} → ${stream.output} · ${counted(stream.events, "event")} · ${counted(stream.repeats, "repeat")} dropped`;
  render(byId("stream-heading"), el("h2", {}, verbatim(stream.name)), el("p", { class: "muted" }, facts), ...(stream.pending == null ? [] : [figures(joinFigures(stream))]));
  render(byId("stopped"), ...stoppedNotices(stream.partitions));
  render(byId("partitions"), table("partitions", ["Partition", "Offset", "Lag", "Last checkpoint"], stream.partitions.map(partitionRow)));
  showSources(stream.sources ?? []);
  render(byId("rejections"), el("h3", {}, "Rejected events"), ...rejections(stream));

  const times = readings.map((reading) => reading.time);
  throughput.draw(times, [
    { name: "Accepted", values: readings.map((reading) => reading.accepted) },
    { name: "Rejected", values: readings.map((reading) => reading.rejected) },
  ]);
  lag.draw(times, [{ name: "Lag", values: readings.map((reading) => reading.stream.lag) }]);
  loss.draw(times, [{ name: "Loss", values: readings.map((reading) => reading.loss) }]);
}

/**
 * Makes one notice for each cause, since one fault often stops every partition.
 * @param {Partition[]} partitions
 */
function stoppedNotices(partitions) {
  const causes = new Set(partitions.flatMap((partition) => partition.stopped || []));
  return [...causes].map((cause) => {
    const indexes = partitions.filter((partition) => partition.stopped === cause).map((partition) => partition.index);
    const title = `${indexes.length === 1 ? "Partition" : "Partitions"} ${indexes.join(", ")} stopped: `;
    return el("p", { class: "notice bad" }, el("strong", {}, title), verbatim(cause));
  });
}

/** @param {Partition} partition */
function partitionRow({ index, offset, lag, saved_at, stopped }) {
  const saved = saved_at ? clock(new Date(saved_at)) : "none yet";
  return [String(index), String(offset), count(lag), stopped ? state({ tone: "bad", label: "Stopped" }) : saved];
}

/** @param {Source[]} sources */
function showSources(sources) {
  const panel = byId("sources");
  panel.hidden = sources.length === 0;
  const notices = sources.flatMap(({ topic, waiting }) =>
    waiting ? el("p", { class: "notice bad" }, el("strong", {}, `${topic} is waiting: `), verbatim(waiting)) : [],
  );
  const rows = sources.map((s) => [verbatim(s.topic), ...[s.lag, s.forwarded, s.filtered, s.unmapped, s.lost].map((n) => count(n))]);
  const counts = table("sources", ["Topic", "Lag", "Forwarded", "Filtered", "Unmapped", "Lost"], rows);
  render(panel, el("h3", {}, "Sources"), ...notices, el("div", { class: "scroll" }, counts));
}

/** @param {Stream} stream */
function rejections(stream) {
  const reasons = Object.entries(stream.rejected).sort(([, a], [, b]) => b - a);
  if (reasons.length === 0) return [el("p", { class: "muted" }, "None so far.")];
  const rows = stream.recent.map(({ at, partition, offset, key, reason, cause }) => [
    clock(new Date(at)),
    `${partition}:${offset}`,
    reason,
    verbatim(key),
    verbatim(cause),
  ]);
  return [
    figures(Object.fromEntries(reasons.map(([reason, n]) => [reason, count(n)]))),
    el("div", { class: "scroll" }, table("rejections", ["Time", "Partition:offset", "Reason", "Key", "Cause"], rows)),
    el("p", { class: "muted" }, `These are the latest. Each is kept in the topic ${stream.dead_letter}.`),
  ];
}
