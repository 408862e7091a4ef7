//! JSON values, as annotations, overrides and the HTTP API bring them.

use serde_json::Value as Json;

use super::{Entry, MAX_DEPTH, Node, Span, Style, Value, too_deep};
use crate::config::diagnostics::Problem;

/// The tree of `json`. JSON has no places, so `place` makes one from each value's path, such as `retry.backoff`.
pub fn convert(json: &Json, place: &mut impl FnMut(&str) -> Span) -> Result<Node, Problem> {
    convert_at(json, "", 0, place)
}

fn convert_at(json: &Json, path: &str, depth: usize, place: &mut impl FnMut(&str) -> Span) -> Result<Node, Problem> {
    let span = place(path);
    let value = match json {
        Json::Array(_) | Json::Object(_) if depth >= MAX_DEPTH => return Err(too_deep(span)),
        Json::Null => Value::Scalar("null".into(), Style::Null),
        Json::Bool(_) | Json::Number(_) => Value::Scalar(json.to_string().into(), Style::Typed),
        Json::String(text) => Value::Scalar(text.into(), Style::Text),
        Json::Array(items) => Value::List(
            (items.iter().enumerate())
                .map(|(index, item)| convert_at(item, &format!("{path:.200}[{index}]"), depth + 1, place))
                .collect::<Result<_, _>>()?,
        ),
        Json::Object(map) => {
            let dot = if depth == 0 { "" } else { "." };
            let entries = map.iter().map(|(key, value)| {
                let node = convert_at(value, &format!("{path:.200}{dot}{key}"), depth + 1, place)?;
                Ok(Entry::new(key, node.span, node))
            });
            Value::Map(entries.collect::<Result<_, Problem>>()?)
        }
    };
    Ok(Node { span, value })
}
