// Bars over time: outcomes for the cluster, and durations for one job.

import { h } from "../dom.js";
import { clock, count, duration, full, number, took, words } from "../format.js";
import { showRun } from "./history.js";
import { empty, tone } from "./widgets.js";

const SERIES = [
  ["good", "Succeeded"],
  ["warn", "Not run"],
  ["bad", "Failed"],
];

export const percent = (part) => `${(part * 100).toFixed(3)}%`;

/** The lowest round number, with a whole half, that is at least `value`. */
function ceiling(value) {
  const power = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [1, 2, 3, 4, 6, 8, 10].map((step) => step * power).find((top) => top >= value && top % 2 === 0);
}

function frame(label, top, format, bars, ticks) {
  return h(
    "figure.chart",
    { role: "img", "aria-label": label },
    h(
      "div.scale",
      [top, top / 2, 0].map((value) => h("span", value ? format(value) : "0")),
    ),
    h("div.bars", bars),
    h(
      "div.ticks",
      ticks.map((text) => h("span", text)),
    ),
  );
}

/** Adds up outcomes as `{good, warn, bad}`. Pauses are no runs. */
export function totals(steps) {
  const sums = { good: 0, warn: 0, bad: 0 };
  for (const [outcome, slots] of steps.flatMap((step) => Object.entries(step.counts))) {
    if (!["paused", "resumed"].includes(outcome)) sums[outcome === "abandoned" ? "bad" : tone(outcome)] += slots;
  }
  return sums;
}

export const legend = (series = SERIES) =>
  h(
    "ul.legend",
    series.map(([name, text]) => h(`li.${name}`, text)),
  );

export function activityChart({ steps }) {
  const sums = steps.map((step) => totals([step]));
  const top = ceiling(Math.max(...sums.map(({ good, warn, bad }) => good + warn + bad)));
  const bars = steps.map((step, index) => {
    const lines = Object.entries(step.counts).map(([outcome, slots]) => `${words(outcome)}: ${number(slots)}`);
    const parts = SERIES.map(
      ([name]) => sums[index][name] > 0 && h(`i.${name}`, { style: { height: percent(sums[index][name] / top) } }),
    );
    return h("div.bar", { title: [clock(step.from), ...lines].join("\n") }, parts);
  });
  const ticks = [0, 0.25, 0.5, 0.75, 1].map((part) => clock(steps[Math.round(part * (steps.length - 1))].from));
  const all = totals(steps);
  return frame(SERIES.map(([name, text]) => `${text}: ${all[name]}`).join(", "), top, number, bars, ticks);
}

export function durationChart(history) {
  const runs = history.filter((run) => run.started).reverse();
  if (!runs.length) return empty("No runs to measure yet.");
  const sorted = runs.map(took).sort((a, b) => a - b);
  const unit = [3_600_000, 60_000, 1].find((millis) => sorted.at(-1) >= millis * 2) ?? 1;
  const top = ceiling(sorted.at(-1) / unit) * unit;
  const bars = runs.map((run) =>
    h(
      "div.bar.pointer",
      {
        title: `${full(run.started)}\n${words(run.outcome)} after ${duration(took(run))}`,
        onclick: () => showRun(run.id),
      },
      h(`i.${tone(run.outcome)}`, { style: { height: percent(took(run) / top) } }),
    ),
  );
  const summary = `Median ${duration(sorted[sorted.length >> 1])}, longest ${duration(sorted.at(-1))}, over ${count(runs.length, "run")}`;
  return [frame(summary, top, duration, bars, ["Earlier", "Latest"]), h("p.muted.caption", summary)];
}
