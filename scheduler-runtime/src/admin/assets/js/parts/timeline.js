// What ran and what is coming: a lane for each job, with now as a line through them.

import { h } from "../dom.js";
import { clock, count, duration, full, took, words } from "../format.js";
import { percent } from "./charts.js";
import { showRun } from "./history.js";
import { empty, jobName, tone } from "./widgets.js";

export function timeline({ from, now, until, lanes }) {
  if (!lanes.length) return empty("Nothing ran in this time, and nothing is due.");
  const [start, end] = [Date.parse(from), Date.parse(until)];
  const place = (time) => Math.min(1, Math.max(0, (new Date(time) - start) / (end - start)));
  const mark = (style, first, last, title, onclick) =>
    h(`i.${style}`, {
      style: { left: percent(place(first)), width: percent(place(last) - place(first)) },
      title,
      onclick,
    });

  const track = (lane) =>
    h(
      "div.track",
      {
        role: "img",
        "aria-label": `${count(lane.ran.length, "run")}, ${lane.running.length} running, ${lane.coming.length} coming`,
      },
      lane.moreRan && mark("more", from, lane.ran.at(-1).started, "More runs than can be shown"),
      lane.moreComing && mark("more", lane.coming.at(-1), until, "More fires than can be shown"),
      lane.ran.map((run) => {
        const title = `${words(run.outcome)}: ${full(run.started)}, ${duration(took(run))}`;
        return mark(`${tone(run.outcome)}.pointer`, run.started, run.ended, title, () => showRun(run.id));
      }),
      lane.running.map((started) => mark("busy", started, now, `Running since ${full(started)}`)),
      lane.coming.map((time) => mark("coming", time, time, `Due ${full(time)}`)),
      mark("now", now, now),
    );

  const ticks = [0, 1, 2, 3, 4, 5, 6].map((sixth) => {
    const text = sixth === 4 ? h("strong", "now") : clock(start + ((end - start) * sixth) / 6);
    return h("span", { style: { left: percent(sixth / 6) } }, text);
  });
  return h(
    "div.timeline",
    lanes.map((lane) => h("div.lane", { "data-key": lane.job }, jobName(lane.job), track(lane))),
    h("div.lane", h("span"), h("div.axis", ticks)),
  );
}
