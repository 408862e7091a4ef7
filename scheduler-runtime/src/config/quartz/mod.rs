//! Quartz's `org.quartz.*` keys. Each is applied, listed as having no meaning here, or refused.

pub(crate) mod jdbc;
mod meaning;
mod store;

use serde_json::Value as Json;

use self::meaning::Meaning;
use super::Diagnostics;
use super::diagnostics::{Problem, Report, Source};
use super::keys::{Shape, binds};
use super::layers::{Ranks, normalize_layer, properties_layer};
use super::read::{Item, Reader};
use super::syntax::{Entry, Node, Span, Style};

/// The `scheduler` section that says what a `quartz.properties` does, and a note for each key with no meaning here.
///
/// Placeholders are left as they are. `name` is the file's, for messages.
///
/// # Errors
///
/// If a key is unknown, or asks for something that this scheduler does not do.
pub fn quartz_settings(name: &str, text: &str) -> Result<(Json, Diagnostics), Diagnostics> {
    let mut report = Report::default();
    let mut problems = Vec::new();
    let span = report.add_source(Source::new(name, text.into(), None));
    let layer = properties_layer(text, span.source, &mut problems).filter(Node::is_map);
    problems.into_iter().for_each(|problem| report.error(problem));
    let mut tree = normalize_layer(layer.unwrap_or(Node::map(span, Vec::new())), &mut report);
    let mut reader = Reader::new(&mut report, None);
    apply(&mut tree, &Ranks::new(), &mut reader);
    let mut section = tree.take("scheduler").map_or(Node::map(span, Vec::new()), |section| section.node);
    section.take("quartzProperties");
    let section = reader.plain_json(&section).unwrap_or_default();
    if report.has_errors() { Err(report.errors()) } else { Ok((section, report.notes())) }
}

/// Writes what the Quartz keys say into the `scheduler` section, except where the same or a later layer has said it.
pub(super) fn apply(tree: &mut Node, ranks: &Ranks, reader: &mut Reader<'_>) {
    let Some(section) = tree.at("scheduler.quartzProperties") else { return };
    let keys = Keys(section.node.live_entries().filter_map(|entry| Key::new(entry, reader)).collect());
    let has_url = tree.at("scheduler.jobStore.url").is_some();
    let store = store::choose(&keys, has_url, reader);
    let mut settings = Vec::from_iter(store.url.map(|url| ("jobStore.url".to_owned(), url)));

    for key in &keys.0 {
        let (span, value) = (key.entry.span, &key.entry.node);
        match meaning::of(key, &keys, store.data_source.as_deref(), reader) {
            Meaning::Store => {}
            Meaning::Settings(paths) => settings.extend(paths.iter().map(|path| (path.to_string(), value.clone()))),
            Meaning::Rewritten(path, text) => {
                settings.push((path.into(), Node::scalar(value.span, text, Style::Expanded)))
            }
            Meaning::Context(name) => settings.push((format!("context.{name}"), value.clone())),
            Meaning::None(why) => {
                reader.report.note(Problem::new(span, format!("`{}` has no meaning here: {why}", key.entry.key)))
            }
            Meaning::Refused(help) => {
                reader.report.error(Problem::new(span, format!("`{}` cannot be honoured", key.entry.key)).help(help))
            }
            Meaning::Unknown => unknown(key.entry, reader),
        }
    }
    let rank = |span: Span| ranks.get(&span.source);
    for (path, node) in settings {
        // A context key may hold dots of its own.
        let (path, name) = path
            .split_once('.')
            .map_or(("scheduler".into(), path.as_str()), |(map, name)| (format!("scheduler.{map}"), name));
        let siblings = tree.at(&path).map_or(&[][..], |map| map.node.entries());
        if siblings.iter().all(|own| own.key != name || rank(own.span) < rank(node.span)) {
            tree.put(path.split('.').chain([name]), node);
        }
    }
}

fn unknown(entry: &Entry, reader: &mut Reader<'_>) {
    let written = entry.key.splitn(3, '.').last().unwrap_or_default();
    let help = match reader.report.suggest(written, meaning::known_keys()) {
        Some(nearest) => format!("did you mean `org.quartz.{nearest}`?"),
        None if entry.key.contains("org.quartz.") => "remove it".into(),
        None => "only org.quartz.* keys belong here; values for placeholders go under `properties`".into(),
    };
    reader.report.error(Problem::new(entry.span, format!("Quartz has no key `{}`", entry.key)).help(help));
}

struct Key<'n> {
    /// What follows `org.quartz.`.
    name: &'n str,
    entry: &'n Entry,
}

impl<'n> Key<'n> {
    fn new(entry: &'n Entry, reader: &mut Reader<'_>) -> Option<Self> {
        let key = entry.key.strip_prefix("spring.quartz.properties.").unwrap_or(&entry.key);
        let name = after(key, "org.quartz.");
        if name.is_none() {
            unknown(entry, reader);
        }
        name.map(|name| Self { name, entry })
    }

    fn item(&self) -> Item<'n> {
        Item::new(self.entry, Shape::Text)
    }
}

struct Keys<'n>(Vec<Key<'n>>);

impl<'n> Keys<'n> {
    fn get(&self, name: &str) -> Option<&Key<'n>> {
        self.0.iter().rfind(|key| binds(name, key.name))
    }
}

/// What follows `prefix`, in any letter case.
fn after<'t>(text: &'t str, prefix: &str) -> Option<&'t str> {
    text.split_at_checked(prefix.len()).filter(|(head, _)| head.eq_ignore_ascii_case(prefix)).map(|(_, rest)| rest)
}
