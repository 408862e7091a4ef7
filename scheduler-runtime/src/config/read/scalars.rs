//! Text, numbers, words, lists and free data.

use std::borrow::Cow;
use std::path::PathBuf;

use serde_json::Value as Json;
use smol_str::SmolStr;

use super::{Item, Reader};
use crate::config::diagnostics::Problem;
use crate::config::inputs::absolute;
use crate::config::keys::choices::Choice;
use crate::config::keys::{Shape, one_of};
use crate::config::placeholders::Exposure;
use crate::config::syntax::{Node, Span, Style, Value, infer};
use crate::model::JobData;

/// How many bytes placeholders and shared calendars may add to one load.
const MAX_EFFORT: usize = 128 << 20;

/// Reads one scalar of a list or a map.
pub type ReadText<R> = fn(&mut R, Item<'_>) -> Option<String>;

impl Reader<'_> {
    /// The text as written.
    pub(super) fn verbatim<'n>(&mut self, item: Item<'n>) -> Option<&'n str> {
        match &item.node.value {
            Value::Scalar(text, _) => Some(text),
            Value::Broken => None,
            other => {
                let is_text_with_colon = matches!(other, Value::Map(_));
                let help = if is_text_with_colon {
                    "put text that holds braces, or a colon and a space, in quotes"
                } else {
                    "remove the brackets, or put it all in quotes"
                };
                let message = format!("`{}` takes a single value here, not {}", item.key, item.node.kind());
                self.fail(Problem::new(item.node.span, message).help(help))
            }
        }
    }

    pub fn expanded<'n>(&mut self, item: Item<'n>, exposure: Exposure) -> Option<Cow<'n, str>> {
        let text = self.verbatim(item)?;
        let is_final = matches!(item.node.value, Value::Scalar(_, Style::Expanded)) || !text.contains("${");
        let Some(placeholders) = self.placeholders.filter(|_| !is_final) else { return Some(text.into()) };
        self.exert(0, item.node.span)?;
        match placeholders.expand(text, exposure, &self.report.secrets, &mut self.effort) {
            Ok(text) => self.exert(0, item.node.span).map(|()| text),
            Err(error) => self.lack(Problem::from_error(item.node.span, &error)),
        }
    }

    /// Counts bytes that the files do not hold themselves.
    pub(super) fn exert(&mut self, bytes: usize, span: Span) -> Option<()> {
        self.effort += bytes;
        if self.effort <= MAX_EFFORT {
            return Some(());
        }
        let problem = Problem::new(span, "placeholders and base calendars add more than 128 MiB to the configuration");
        self.lack::<()>(problem.help("keep bulky data in files or a database that the jobs read"));
        self.report.is_partial = true;
        None
    }

    pub fn text<'n>(&mut self, item: Item<'n>) -> Option<Cow<'n, str>> {
        self.expanded(item, Exposure::Open)
    }

    pub(super) fn string(&mut self, item: Item<'_>) -> Option<String> {
        self.text(item).map(Cow::into_owned)
    }

    /// Text that a job is handed. It is stored as written, but its placeholders must have values here too.
    pub(super) fn handed(&mut self, item: Item<'_>) -> Option<String> {
        self.expanded(item, Exposure::Masked)?;
        item.node.text().map(str::to_owned)
    }

    /// Text for a bean, a listener or the context, which stays on this node.
    pub(super) fn private(&mut self, item: Item<'_>) -> Option<String> {
        self.expanded(item, Exposure::Masked).map(Cow::into_owned)
    }

    pub(super) fn name(&mut self, item: Item<'_>) -> Option<SmolStr> {
        let name = self.text(item)?;
        match crate::rules::validate::name(&format!("`{}`", item.key), &name) {
            Ok(()) => Some(name.trim().into()),
            Err(error) => self.fail(Problem::from_error(item.node.span, &error)),
        }
    }

    /// Reads the text with `parse`, or says that it is not `what`.
    pub(super) fn parsed<T>(
        &mut self,
        item: Item<'_>,
        what: &str,
        help: &str,
        parse: impl FnOnce(&str) -> Option<T>,
    ) -> Option<T> {
        let text = self.text(item)?;
        parse(text.trim())
            .or_else(|| self.fail(Problem::new(item.node.span, format!("`{text}` is not {what}")).help(help)))
    }

    pub fn flag(&mut self, item: Item<'_>) -> Option<bool> {
        self.parsed(item, "true or false", "write `true` or `false`", |text| {
            bool::from_word(text).filter(|_| !text.contains('-'))
        })
    }

    pub(super) fn integer<T: TryFrom<i64>>(&mut self, item: Item<'_>) -> Option<T> {
        let least = if let Shape::Integer(least) = item.shape { least } else { 0 };
        let number: i64 = self.parsed(item, "a whole number", "write it in digits alone, such as 10", |text| {
            text.replace('_', "").parse().ok()
        })?;
        let most = i64::from(i32::MAX);
        T::try_from(number).ok().filter(|_| (least..=most).contains(&number)).or_else(|| {
            let (side, bound) = if number < least { ("least", least) } else { ("most", most) };
            self.fail(
                Problem::new(item.node.span, format!("{number} is out of range"))
                    .help(format!("make it at {side} {bound}")),
            )
        })
    }

    pub(super) fn number(&mut self, item: Item<'_>) -> Option<f64> {
        self.parsed(item, "a number", "write it like 2 or 1.5", |text| text.parse().ok())
    }

    pub(super) fn choice<T: Choice>(&mut self, item: Item<'_>) -> Option<T> {
        let text = self.text(item)?;
        T::from_word(text.trim()).or_else(|| {
            let help = match self.report.suggest(&text, T::words()) {
                Some(word) => format!("did you mean `{word}`?"),
                None => format!("expected {}", one_of(T::words())),
            };
            self.fail(Problem::new(item.node.span, format!("`{}` cannot be `{text}`", item.key)).help(help))
        })
    }

    /// A path, from the folder of the file that says it.
    pub(super) fn path(&mut self, item: Item<'_>) -> Option<PathBuf> {
        let text = self.text(item)?;
        if text.starts_with("~/") {
            let problem = Problem::new(item.node.span, "only a shell knows what `~` stands for");
            return self.fail(problem.help("write ${HOME} in its place"));
        }
        Some(self.beside(item.node.span, &text))
    }

    pub(super) fn beside(&self, span: Span, path: &str) -> PathBuf {
        let folder = self.report.source(span).and_then(|source| source.folder.as_ref()).filter(|_| !path.is_empty());
        folder.map_or_else(|| path.into(), |folder| absolute(&folder.join(path)))
    }

    /// A list, or one scalar of items separated by commas. Every item is read, even after one has failed.
    pub(super) fn list<T>(
        &mut self,
        item: Item<'_>,
        mut read: impl FnMut(&mut Self, Item<'_>) -> Option<T>,
    ) -> Option<Vec<T>> {
        let parts;
        let nodes = match &item.node.value {
            Value::List(nodes) => nodes,
            Value::Map(_) => {
                let problem = Problem::new(item.key_span, format!("`{}` must be a list, not a map", item.key));
                return self.fail(problem.help("write it like [a, b]; a later layer replaces a list whole"));
            }
            _ => {
                let text = self.text(item)?;
                self.exert(size_of::<Node>() * text.matches(',').count(), item.node.span)?;
                let texts = text.split(',').map(str::trim).filter(|part| !part.is_empty());
                parts = texts.map(|part| Node::scalar(item.node.span, part, Style::Expanded)).collect();
                &parts
            }
        };
        let shape = if let Shape::List(inner) = item.shape { *inner } else { item.shape };
        let values: Vec<_> = nodes.iter().filter_map(|node| read(self, Item { node, shape, ..item })).collect();
        (values.len() == nodes.len()).then_some(values)
    }

    /// A map of anything, whose text is read with `read`. What fails is left out.
    pub(super) fn data(&mut self, item: Item<'_>, read: ReadText<Self>) -> JobData {
        // Through an API, `null` is a value like any other, since there is no earlier layer to unset.
        let keeps_null = self.placeholders.is_none();
        let entries = item.node.entries().iter().filter(|entry| keeps_null || !entry.node.is_null());
        let mut data: JobData = entries
            .filter_map(|entry| Some((entry.key.to_string(), self.json(Item::new(entry, Shape::Data), read)?)))
            .collect();
        // Equal data must have one digest, even in a program that turns on serde_json's `preserve_order`.
        data.sort_keys();
        data
    }

    pub fn plain_json(&mut self, node: &Node) -> Option<Json> {
        self.json(Item { key: "", key_span: node.span, shape: Shape::Data, node }, Self::string)
    }

    fn json(&mut self, item: Item<'_>, read: ReadText<Self>) -> Option<Json> {
        Some(match &item.node.value {
            Value::Broken => return None,
            Value::Map(_) => self.data(item, read).into(),
            Value::List(nodes) => nodes.iter().filter_map(|node| self.json(Item { node, ..item }, read)).collect(),
            _ if item.node.is_null() || item.node.is_blank() => Json::Null,
            Value::Scalar(text, Style::Plain) if !text.contains("${") => infer(text),
            Value::Scalar(text, Style::Typed) => text.parse().unwrap_or_else(|_| text.as_str().into()),
            Value::Scalar(..) => read(self, item)?.into(),
        })
    }
}
