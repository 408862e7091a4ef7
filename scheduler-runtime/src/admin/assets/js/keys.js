// Keyboard shortcuts.

import { h } from "./dom.js";
import { openDialog } from "./parts/dialog.js";
import { editJob } from "./parts/editor.js";
import { facts } from "./parts/widgets.js";
import { link } from "./route.js";

const go = (page, parameters) => () => (location.hash = link(page, parameters));

function search() {
  const box = document.querySelector("main input[type=search]");
  if (box) box.select();
  else go("jobs", { focus: "search" })();
}

function step(by) {
  const rows = [...document.querySelectorAll("main tbody .lead")];
  const here = rows.findIndex((row) => row.closest("tr").contains(document.activeElement));
  rows[Math.max(0, here + by)]?.focus();
}

const SHORTCUTS = [
  ["1", "Overview", go("overview")],
  ["2", "Jobs", go("jobs")],
  ["3", "Runs", go("runs")],
  ["4", "Configuration", go("config")],
  ["/", "Search", search],
  ["j", "Next row", () => step(1)],
  ["k", "Previous row", () => step(-1)],
  ["n", "New job", () => editJob()],
  ["t", "Light or dark", () => document.getElementById("theme").click()],
  ["?", "This list", help],
];

function help() {
  openDialog("Keyboard shortcuts", facts(SHORTCUTS.map(([key, what]) => [h("kbd", key), what])));
}

export function listenForKeys() {
  document.getElementById("keys").onclick = help;
  document.addEventListener("keydown", (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey || event.target.closest("input, textarea, select, dialog"))
      return;
    const shortcut = SHORTCUTS.find(([key]) => key === event.key);
    if (!shortcut) return;
    event.preventDefault();
    shortcut[2]();
  });
}
