// Runs, past and present: their tables, and the dialog that shows one.

import { get } from "../api.js";
import { h } from "../dom.js";
import { brief, count, duration, full, now, sentence, took } from "../format.js";
import { action, interrupt } from "./actions.js";
import { openDialog, toast } from "./dialog.js";
import { badge, block, facts, jobName, json, none, segments, table, when } from "./widgets.js";

export const FAILURES = "failed,timedOut,interrupted,lost,abandoned";

export function outcomeFilter(chosen = "") {
  const choices = [
    ["", "All"],
    [FAILURES, "Failed"],
    ["missed,skipped,vetoed", "Not run"],
    ["paused,resumed", "Pauses"],
  ];
  return segments("Outcomes", "outcome", choices, chosen);
}

const isPause = (run) => ["paused", "resumed"].includes(run.outcome);

function summary(run) {
  const parts = [
    run.trigger !== run.job && (run.trigger === `MANUAL/${run.job}` ? "on request" : run.trigger),
    run.count > 1 && count(run.count, "slot"),
    run.attempt > 1 && `attempt ${run.attempt}`,
    isPause(run) ? `from ${run.message}` : (run.message?.split("\n")[0] ?? run.reason),
    run.nextAttempt && "retry queued",
  ];
  return parts.filter(Boolean).join(" · ");
}

export function historyTable(runs, { withJob, nothing = "Nothing has been recorded yet." }) {
  const open = (run) =>
    h("button.bare.lead", { onclick: () => showRun(run.id), title: "Show this run" }, badge(run.outcome));
  const columns = [
    ["Outcome", open, "fit"],
    withJob && ["Job", (run) => jobName(run.job), "name"],
    ["Ended", (run) => when(run.ended), "fit"],
    [
      "Slot",
      (run) => !isPause(run) && h("span", { title: full(run.scheduledTime) }, brief(run.scheduledTime)),
      "fit muted optional",
    ],
    ["Took", (run) => (run.started ? duration(took(run)) : none()), "fit figure"],
    ["Detail", (run) => h("span.clip", { title: summary(run) }, summary(run)), "rest"],
    ["Node", (run) => run.instanceId, "fit muted optional"],
    ["", (run) => h("button.small.quiet", { onclick: () => showRun(run.id) }, "Details"), "buttons optional"],
  ];
  return table(columns, runs, (run) => run.id, nothing);
}

export function runningTable(runs, { withJob }) {
  const state = (run) =>
    run.overrunning ? badge("overrunning") : badge("running", run.interrupted ? "Stopping" : "Running");
  const columns = [
    withJob ? ["Job", (run) => jobName(run.job, "key.lead"), "name"] : ["Trigger", (run) => run.trigger, "name"],
    ["State", state, "fit"],
    ["For", (run) => duration(Math.max(0, now() - Date.parse(run.started))), "fit figure"],
    ["Node", (run) => run.instanceId, "fit muted"],
    ["", interrupt, "buttons"],
  ];
  return table(columns, runs, (run) => `${run.fireId} ${run.instanceId}`, "Nothing is running.");
}

export async function showRun(id) {
  const run = await get(`runs/${id}`).catch((error) => toast(sentence(error.message), "bad"));
  if (!run) return;
  const section = (title, text) => text && [h("h3", title), block(text)];
  const rerun = action(run.attempt ? "Rerun this slot" : "Run this slot", {
    path: `runs/${id}/rerun`,
    done: `Queued ${run.job} for ${full(run.scheduledTime)}`,
    style: "primary",
    then: () => dialog.close(),
  });
  const content = [
    facts([
      ["Outcome", [badge(run.outcome), run.reason && ` ${sentence(run.reason)}`]],
      ["Job", h("span", { onclick: () => dialog.close() }, jobName(run.job))],
      ["Trigger", run.trigger],
      isPause(run) ? ["From", run.message] : ["Slot", full(run.scheduledTime)],
      run.count > 1 && ["Through", `${full(run.lastScheduledTime)} (${count(run.count, "slot")})`],
      run.started ? ["Started", `${full(run.started)}, took ${duration(took(run))}`] : ["Recorded", full(run.ended)],
      run.attempt > 0 && ["Attempt", `${run.attempt}${run.recovering ? ", recovering" : ""}`],
      run.nextAttempt && ["Next attempt", full(run.nextAttempt)],
      ["Node", run.instanceId],
      run.fireId && ["Fire id", h("code", run.fireId)],
    ]),
    section("Error", !isPause(run) && run.message),
    section("Output", run.output),
    section("Result", run.result !== undefined && json(run.result)),
    section("Data for this run", run.jobData && json(run.jobData)),
    !isPause(run) && h("footer", rerun),
  ];
  const dialog = openDialog(`Run ${id}`, content, "wide");
}
