// Polls the service and keeps the page's parts in step with the URL.

import { byId, el, render, verbatim } from "../../chart/assets/dom.js";
import { Activity } from "./activity.js";
import { explain, fetchStreams } from "./api.js";
import { KeyList } from "./keylist.js";
import { LiveKey } from "./livekey.js";
import { showOverview } from "./overview.js";
import { chosen, href } from "./route.js";
import { showStream } from "./stream.js";

/** Checkpoints are about this far apart, so asking sooner would bring no news. */
const pollMs = 1000;
const typingPauseMs = 200;

const search = /** @type {HTMLInputElement} */ (byId("search"));

/** @type {Map<string, Activity>} */
let activities = new Map();

/** @type {{stream: string, list: KeyList, key: LiveKey} | undefined} */
let view;

/** Makes the view match the URL, and fills in what the URL leaves open. */
function followRoute() {
  const route = chosen();
  const all = [...activities.values()];
  const activity = activities.get(route.stream ?? "") ?? all.find((each) => each.health().tone === "bad") ?? all[0];
  const { name: stream, most_regret } = activity.latest.stream;
  if (view?.stream !== stream) {
    view?.list.close();
    search.value = "";
    view = { stream, list: new KeyList(stream, ""), key: new LiveKey(stream, null) };
  }
  const key = (route.stream === stream ? route.key : null) ?? most_regret.at(0)?.key ?? view.list.keys.at(0)?.key;
  if (key != null && key !== view.key.key) view.key = new LiveKey(stream, key);
  if (route.stream !== stream || route.key !== (key ?? null)) history.replaceState(null, "", href(key == null ? { stream } : { stream, key }));
  return { activity, ...view };
}

function show() {
  const { activity, list, key } = followRoute();
  byId("stream").hidden = false;
  showOverview([...activities.values()]);
  showStream(activity);
  list.show(activity.latest.stream);
  key.show();
}

/** Shows what is known, and more as it arrives: a long search holds nothing up. */
function refresh() {
  if (activities.size === 0) return;
  const { list, key } = followRoute();
  show();
  list.refresh().then(show);
  key.refresh().then(show);
}

async function poll() {
  try {
    const { streams } = await fetchStreams();
    activities = new Map(streams.map(({ name }) => [name, activities.get(name) ?? new Activity()]));
    for (const stream of streams) activities.get(stream.name)?.add(stream, Date.now() / 1000);
  } catch (error) {
    document.title = "No data · ogd";
    render(byId("overall"));
    render(byId("outage"), el("p", { class: "notice bad" }, el("strong", {}, "No live data: "), verbatim(explain(error))));
    return;
  }
  render(byId("outage"));
  refresh();
}

let typingTimer = 0;
search.addEventListener("input", () => {
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => {
    if (!view) return;
    view.list.close();
    view.list = new KeyList(view.stream, search.value);
    refresh();
  }, typingPauseMs);
});
byId("previous").addEventListener("click", () => view?.list.turn(-1).then(show));
byId("next").addEventListener("click", () => view?.list.turn(1).then(show));
addEventListener("hashchange", () => {
  const choseKey = chosen().key != null;
  refresh();
  if (choseKey) byId("key-summary").scrollIntoView({ block: "nearest" });
});

for (;;) {
  const pause = new Promise((resolve) => setTimeout(resolve, pollMs));
  if (!document.hidden || activities.size === 0) await poll();
  await pause;
}
