// The buttons that change something.

import { at, call } from "../api.js";
import { h } from "../dom.js";
import { sentence } from "../format.js";
import { refresh } from "../live.js";
import { confirm, toast } from "./dialog.js";

/** What is under way, so that a double click does not run a job twice. */
const underWay = new Set();
const DOUBLE_CLICK = 600;

/** A button that sends one request, after the question `ask` if there is one, and says how it went. */
export function action(text, { method = "POST", path, body, done, ask, style = "plain", label, then }) {
  const onclick = async () => {
    if (underWay.has(path)) return;
    underWay.add(path);
    try {
      if (ask && !(await confirm(...ask, text))) return;
      await call(method, path, body);
      toast(done);
      then?.();
    } catch (error) {
      toast([sentence(error.message), error.help].filter(Boolean).join(": "), "bad");
    } finally {
      setTimeout(() => underWay.delete(path), DOUBLE_CLICK);
      refresh();
    }
  };
  return h(`button.${style}`, { onclick, "aria-label": label && `${text}: ${label}` }, text);
}

export function runNow(collection, key, style) {
  return action("Run now", { path: at(collection, key, "run"), done: `Queued a run of ${key}`, style, label: key });
}

export function pauseOrResume(collection, key, paused, style) {
  const [text, verb, done] = paused ? ["Resume", "resume", "Resumed"] : ["Pause", "pause", "Paused"];
  return action(text, { path: at(collection, key, verb), done: `${done} ${key}`, style, label: key });
}

export const canRun = (job) => !["disabled", "retired"].includes(job.status);

export const isPaused = (job) => Boolean(job.paused) || job.status === "paused";

export function interrupt(run) {
  return action("Interrupt", {
    path: at("jobs", run.job, "interrupt"),
    body: { fireId: run.fireId },
    ask: [`Interrupt ${run.job}?`, "The run is asked to stop, and is recorded as interrupted."],
    done: `Asked ${run.job} to stop`,
    style: "small",
    label: run.job,
  });
}

export function remove(collection, key, consequence, style, then) {
  const ask = [`Delete ${key}?`, consequence];
  return action("Delete", {
    method: "DELETE",
    path: at(collection, key),
    ask,
    done: `Deleted ${key}`,
    style,
    label: key,
    then,
  });
}
