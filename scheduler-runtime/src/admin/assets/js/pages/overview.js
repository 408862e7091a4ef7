// The first page: is all well, what ran, what is coming, and on which nodes.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, number } from "../format.js";
import { action } from "../parts/actions.js";
import { activityChart, legend, totals } from "../parts/charts.js";
import { FAILURES, runningTable } from "../parts/history.js";
import { timeline } from "../parts/timeline.js";
import { badge, card, heading, segments, table, when } from "../parts/widgets.js";
import { link } from "../route.js";

const WINDOWS = [
  ["15", "15 min"],
  ["60", "1 h"],
  ["360", "6 h"],
  ["1440", "24 h"],
];
const MOST_RUNNING = 8;

function tile(title, value, note, href, tone = "plain") {
  return h(`a.tile.${tone}`, { href }, h("span.muted", title), h("strong", value), h("small.muted", note));
}

function tiles({ health, census }, sums, span) {
  const runs = sums.good + sums.bad;
  const well = health.status === "ok";
  // Rounded down, so that a single failure never reads as 100%.
  const rate = runs ? `${Math.floor((sums.good / runs) * 1000) / 10}% succeeded` : "None yet";
  return h(
    "div.tiles",
    tile("Health", well ? "Healthy" : "Degraded", `Revision ${health.revision}`, link("config"), well ? "good" : "bad"),
    census && tile("Jobs", number(census.jobs), count(census.triggers, "trigger"), link("jobs")),
    census && tile("Running", number(census.running), `${number(census.backlog)} waiting to start`, link("runs")),
    tile(`Runs in ${span}`, number(runs), rate, link("runs")),
    tile(
      `Failed in ${span}`,
      number(sums.bad),
      `${count(sums.warn, "slot")} not run`,
      link("runs", { outcome: FAILURES }),
      sums.bad ? "bad" : "plain",
    ),
  );
}

function nodesTable(nodes) {
  const standBy = action("Stand by", {
    path: "standby",
    ask: ["Put this node on standby?", "It starts no more runs until it is started again. Other nodes go on."],
    done: "This node is standing by",
    style: "small",
  });
  const name = (node) => [
    h("span.key", node.instanceId),
    h("small.muted", node.thisNode ? "this node · " : "", `${node.application}, revision ${node.revision}`),
  ];
  const columns = [
    ["Node", name, "name"],
    ["State", (node) => badge(node.status), "fit"],
    ["Joined", (node) => when(node.started), "fit"],
    [
      "",
      (node) => (node.thisNode ? node.status === "firing" && standBy : h("span.muted", "seen ", when(node.lastSeen))),
      "buttons",
    ],
  ];
  return table(columns, nodes, (node) => `${node.instanceId} ${node.started}`, "No node has joined.");
}

export default async function overview({ minutes: asked }, state) {
  const [minutes, span] = WINDOWS.find(([value]) => value === asked) ?? WINDOWS[1];
  const [activity, lanes, nodes, running] = await Promise.all([
    get("activity", { minutes }),
    get("timeline", { minutes }),
    get("nodes"),
    get("running", { limit: MOST_RUNNING }),
  ]);
  return [
    heading("Overview", null, segments("How far back", "minutes", WINDOWS, minutes)),
    tiles(state, totals(activity.steps), span),
    card("Runs", legend(), activityChart(activity)),
    card(
      "Timeline",
      legend([
        ["good", "Succeeded"],
        ["bad", "Failed"],
        ["busy", "Running"],
        ["coming", "Coming"],
      ]),
      timeline(lanes),
    ),
    h(
      "div.columns",
      card(
        "Running now",
        running.next && h("a", { href: link("runs") }, "All"),
        runningTable(running.items, { withJob: true }),
      ),
      card("Nodes", null, nodesTable(nodes.items)),
    ),
  ];
}
