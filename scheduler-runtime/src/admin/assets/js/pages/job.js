// One job: why it stands as it does, its triggers, what it depends on, and its history.

import { at, call, get } from "../api.js";
import { h } from "../dom.js";
import { full } from "../format.js";
import { canRun, isPaused, pauseOrResume, remove, runNow } from "../parts/actions.js";
import { durationChart } from "../parts/charts.js";
import { editJob, editTrigger, runWithData } from "../parts/editor.js";
import { historyTable, outcomeFilter, runningTable } from "../parts/history.js";
import { whyCard } from "../parts/why.js";
import {
  badge,
  block,
  card,
  facts,
  heading,
  jobName,
  json,
  keyText,
  origin,
  pager,
  table,
  when,
} from "../parts/widgets.js";
import { link } from "../route.js";

const HISTORY_PAGE = 15;
const MEASURED = 40;

function buttons(job, mayCommand) {
  const editable = !job.origin.declared && mayCommand;
  const leave = () => (location.hash = link("jobs"));
  return [
    (editable || (job.status === "retired" && mayCommand)) &&
      remove("jobs", job.key, "Its triggers go with it. Runs in flight finish, and history stays.", "plain", leave),
    editable && h("button", { onclick: () => editJob(job) }, "Edit"),
    canRun(job) && [
      pauseOrResume("jobs", job.key, isPaused(job)),
      mayCommand && h("button", { onclick: () => runWithData(job.key) }, "Run with data"),
      runNow("jobs", job.key, "primary"),
    ],
  ];
}

function triggersCard(job, page) {
  const actions = ({ key, paused, status, origin: { declared } }) => [
    !declared && h("button.small", { onclick: () => editTrigger(job.key, key), "aria-label": `Edit: ${key}` }, "Edit"),
    !declared && remove("triggers", key, "A job that is not durable goes with its last trigger.", "small"),
    ["normal", "blocked", "paused"].includes(status) && pauseOrResume("triggers", key, paused, "small.toggle"),
  ];
  const columns = [
    ["Trigger", (it) => [h("span.key", keyText(it.key)), h("small", origin(it.origin))], "name"],
    ["State", (it) => badge(it.status, it.status === "normal" ? "Scheduled" : undefined), "fit"],
    ["Schedule", (it) => [it.schedule, h("small.muted", it.zone)], "prose"],
    ["Last", (it) => when(it.previousFire), "fit optional"],
    ["Next", (it) => [when(it.nextFire), it.nextFire && h("small.muted.wide-only", full(it.nextFire, it.zone))], "fit"],
    ["", actions, "buttons"],
  ];
  const add = job.status !== "retired" && h("button.small", { onclick: () => editTrigger(job.key) }, "Add trigger");
  return card(
    "Triggers",
    add,
    table(columns, page.items, (it) => it.key, "It has none, so it runs only on request."),
    pager(page, "triggersAfter"),
  );
}

function dependencies(job, triggers) {
  const before = triggers.flatMap((trigger) => trigger.after.map((key) => [key, trigger.waitingFor.includes(key)]));
  if (!before.length && !job.followedBy.length) return null;
  const stage = (nodes) => nodes.length > 0 && h("div.stage", nodes);
  const upstream = before.map(([key, waiting]) =>
    h("div", jobName(key), waiting ? badge("waiting") : badge("ok", "Done")),
  );
  const downstream = job.followedBy.map((key) => h("div", jobName(key)));
  return card(
    "Dependencies",
    null,
    h("div.flow", stage(upstream), stage([h("div.self", h("span.key", keyText(job.key)))]), stage(downstream)),
  );
}

export default async function jobPage({ key, outcome, after, triggersAfter, at: asked }, { allowCommands }) {
  const [job, triggers, running, history, measured] = await Promise.all([
    call("GET", at("jobs", key)),
    get("triggers", { job: key, after: triggersAfter, limit: 10 }),
    get("running", { job: key, limit: 10 }),
    get("runs", { job: key, outcome, after, limit: HISTORY_PAGE }),
    get("runs", { job: key, limit: MEASURED }),
  ]);
  const why = await whyCard(key, asked, Boolean(triggers.next || triggersAfter));
  const about = facts([
    ["State", [badge(job.status), job.paused && [" since ", when(job.paused.at), `, from ${job.paused.by}`]]],
    ["Target", h("code", job.target)],
    ["Next", job.nextFire ? [when(job.nextFire), h("small.muted", full(job.nextFire))] : "Nothing is due"],
    ["Declared in", job.origin.declared ? h("code", job.origin.source) : "Made through the API"],
  ]);
  const stored = Object.keys(job.storedData).length > 0 && [h("h3", "Stored by its runs"), block(json(job.storedData))];
  return [
    heading(keyText(job.key), job.description, buttons(job, allowCommands || !job.external)),
    h("div.columns", card("About", null, about), why),
    running.items.length > 0 && card("Running now", null, runningTable(running.items, { withJob: false })),
    triggersCard(job, triggers),
    dependencies(job, triggers.items),
    h(
      "div.columns",
      card("Durations", null, durationChart(measured.items)),
      card("Definition", null, block(json(job.definition)), stored),
    ),
    card("History", outcomeFilter(outcome), historyTable(history.items, { withJob: false }), pager(history)),
  ];
}
