// The configuration's revision, what the last reload changed, or why it was refused.

import { get } from "../api.js";
import { h } from "../dom.js";
import { full, number, words } from "../format.js";
import { action } from "../parts/actions.js";
import { badge, block, card, facts, heading, jobName, origin, pager, table, when } from "../parts/widgets.js";

function changes(change) {
  const rows = ["jobs", "triggers", "calendars"].flatMap((kind) =>
    ["added", "changed", "retired"].map((how) => ({ kind, how, ...change[kind][how] })).filter((row) => row.count),
  );
  const names = ({ kind, keys, count }) =>
    h(
      "div.chips",
      keys.map((key) => (kind === "jobs" ? jobName(key) : h("span", key))),
      count > keys.length && `and ${number(count - keys.length)} more`,
    );
  const columns = [
    ["Change", (row) => badge(row.how), "fit"],
    ["Of", (row) => words(row.kind), "fit"],
    ["Keys", names, "prose"],
  ];
  return table(columns, rows, (row) => row.kind + row.how, "It changed no job, trigger or calendar.");
}

function calendarsTable(calendars) {
  const excludes = ({ definition: { kind, description, ...rest } }) => [
    description ?? words(kind),
    h(
      "small.muted.clip",
      Object.values(rest)
        .flat()
        .map((value) => (typeof value === "object" ? JSON.stringify(value) : value))
        .join(", "),
    ),
  ];
  const columns = [
    ["Name", (it) => h("span.key", it.name), "name"],
    ["Excludes", excludes, "rest"],
    ["Declared in", (it) => origin(it.origin), "fit"],
  ];
  return table(columns, calendars, (it) => it.name, "There are no calendars.");
}

function standing({ inForce, outranked }) {
  if (outranked) return badge("paused", `Outranked by revision ${outranked.revision} on ${outranked.by}`);
  return inForce ? badge("ok", "In force") : badge("paused", "Not yet in force");
}

export default async function config({ after }, { health }) {
  const [status, calendars] = await Promise.all([get("config"), get("calendars", { after })]);
  const { needsRestart } = status.lastChange;
  const revision = facts([
    ["Revision", [`${status.revision} `, standing(status)]],
    status.appliedAt && ["Applied", [when(status.appliedAt), h("small.muted", full(status.appliedAt))]],
    ["Files", status.files.length ? status.files.map((file) => h("div", h("code", file))) : "None"],
    needsRestart.length > 0 && ["Needs a restart", needsRestart.map((name) => h("div", badge("changed", name)))],
  ]);
  return [
    heading(
      "Configuration",
      `As ${health.instanceId} holds it`,
      action("Reload now", { path: "config/reload", done: "Reading the files again" }),
    ),
    status.error &&
      card("Why the last reload was refused", badge("failed", "Nothing was changed"), block(status.error)),
    h(
      "div.columns",
      card("Revision", null, revision),
      card(
        "Settings",
        null,
        facts(Object.entries(status.settings).map(([name, value]) => [words(name), String(value)])),
      ),
    ),
    card("What the last accepted load changed", null, changes(status.lastChange)),
    card("Calendars", null, calendarsTable(calendars.items), pager(calendars)),
  ];
}
