// The part of a form that says when, with a preview of the fire times that follows each keystroke.

import { call, withQuery } from "../api.js";
import { h, patch } from "../dom.js";
import { full } from "../format.js";
import { field, input, mistakes, objectOf, suggesting, textOf } from "./form.js";
import { parseJson, when } from "./widgets.js";

const KINDS = {
  cron: ["Cron", "0 30 2 ? * MON-FRI"],
  fixedRate: ["Fixed rate", "15m"],
  fixedDelay: ["Fixed delay", "30s"],
  at: ["Once", "now, or 2030-01-31T09:00"],
  after: ["After other jobs", "backup, reports/export"],
  calendarInterval: ["Calendar interval", '{"interval": 1, "unit": "month"}'],
  dailyTimeInterval: ["Daily window", '{"interval": 1, "unit": "hour", "startTimeOfDay": "09:00"}'],
  custom: ["Custom class", '{"class": "Sunrise"}'],
};
/** The other keys that move a fire. */
const TIMING = [
  "startTime",
  "endTime",
  "initialDelay",
  "repeatCount",
  "cronDialect",
  "jitter",
  "when",
  "misfireInstruction",
];

export const SCHEDULE_KEYS = [...Object.keys(KINDS), "zone", "calendar"];

export const scheduleKind = (definition) => Object.keys(KINDS).find((kind) => kind in definition);

export const scheduleFieldFor = (key) => (key in KINDS ? "schedule" : undefined);

function written(value = "") {
  if (Array.isArray(value) && !value.some((key) => key.includes(","))) return value.join(", ");
  return typeof value === "string" ? value : JSON.stringify(value);
}

export function readSchedule(form) {
  const kind = textOf(form, "kind");
  if (!kind) return {};
  const text = textOf(form, "schedule") ?? "";
  return {
    [kind]: /^[[{]/.test(text) ? parseJson(text) : text,
    zone: textOf(form, "zone"),
    calendar: textOf(form, "calendar"),
  };
}

function preview({ schedule, zone, fires, notes }) {
  return [
    h("p", h("strong", schedule), h("span.muted", ` · ${zone}`)),
    h(
      "ol",
      fires.map((time) => h("li", h("span", full(time, zone)), when(time))),
    ),
    notes.map((note) => h("p.note", note)),
  ];
}

/** Returns the fields, and the function that brings them up to date after any input. */
export function scheduleFields(definition, chosen, calendars, { optional }) {
  const kinds = [
    ...Object.entries(KINDS).map(([kind, [text]]) => [kind, text]),
    optional && ["", "No schedule of its own"],
  ];
  const options = kinds
    .filter(Boolean)
    .map(([value, text]) => h("option", { value, selected: value === chosen }, text));
  const shown = h("div.preview", { "aria-live": "polite" });
  const fields = [
    h(
      "div.row.uneven",
      field("Schedule", h("select", { name: "kind" }, options)),
      field("When", input("schedule", written(definition[chosen]), { class: "mono", required: true })),
    ),
    h(
      "div.row",
      field(
        "Time zone",
        suggesting("zone", definition.zone, Intl.supportedValuesOf("timeZone"), { placeholder: "The scheduler's" }),
      ),
      field("Calendar", suggesting("calendar", definition.calendar, calendars, { placeholder: "None" })),
    ),
    shown,
  ];

  let latest;
  const ask = async (form) => {
    if (!textOf(form, "schedule")) return h("p.muted", "The next fire times appear here as you type.");
    const timing = Object.entries(objectOf(form, "others") ?? {}).filter(([key]) => TIMING.includes(key));
    const path = withQuery("preview", { key: textOf(form, "key") });
    return preview(await call("POST", path, { ...Object.fromEntries(timing), ...readSchedule(form) }));
  };
  const update = (form) => {
    const kind = textOf(form, "kind");
    for (const name of ["schedule", "zone", "calendar"]) form.elements[name].disabled = !kind;
    form.elements.schedule.placeholder = KINDS[kind]?.[1] ?? "";
    shown.hidden = !kind;
    clearTimeout(latest);
    const mine = (latest = setTimeout(async () => {
      const content = kind && (await ask(form).catch(mistakes));
      if (mine === latest) patch(shown, content);
    }, 150));
  };
  return [fields, update];
}
