// The top of the page: one verdict, and one card for each stream.

import { byId, el, figures, render, verbatim } from "../../chart/assets/dom.js";
import { count, counted, number } from "../../chart/assets/format.js";
import { boundShare, shareText } from "../../chart/assets/key.js";
import { rejectedTotal } from "./activity.js";
import { chosen, href } from "./route.js";

/** @import { Activity, Health } from "./activity.js" */

/** @param {Activity[]} activities */
export function showOverview(activities) {
  const healths = activities.map((activity) => activity.health());
  const troubled = healths.filter(({ tone }) => tone === "warn" || tone === "bad");
  const tone = troubled.some((health) => health.tone === "bad") ? "bad" : "warn";
  const label = `${counted(troubled.length, "stream")} ${troubled.length === 1 ? "needs" : "need"} attention`;
  render(byId("overall"), state(troubled.length > 0 ? { tone, label } : { tone: "quiet", label: `Watching ${counted(healths.length, "stream")}` }));
  render(byId("streams"), ...activities.map((activity, i) => card(activity, healths[i])));
  document.title = troubled.length > 0 ? `${label} · ogd` : "ogd";
}

/** @param {Health} health */
export function state({ tone, label }) {
  return el("span", { class: `state ${tone}` }, label);
}

/**
 * @param {Activity} activity
 * @param {Health} health
 */
function card(activity, health) {
  const { stream, accepted, loss } = activity.latest;
  const shares = stream.most_regret.map(boundShare).filter((share) => share != null);
  const learning = shares.length > 0 ? { "Bound used": shareText(Math.max(...shares)) } : { "Recent loss": number(loss) };
  return el(
    "a",
    { class: "panel", href: href({ stream: stream.name }), "aria-current": String(stream.name === chosen().stream) },
    el("header", {}, el("h2", {}, verbatim(stream.name)), state(health)),
    figures({
      "Events/s": accepted != null && accepted < 10 ? accepted.toFixed(1) : count(accepted),
      Lag: count(stream.lag),
      Rejected: count(rejectedTotal(stream)),
      Keys: count(stream.keys),
      ...learning,
    }),
  );
}
