// Forms that edit a definition. Keys that a form has no field for pass through its JSON box unchanged.

import { h, patch } from "../dom.js";
import { sentence } from "../format.js";
import { refresh } from "../live.js";
import { openDialog, toast } from "./dialog.js";
import { json, parseJson } from "./widgets.js";

export function field(label, control, hint) {
  return h("label.field", h("span", label), control, hint && h("small.muted", hint));
}

export function input(name, value, attributes) {
  return h("input", { name, value, autocomplete: "off", autocapitalize: "off", spellcheck: "false", ...attributes });
}

/** A box with suggestions. */
export function suggesting(name, value, options, attributes) {
  const list = `${name}-options`;
  return [
    input(name, value, { list, ...attributes }),
    h(
      "datalist",
      { id: list },
      options.map((text) => h("option", { value: text })),
    ),
  ];
}

export function jsonBox(name, value, placeholder) {
  const text = value && Object.keys(value).length ? json(value) : "";
  return h(
    "textarea.mono",
    { name, placeholder, spellcheck: "false", rows: Math.min(10, Math.max(2, text.split("\n").length)) },
    text,
  );
}

/** The trimmed text of a field, or undefined, which JSON leaves out. */
export const textOf = (form, name) => form.elements[name].value.trim() || undefined;

export function objectOf(form, name) {
  const text = textOf(form, name);
  try {
    const value = text && parseJson(text);
    if (text && value?.constructor !== Object) throw new Error("it needs braces around it");
    return value;
  } catch (error) {
    throw Object.assign(new Error(`this is not a JSON object: ${error.message}`), { field: name });
  }
}

export function mistakes(error) {
  const each = error.errors ?? [{ field: error.field, message: error.message, help: error.help }];
  return each.map(({ field: name, message, help }) =>
    h("p.mistake", name && [h("code", name), " "], sentence(message), help && h("span.help", sentence(help))),
  );
}

/** Opens a form. `save` sends it and returns what to tell the operator. `fieldFor` finds the field of a refused key. */
export function openForm(title, verb, fields, { save, oninput, fieldFor = () => undefined }) {
  const refusal = h("div", { role: "alert" });
  const submit = h("button.primary", verb);
  const onsubmit = async (event) => {
    event.preventDefault();
    submit.disabled = true;
    for (const control of form.elements) control.ariaInvalid = null;
    try {
      toast(await save(form));
      dialog.close();
      refresh();
    } catch (error) {
      patch(refusal, mistakes(error));
      const key = error.field?.split(/[.[]/)[0];
      const control = form.elements[fieldFor(key) ?? key] ?? (key && form.elements.others);
      control?.closest("details")?.setAttribute("open", "");
      if (control) control.ariaInvalid = "true";
      submit.disabled = false;
      (control || submit).focus();
    }
  };
  const cancel = h("button", { type: "button", onclick: () => dialog.close() }, "Cancel");
  const form = h("form", { onsubmit, oninput: () => oninput?.(form) }, fields, refusal, h("footer", cancel, submit));
  const dialog = openDialog(title, form, "wide");
  oninput?.(form);
}
