// Dialogs and short notices.

import { h } from "../dom.js";

/** The browser's own modal dialog keeps the focus inside, closes on Escape, and hands the focus back. */
export function openDialog(title, content, style = "narrow") {
  const close = h("button.quiet.icon", { "aria-label": "Close", onclick: () => dialog.close() }, "×");
  const dialog = h(
    `dialog.${style}`,
    { "aria-label": title, onclose: () => dialog.remove() },
    h("header", h("h2", title), close),
    content,
  );
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/** Resolves to whether the operator went ahead. */
export function confirm(title, consequence, verb) {
  const buttons = h("footer", h("button", { autofocus: true }, "Cancel"), h("button.danger", { value: "yes" }, verb));
  const dialog = openDialog(title, h("form", { method: "dialog" }, h("p", consequence), buttons));
  return new Promise((resolve) => dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes")));
}

export function toast(text, tone = "good") {
  const node = h(`div.toast.${tone}`, text);
  document.getElementById("toasts").append(node);
  setTimeout(() => node.remove(), tone === "good" ? 3500 : 10_000);
}
