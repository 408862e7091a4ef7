// The small pieces that every page is made of.

import { keepLongNumbers } from "../api.js";
import { h } from "../dom.js";
import { full, relative, words } from "../format.js";
import { current, filter, jobLink, varied } from "../route.js";

const TONES = {
  good: ["succeeded", "firing", "ok", "added"],
  bad: ["failed", "timedOut", "interrupted", "lost", "dead", "overrunning"],
  warn: ["missed", "skipped", "vetoed", "abandoned", "paused", "blocked", "silent", "standby", "suspended", "changed"],
  busy: ["running"],
};

/** The colour of an outcome or a state. */
export const tone = (name) => Object.keys(TONES).find((key) => TONES[key].includes(name)) ?? "plain";

export const badge = (name, text = words(name)) => h(`span.badge.${tone(name)}`, text);

export const none = () => h("span.muted", "–");

export const when = (time) =>
  time ? h("time.relative", { datetime: time, title: full(time) }, relative(time)) : none();

export const empty = (...content) => h("p.empty", ...content);

export const json = (value) => JSON.stringify(value, null, 2);

export const parseJson = (text) => JSON.parse(text, keepLongNumbers);

export const block = (text) => h("pre", { tabindex: 0 }, text);

/** A key, with its group set back. */
export function keyText(key) {
  const cut = key.indexOf("/") + 1;
  return [cut > 0 && h("span.group", key.slice(0, cut)), key.slice(cut)];
}

export const jobName = (key, style = "key") => h(`a.${style}`, { href: jobLink(key), title: key }, keyText(key));

export function card(title, extra, ...content) {
  return h("section.card", { "data-key": title }, h("header", h("h2", title), extra), content);
}

export function heading(title, subtitle, ...actions) {
  return h("div.heading", h("div", h("h1", title), subtitle && h("p.muted", subtitle)), h("div.actions", actions));
}

/** A list of names and values. Pairs that are false, or have no value, are left out. */
export function facts(pairs) {
  const kept = pairs.filter((pair) => pair && pair[1] != null && pair[1] !== false);
  return h(
    "dl.facts",
    kept.map(([name, value]) => [h("dt", name), h("dd", value)]),
  );
}

/** `columns` holds `[title, cell, class]`. At phone width each row becomes a small card. */
export function table(columns, rows, keyOf, nothing) {
  if (!rows.length) return empty(nothing);
  const shown = columns.filter(Boolean);
  const head = shown.map(([title, , style]) =>
    h("th", { class: style, scope: "col" }, title || h("span.unseen", "Actions")),
  );
  const cells = (row) => shown.map(([title, cell, style]) => h("td", { class: style, "data-title": title }, cell(row)));
  return h(
    "table",
    h("thead", h("tr", head)),
    h(
      "tbody",
      rows.map((row) => h("tr", { "data-key": keyOf(row) }, cells(row))),
    ),
  );
}

/** Links to the first and the next page of a list, whose cursor is the parameter `name`. */
export function pager(page, name = "after") {
  const later = current().parameters[name];
  if (!later && !page.next) return null;
  return h(
    "nav.pager",
    { "aria-label": "Pages of the list" },
    later && h("a.button", { href: varied({ [name]: null }) }, "First page"),
    page.next && h("a.button", { href: varied({ [name]: page.next }) }, "Next page"),
  );
}

/** A row of buttons that sets the parameter `name`. `choices` holds `[value, text]`. */
export function segments(label, name, choices, chosen) {
  const button = ([value, text]) =>
    h("button", { "aria-pressed": String(value === chosen), onclick: () => filter({ [name]: value }) }, text);
  return h("div.segments", { role: "group", "aria-label": label }, choices.map(button));
}

let typing;

/** A box that sets the parameter `name` as one types. */
export function searchBox(label, name, value, autofocus) {
  const oninput = ({ target }) => {
    clearTimeout(typing);
    typing = setTimeout(() => target.isConnected && filter({ [name]: target.value.trim() }), 200);
  };
  return h("input", { type: "search", "aria-label": label, placeholder: label, value, autofocus, oninput });
}

export function origin({ declared, source }) {
  return declared ? h("span.source", { title: source }, source.split(/[\\/]/).at(-1)) : h("span.muted", "API");
}
