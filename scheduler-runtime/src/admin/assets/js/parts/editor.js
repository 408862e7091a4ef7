// Adding and editing the jobs and triggers that the API owns, and running a job with data.

import { at, call, get } from "../api.js";
import { h } from "../dom.js";
import { jobLink } from "../route.js";
import { field, input, jsonBox, objectOf, openForm, suggesting, textOf } from "./form.js";
import { SCHEDULE_KEYS, readSchedule, scheduleFieldFor, scheduleFields, scheduleKind } from "./schedule-fields.js";

const ONLY_IF_NEW = { "if-none-match": "*" };
const DATA_EXAMPLE = '{"tenant": "north"}';

async function calendarNames() {
  return (await get("calendars", { limit: 200 })).items.map((calendar) => calendar.name);
}

function naming(key, definition, example) {
  return h(
    "div.row",
    field("Key", input("key", key, { required: true, readonly: Boolean(key), autofocus: !key, placeholder: example })),
    field("Description", input("description", definition.description)),
  );
}

function dataAndOthers(definition, ownKeys, example) {
  const known = ["description", "jobData", ...ownKeys, ...SCHEDULE_KEYS];
  const others = Object.fromEntries(Object.entries(definition).filter(([key]) => !known.includes(key)));
  return [
    field("Job data", jsonBox("jobData", definition.jobData, DATA_EXAMPLE)),
    h(
      "details",
      { open: Object.keys(others).length > 0 },
      h("summary", "More settings"),
      field("Any other keys of the file, as JSON", jsonBox("others", others, example)),
    ),
  ];
}

/** What the fields hold, over the other keys. An empty field leaves a key of the same name alone. */
function read(form, own) {
  const fields = {
    description: textOf(form, "description"),
    jobData: objectOf(form, "jobData"),
    ...own,
    ...readSchedule(form),
  };
  return {
    ...objectOf(form, "others"),
    ...Object.fromEntries(Object.entries(fields).filter(([, value]) => value !== undefined)),
  };
}

export async function editJob(job) {
  const definition = job?.definition ?? {};
  const [targets, calendars] = await Promise.all([get("targets"), calendarNames()]);
  const hadSchedule = scheduleKind(definition);
  const [schedule, oninput] = scheduleFields(definition, job ? (hadSchedule ?? "") : "cron", calendars, {
    optional: true,
  });
  const target = suggesting("targetMethod", definition.targetMethod, targets.items, { class: "mono" });
  const fields = [
    naming(job?.key, definition, "group/name"),
    field("Target", target, "A function of this program. Other kinds of target go under More settings."),
    schedule,
    dataAndOthers(definition, ["targetMethod"], '{"timeout": "10m", "retry": {"maxAttempts": 3}}'),
  ];
  const save = async (form) => {
    const key = job?.key ?? textOf(form, "key");
    const body = read(form, { targetMethod: textOf(form, "targetMethod") });
    // Left without a trigger, a job that is not durable would be deleted.
    if (!scheduleKind(body) && (!job || hadSchedule)) body.durable = true;
    const saved = await call("PUT", at("jobs", key), body, job ? {} : ONLY_IF_NEW);
    if (hadSchedule && !scheduleKind(body)) await call("DELETE", at("triggers", key));
    if (saved) location.hash = jobLink(saved.key);
    return `Saved ${key}`;
  };
  openForm(job ? `Edit ${job.key}` : "New job", job ? "Save" : "Add job", fields, {
    save,
    oninput,
    fieldFor: scheduleFieldFor,
  });
}

export async function editTrigger(job, key) {
  const [trigger, calendars] = await Promise.all([key && call("GET", at("triggers", key)), calendarNames()]);
  const definition = trigger?.definition ?? {};
  const [schedule, oninput] = scheduleFields(definition, scheduleKind(definition) ?? "cron", calendars, {
    optional: false,
  });
  const fields = [
    naming(key, definition, "tenants/north"),
    schedule,
    dataAndOthers(definition, ["jobDetail"], '{"misfireInstruction": "doNothing", "jitter": "30s"}'),
  ];
  const save = async (form) => {
    await call(
      "PUT",
      at("triggers", key ?? textOf(form, "key")),
      read(form, { jobDetail: job }),
      key ? {} : ONLY_IF_NEW,
    );
    return `Saved ${textOf(form, "key")}`;
  };
  openForm(key ? `Edit ${key}` : `New trigger for ${job}`, key ? "Save" : "Add trigger", fields, {
    save,
    oninput,
    fieldFor: scheduleFieldFor,
  });
}

export function runWithData(job) {
  const save = async (form) => {
    await call("POST", at("jobs", job, "run"), { jobData: objectOf(form, "jobData") });
    return `Queued a run of ${job}`;
  };
  openForm(`Run ${job}`, "Run now", field("Data for this run alone", jsonBox("jobData", null, DATA_EXAMPLE)), { save });
}
