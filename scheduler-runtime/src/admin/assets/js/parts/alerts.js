// What needs somebody's attention, shown above every page.

import { h } from "../dom.js";
import { count } from "../format.js";
import { link } from "../route.js";
import { action } from "./actions.js";
import { jobName, when } from "./widgets.js";

const MOST_NAMED = 5;

function alert(key, tone, title, detail, button) {
  return h(`div.alert.${tone}`, { "data-key": key }, h("p", h("strong", title), " ", detail), button);
}

function pause(what, body, { at, by }) {
  const resume = action("Resume", { path: "resume", body, done: "Resumed", style: "small", label: what });
  return alert(what, "warn", `${what} is paused.`, ["Paused ", when(at), ` from ${by}.`], resume);
}

function overdue({ overdue: jobs, overdueCount }) {
  const names = jobs.slice(0, MOST_NAMED).map((key, index) => [index > 0 && ", ", jobName(key)]);
  const title = `${count(overdueCount, "job")} ${overdueCount === 1 ? "has" : "have"} not succeeded in time:`;
  return alert("overdue", "bad", title, [names, overdueCount > MOST_NAMED && " and others"]);
}

export function alerts({ health, paused }) {
  const groups = (kind, noun, name) =>
    Object.entries(paused?.[kind] ?? {}).map(([group, since]) =>
      pause(`The ${noun} group ${group}`, { [name]: group }, since),
    );
  const details = h("a.button.small", { href: link("config") }, "Details");
  const start = action("Start", { path: "start", done: "This node is firing", style: "small" });
  return [
    health.storeError && alert("store", "bad", "The store does not answer.", health.storeError),
    health.reloadError &&
      alert("reload", "bad", "The last reload was refused.", "The last good configuration runs on.", details),
    health.overdueCount > 0 && overdue(health),
    health.outranked &&
      alert("outranked", "warn", "This node is outranked.", `${health.outranked.by} holds a newer revision.`, details),
    health.phase === "standby" && alert("standby", "warn", "This node is standing by.", "It starts no runs.", start),
    health.phase === "shuttingDown" &&
      alert("stopping", "warn", "This node is shutting down.", "It waits for its runs to end."),
    paused?.all && pause("Everything", { all: true }, paused.all),
    groups("jobs", "job", "jobGroup"),
    groups("triggers", "trigger", "triggerGroup"),
  ];
}
