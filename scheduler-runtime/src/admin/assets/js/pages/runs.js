// What is running, and the history of all jobs.

import { get } from "../api.js";
import { historyTable, outcomeFilter, runningTable } from "../parts/history.js";
import { card, heading, pager } from "../parts/widgets.js";

export default async function runs({ outcome, after, runningAfter }) {
  const [running, history] = await Promise.all([
    get("running", { after: runningAfter, limit: 10 }),
    get("runs", { outcome, after }),
  ]);
  return [
    heading("Runs"),
    (running.items.length > 0 || runningAfter) &&
      card("Running now", null, runningTable(running.items, { withJob: true }), pager(running, "runningAfter")),
    card("History", outcomeFilter(outcome), historyTable(history.items, { withJob: true }), pager(history)),
  ];
}
