//! What a bean's properties hold, through references, placeholders and Spring's helper beans.

use std::str::FromStr;
use std::sync::Arc;

use indexmap::IndexMap;

use super::Context;
use super::definition::{Bean, Kind, Value};
use crate::config::syntax::Span;
use crate::import::findings::Known;
use crate::import::names::simple_name;
use crate::import::properties::{Resolved, lacking};

/// Classes whose beans are no more than their argument, or their one property.
const WRAPPERS: &str = "util:list util:set util:map ListFactoryBean SetFactoryBean MapFactoryBean ArrayList LinkedList \
                        HashSet LinkedHashSet HashMap LinkedHashMap TreeMap JobDataMap String Integer Long Boolean \
                        Double CronExpression ClassPathResource FileSystemResource";

/// The properties of a bean that have not been read yet.
pub struct Unread {
    pub bean: Arc<Bean>,
    left: IndexMap<String, Value>,
}

impl Unread {
    /// A property that is `<null/>` is as good as none.
    pub fn take(&mut self, name: &str) -> Option<Value> {
        self.left.shift_remove(name).filter(|value| !matches!(value.kind, Kind::Null))
    }

    pub fn take_any(&mut self, names: &[&str]) -> Option<Value> {
        names.iter().find_map(|name| self.take(name))
    }
}

impl Context<'_, '_> {
    /// Begins to read a bean.
    pub(super) fn open(&mut self, bean: &Arc<Bean>) -> Unread {
        self.used.insert(bean.span);
        Unread { bean: Arc::clone(bean), left: bean.properties.clone() }
    }

    /// Reports the properties that are left. `meaningless` has reasons, each with the names that it is for.
    pub(super) fn close(&mut self, Unread { bean, left }: Unread, meaningless: &[(&str, &str)]) {
        let findings = &mut self.importer.findings;
        if !bean.is_standard() && !bean.class.contains(':') {
            findings.person(
                bean.span,
                format!("{} is read as the class of Spring's that it resembles: check what it adds", bean.class),
            );
        }
        for (name, value) in left {
            match meaningless.iter().find(|(_, names)| names.split(' ').any(|known| known == name)) {
                Some((why, _)) => findings.no_meaning(value.span, format!("`{name}` of `{}`: {why}", bean.label())),
                None => findings.person(value.span, format!("`{name}` of `{}` is not carried over", bean.label())),
            }
        }
    }

    /// The value behind references and wrappers. It is a `Ref` only if no file has that bean.
    pub(super) fn follow(&mut self, value: &Value) -> Known<Value> {
        let bean = match &value.kind {
            Kind::Bean(bean) => Arc::clone(bean),
            Kind::Ref(name) => {
                let name = self.importer.resolve_plain(name, value.span)?;
                match self.declared(&name) {
                    Some(bean) => bean,
                    None => return Ok(Value::new(Kind::Ref(name.into()), value.span)),
                }
            }
            _ => return Ok(value.clone()),
        };
        let bean = self.inherited(&bean)?;
        let inner = match (bean.kind(), bean.arguments.first().or(bean.properties.values().next())) {
            ("util:constant" | "FieldRetrievingFactoryBean", field) => match field.map(|field| &field.kind) {
                Some(Kind::Text(field)) => Value::text(constant(field), bean.span),
                _ => Value::text(constant(bean.label()), bean.span),
            },
            (kind, Some(inner)) if WRAPPERS.split(' ').any(|wrapper| wrapper == kind) => inner.clone(),
            _ => return Ok(Value::new(Kind::Bean(bean), value.span)),
        };
        self.used.insert(bean.span);
        self.nested(value.span, |context| context.follow(&inner))
    }

    pub(super) fn bean(&mut self, value: &Value, what: &str) -> Known<Arc<Bean>> {
        match self.follow(value)? {
            Value { kind: Kind::Bean(bean), .. } => Ok(bean),
            other => self.unexpected(&other, what),
        }
    }

    /// A list's items. A single value is a list of one.
    pub(super) fn list(&mut self, value: &Value) -> Known<Vec<Value>> {
        let followed = self.follow(value)?;
        Ok(match followed.kind {
            Kind::List(items) => items.to_vec(),
            Kind::Null => Vec::new(),
            _ => vec![value.clone()],
        })
    }

    pub(super) fn map(&mut self, value: &Value) -> Known<Arc<[(String, Value)]>> {
        match self.follow(value)? {
            Value { kind: Kind::Map(entries), .. } => Ok(entries),
            Value { kind: Kind::Bean(bean), .. } if bean.kind() == "JobDataMap" => Ok(Arc::default()),
            other => self.unexpected(&other, "a map"),
        }
    }

    /// Text with its placeholders and expressions worked out, as far as they can be.
    pub(super) fn resolved(&mut self, text: &str, span: Span) -> Known<Resolved> {
        let resolved = self.importer.resolve(text, span)?;
        match resolved.plain() {
            Ok(plain) if plain.contains("#{") => self.evaluate(&plain, span),
            _ => Ok(resolved),
        }
    }

    /// Text without the space around it.
    pub(super) fn text(&mut self, value: &Value) -> Known<String> {
        match self.follow(value)? {
            Value { kind: Kind::Text(text), span, .. } => match self.resolved(&text, span)?.plain() {
                Ok(text) => Ok(text.trim().into()),
                Err(name) => self.importer.findings.unknown(span, lacking(name)),
            },
            other => self.unexpected(&other, "text"),
        }
    }

    /// The text of a property that nothing else depends on. If it cannot be had, the findings say so.
    pub(super) fn optional_text(&mut self, bean: &mut Unread, name: &str) -> Option<String> {
        bean.take(name).and_then(|value| self.text(&value).ok()).filter(|text| !text.is_empty())
    }

    pub(super) fn number<T: FromStr>(&mut self, bean: &mut Unread, name: &str) -> Known<Option<T>> {
        let Some(value) = bean.take(name) else { return Ok(None) };
        let text = self.text(&value)?;
        self.importer.parsed(&text, &format!("a number that `{name}` can be"), value.span).map(Some)
    }

    pub(super) fn flag(&mut self, bean: &mut Unread, name: &str) -> Known<Option<bool>> {
        bean.take(name).map(|value| self.truth(&value)).transpose()
    }

    pub(super) fn truth(&mut self, value: &Value) -> Known<bool> {
        let text = self.text(value)?;
        self.importer.chosen(&text, "true or false", value.span)
    }

    pub(super) fn unexpected<T>(&mut self, value: &Value, wanted: &str) -> Known<T> {
        let message = match &value.kind {
            Kind::Ref(name) => {
                format!("the bean `{name}` is not in these files: import again with the file that has it")
            }
            Kind::Bean(bean) => format!("only Java can tell what `{}` gives for {wanted}", bean.label()),
            _ => format!("{wanted} was expected here"),
        };
        self.importer.findings.unknown(value.span, message)
    }
}

/// One of Quartz's constants, as text that the property which takes it can read.
pub fn constant(field: &str) -> &str {
    match simple_name(field) {
        "REPEAT_INDEFINITELY" => "-1",
        "DEFAULT_PRIORITY" => "5",
        "DEFAULT_GROUP" => "DEFAULT",
        name => name,
    }
}
