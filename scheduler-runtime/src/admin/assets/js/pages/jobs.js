// All jobs, a page at a time.

import { get } from "../api.js";
import { h } from "../dom.js";
import { count, relative, words } from "../format.js";
import { action, canRun, isPaused, pauseOrResume, runNow } from "../parts/actions.js";
import { editJob } from "../parts/editor.js";
import { showRun } from "../parts/history.js";
import { badge, heading, jobName, origin, pager, searchBox, segments, table, tone, when } from "../parts/widgets.js";

const PAGE = 25;

function schedule({ triggers, moreTriggers }) {
  const live = triggers.filter((trigger) => trigger.status !== "retired");
  if (!live.length) return h("span.muted", moreTriggers ? "See its triggers" : "On request");
  const others = moreTriggers
    ? "and more triggers"
    : live.length > 1 && `and ${count(live.length - 1, "other trigger")}`;
  return [live[0].schedule, others && h("small.muted", others)];
}

function outcomes({ recent }) {
  if (!recent.length) return null;
  const label = `Latest first: ${recent.map((run) => words(run.outcome)).join(", ")}`;
  const square = (run) =>
    h(`i.pointer.${tone(run.outcome)}`, {
      title: `${words(run.outcome)} ${relative(run.ended)}`,
      onclick: () => showRun(run.id),
    });
  return h("span.outcomes", { role: "img", "aria-label": label }, recent.toReversed().map(square));
}

/** "Scheduled" is no news about a job whose last run failed. */
function state({ status, recent: [last] }) {
  const failing = ["scheduled", "idle"].includes(status) && last && tone(last.outcome) === "bad";
  return badge(failing ? last.outcome : status);
}

const COLUMNS = [
  ["Job", (job) => [jobName(job.key, "key.lead"), h("small.muted.clip", job.description ?? job.target)], "name main"],
  ["State", state, "fit"],
  ["Schedule", schedule, "prose"],
  ["Next", (job) => when(job.nextFire), "fit"],
  ["Recent", outcomes, "fit"],
  ["Declared in", (job) => origin(job.origin), "fit optional"],
  [
    "",
    (job) =>
      canRun(job) && [runNow("jobs", job.key, "small"), pauseOrResume("jobs", job.key, isPaused(job), "small.toggle")],
    "buttons",
  ],
];

export default async function jobs({ search, retired = "false", after, focus }, { census, paused }) {
  const page = await get("jobs", { search, retired, after, limit: PAGE });
  const pauseAll = action("Pause all", {
    path: "pause",
    body: { all: true },
    ask: [
      "Pause every job?",
      "Nothing fires on any node until it is resumed, and the slots that pass are not caught up.",
    ],
    done: "Paused everything",
  });
  const nothing = search
    ? `No job's key contains “${search}”.`
    : retired === "true"
      ? "No job is retired."
      : "There are no jobs yet.";
  return [
    heading(
      "Jobs",
      census && `${count(census.jobs, "job")}, ${count(census.triggers, "trigger")}`,
      !paused?.all && pauseAll,
      h("button.primary", { onclick: () => editJob() }, "New job"),
    ),
    h(
      "section.card",
      h(
        "header",
        searchBox("Search jobs", "search", search, focus === "search"),
        segments(
          "Which jobs",
          "retired",
          [
            ["false", "Current"],
            ["true", "Retired"],
          ],
          retired,
        ),
      ),
      table(COLUMNS, page.items, (job) => job.key, nothing),
      pager(page),
    ),
  ];
}
