// The answer to "why did my job not run?", for now or for any one slot.

import { at, call } from "../api.js";
import { h } from "../dom.js";
import { number, words } from "../format.js";
import { filter } from "../route.js";
import { mistakes } from "./form.js";
import { card, empty, tone } from "./widgets.js";

const TITLE = "Why it ran, or did not";
const MOST_SHOWN = 4;
const TONES = {
  bad: ["noScheduler", "noTarget", "misfired"],
  warn: [
    "retired",
    "disabled",
    "paused",
    "standby",
    "busy",
    "groupFull",
    "waitingForRetry",
    "excluded",
    "skipped",
    "vetoed",
  ],
  busy: ["running", "due"],
};

function finding({ answer, text, entry, trigger }, job) {
  const colour =
    answer === "ran" && entry ? tone(entry.outcome) : Object.keys(TONES).find((key) => TONES[key].includes(answer));
  return h(
    `li.${colour ?? "plain"}`,
    h("strong", words(answer)),
    trigger && trigger !== job && h("span.muted", ` · ${trigger}`),
    h("div", text),
  );
}

function findings(why) {
  const more = why.omitted + Math.max(0, why.findings.length - MOST_SHOWN);
  return [
    h(
      "ul.findings",
      why.findings.slice(0, MOST_SHOWN).map((it) => finding(it, why.job)),
    ),
    more > 0 && h("p.muted.caption", `And ${number(more)} more.`),
  ];
}

/** `asked` is a local time, or `now`. The answer reads every trigger, so a job that has many is explained on request. */
export async function whyCard(key, asked, onRequest) {
  const onsubmit = (event) => {
    event.preventDefault();
    filter({ at: event.target.elements.at.value || "now" });
  };
  const time = Date.parse(asked) ? new Date(asked).toISOString() : null;
  const slot = h("input", {
    type: "datetime-local",
    name: "at",
    step: 1,
    value: time && asked,
    "aria-label": "The slot to explain, in your own time zone",
  });
  const question = h("form.moment", { onsubmit }, slot, h("button.small", "Explain"));
  if (onRequest && !asked) return card(TITLE, question, empty("Choose a slot, or none for how things stand now."));
  return card(TITLE, question, await call("GET", at("jobs", key, "why", { at: time })).then(findings, mistakes));
}
