//! The classes `log`, `webhook` and `command`. Each hands on an event's JSON, with secrets masked.

mod command;
mod log;
mod patience;
mod webhook;

use serde_json::Value;

use crate::Secrets;
use crate::model::Event;

fn masked_json(event: &Event, secrets: &Secrets) -> Value {
    // Each text is masked by itself, since escapes would hide a secret in the whole.
    fn mask(value: &mut Value, secrets: &Secrets) {
        match value {
            Value::String(text) => *text = secrets.mask(text).into_owned(),
            Value::Array(items) => items.iter_mut().for_each(|item| mask(item, secrets)),
            Value::Object(fields) => fields.values_mut().for_each(|field| mask(field, secrets)),
            Value::Null | Value::Bool(_) | Value::Number(_) => {}
        }
    }
    let mut json = serde_json::json!(event);
    mask(&mut json, secrets);
    json
}
