//! Beans and listeners.

use super::{Item, Reader};
use crate::config::ListenerDefinition;
use crate::config::diagnostics::Problem;
use crate::config::syntax::{Style, Value};
use crate::model::{Declarations, Key};
use crate::registry::BeanDefinition;
use crate::rules::validate;

impl Reader<'_> {
    pub(super) fn bean(&mut self, item: Item<'_>) -> Option<BeanDefinition> {
        self.check(item, validate::name("the bean's name", item.key));
        let properties =
            item.get("properties").map(|properties| self.data(properties, Self::private)).unwrap_or_default();
        Some(BeanDefinition { name: item.key.into(), class: self.required(item, "class", Self::name)?, properties })
    }

    pub(super) fn listener(&mut self, item: Item<'_>, declared: &Declarations) -> Option<ListenerDefinition> {
        self.check(item, validate::name("the listener's name", item.key));
        let class = self.required(item, "class", Self::name);
        let properties = item.get("properties").map(|properties| {
            // A `command` listener's `shell` is a shell's to expand, like a job's.
            let mut node = properties.node.clone();
            if let (Some("command"), Value::Map(entries)) = (class.as_deref(), &mut node.value) {
                for entry in entries.iter_mut().filter(|entry| entry.key == "shell") {
                    if let Value::Scalar(_, style @ (Style::Plain | Style::Text)) = &mut entry.node.value {
                        *style = Style::Expanded;
                    }
                }
            }
            let mut data = self.data(Item { node: &node, ..properties }, Self::private);
            // It also runs where a job does: in the file's folder, or in one that is named from there.
            if class.as_deref() == Some("command") {
                let is_folder = |key: &&String| key.replace(['-', '_'], "").eq_ignore_ascii_case("workingDirectory");
                let key = data.keys().find(is_folder).cloned().unwrap_or_else(|| "workingDirectory".into());
                if let Some(folder) = data.get(&key).map_or(Some("."), |folder| folder.as_str()) {
                    data.insert(key, self.beside(node.span, folder).to_string_lossy().into());
                }
            }
            data
        });
        let events = self.optional(item, "events", |reader, events| reader.list(events, Self::choice));
        let jobs = self.patterns(item, "jobs", |key| declared.jobs.contains_key(key));
        let triggers = self.patterns(item, "triggers", |key| declared.triggers.contains_key(key));
        Some(ListenerDefinition {
            name: item.key.into(),
            class: class?,
            events: events.unwrap_or_default(),
            jobs,
            triggers,
            properties: properties.unwrap_or_default(),
        })
    }

    fn patterns(&mut self, listener: Item<'_>, key: &str, is_declared: impl Fn(&Key) -> bool) -> Vec<String> {
        let read = |reader: &mut Self, item: Item<'_>| {
            let (pattern, span) = (reader.string(item)?, item.node.span);
            if pattern != "*" && pattern.strip_suffix("/*").unwrap_or(&pattern).contains('*') {
                let problem = Problem::new(span, format!("`*` cannot stand for a part of a name, as in `{pattern}`"));
                return reader.fail(problem.help("write a key, `group/*` or `*`"));
            }
            if !pattern.contains('*') && !is_declared(&Key::from(&pattern)) {
                let problem = Problem::new(span, format!("`{pattern}` is not one of the declared {key}"));
                reader.report.note(problem.help("check its spelling, unless it is made through the API"));
            }
            Some(pattern)
        };
        self.optional(listener, key, |reader, list| reader.list(list, read)).unwrap_or_default()
    }
}
