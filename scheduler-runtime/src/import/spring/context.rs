//! Gathers the beans of each file and of those that it imports, and finds them again by name.

use std::sync::Arc;

use super::Context;
use super::definition::Bean;
use crate::config::syntax::{MAX_DEPTH, Span};
use crate::import::files::File;
use crate::import::findings::Known;
use crate::import::xml::Element;

impl Context<'_, '_> {
    pub(super) fn load(&mut self, file: &File, root: &Element) {
        if self.importer.files.first_use(file) {
            let load = |context: &mut Self| {
                context.load_beans(root);
                Ok(())
            };
            self.nested(root.span, load).ok();
        }
    }

    fn load_beans(&mut self, beans: &Element) {
        if beans.get("profile").is_some_and(|profiles| !self.importer.is_active(profiles, beans.span)) {
            return;
        }
        for element in &beans.children {
            match (element.space.as_str(), element.name.as_str()) {
                (_, "description") => {}
                (_, "beans") => self.load_beans(element),
                (_, "import") => self.import(element),
                (_, "alias") => self.aliases.extend(
                    element.get("alias").zip(element.get("name")).map(|(alias, name)| (alias.into(), name.into())),
                ),
                (_, "scheduled-tasks") => {
                    self.scheduled.extend(element.children.iter().map(|task| Arc::new(Bean::read(task))))
                }
                ("task", "annotation-driven") => {
                    let message = "methods with @Scheduled are in Java's sources: give each a `#[scheduled]` with `cron_dialect = \"spring\"`";
                    self.importer.findings.person(element.span, message);
                }
                ("task", "scheduler") => {
                    self.importer
                        .findings
                        .no_meaning(element.span, "`task:scheduler`: tasks share the scheduler's threads");
                }
                _ => {
                    let mut bean = Bean::read(element);
                    let by_default = matches!(element.get("autowire"), None | Some("default"));
                    bean.autowires_by_type |= by_default && beans.get("default-autowire") == Some("byType");
                    self.register(bean);
                }
            }
        }
    }

    fn import(&mut self, element: &Element) {
        let Ok(location) = self.importer.resolve_plain(element.get("resource").unwrap_or_default(), element.span)
        else {
            return;
        };
        for file in self.importer.open_resources(&location, None, element.span) {
            if self.importer.files.is_used(file.source) {
                continue;
            }
            match self.importer.parse_xml(&file) {
                Some(root) if root.name == "beans" => {
                    self.importer.findings.mapped(element.span, format!("read {}", file.path.display()));
                    self.load(&file, &root);
                }
                Some(_) => self
                    .importer
                    .findings
                    .person(element.span, format!("{} is not a Spring context", file.path.display())),
                None => {}
            }
        }
    }

    fn register(&mut self, bean: Bean) {
        let name = bean.name().map_or_else(|| format!(" {}", self.beans.len()), Into::into);
        self.aliases.extend(
            bean.names.iter().skip(1).filter(|alias| **alias != name).map(|alias| (alias.clone(), name.clone())),
        );
        if let Some(earlier) = self.beans.insert(name, Arc::new(bean)) {
            self.importer.findings.no_meaning(
                earlier.span,
                format!("a later bean `{}` replaces this one, as in Spring", earlier.label()),
            );
        }
    }

    /// The bean with that name or alias, as it is written.
    pub(super) fn declared(&self, name: &str) -> Option<Arc<Bean>> {
        let names = std::iter::successors(Some(name), |name| self.aliases.get(*name).map(String::as_str));
        names.take(MAX_DEPTH).find_map(|name| self.beans.get(name)).cloned()
    }

    /// A bean with all that its parents give it.
    pub(super) fn inherited(&mut self, bean: &Arc<Bean>) -> Known<Arc<Bean>> {
        let mut whole = Arc::clone(bean);
        for _ in 0..MAX_DEPTH {
            let Some(name) = &whole.parent else { return Ok(whole) };
            let Some(parent) = self.declared(name) else {
                let message =
                    format!("`{}` is left out, since its parent `{name}` is not in these files", bean.label());
                return self.importer.findings.unknown(bean.span, message);
            };
            whole = Arc::new(Arc::unwrap_or_clone(whole).over(&parent));
            self.importer.findings.copy(whole.weight(), bean.span)?;
        }
        self.importer.findings.broken(
            bean.span,
            format!("the parents of `{}` go round in a circle", bean.label()),
            "remove one `parent`",
        )
    }

    /// Does `work` one level deeper in imports or references.
    pub(super) fn nested<T>(&mut self, span: Span, work: impl FnOnce(&mut Self) -> Known<T>) -> Known<T> {
        self.importer.findings.copy(0, span)?;
        if self.depth >= MAX_DEPTH {
            let message = format!("references go more than {MAX_DEPTH} deep here");
            return self.importer.findings.broken(span, message, "look for beans that refer to each other");
        }
        self.depth += 1;
        let outcome = work(self);
        self.depth -= 1;
        outcome
    }
}
