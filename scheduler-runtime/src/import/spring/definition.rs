//! Beans and their values, as they are written.

use std::sync::Arc;

use indexmap::IndexMap;

use crate::config::syntax::Span;
use crate::import::names::{capitalized, simple_name};
use crate::import::xml::{Attribute, Element};

#[derive(Clone)]
pub struct Bean {
    /// Its place, which is also its identity.
    pub span: Span,
    /// Its id first, then its other names.
    pub names: Vec<String>,
    /// For an element such as `util:list`, that name.
    pub class: String,
    pub parent: Option<String>,
    pub factory_method: Option<String>,
    pub is_abstract: bool,
    pub autowires_by_type: bool,
    pub arguments: Vec<Value>,
    pub properties: IndexMap<String, Value>,
}

#[derive(Clone)]
pub struct Value {
    pub span: Span,
    pub kind: Kind,
    /// Whether a list or a map adds to its parent's.
    pub merges: bool,
}

#[derive(Clone)]
pub enum Kind {
    Text(Arc<str>),
    Ref(Arc<str>),
    Bean(Arc<Bean>),
    List(Arc<[Value]>),
    Map(Arc<[(String, Value)]>),
    Null,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    Scheduler,
    Trigger,
    Job,
    Placeholders,
    Other,
}

impl Bean {
    pub fn read(element: &Element) -> Self {
        let is_plain = element.name == "bean";
        let aliases = element.get("name").filter(|_| is_plain).unwrap_or_default().split([',', ';', ' ', '\n', '\t']);
        let mut bean = Self {
            span: element.span,
            names: element
                .get("id")
                .into_iter()
                .chain(aliases)
                .filter(|name| !name.is_empty())
                .map(Into::into)
                .collect(),
            class: element.get("class").unwrap_or_default().into(),
            parent: element.get("parent").map(Into::into),
            factory_method: element.get("factory-method").map(Into::into),
            is_abstract: element.get("abstract") == Some("true"),
            autowires_by_type: element.get("autowire") == Some("byType"),
            arguments: Vec::new(),
            properties: IndexMap::new(),
        };
        if is_plain {
            bean.read_members(element)
        } else {
            bean.read_attributes(element)
        }
        bean
    }

    fn read_members(&mut self, element: &Element) {
        for attribute in element.attributes.iter().filter(|attribute| matches!(attribute.space.as_str(), "p" | "c")) {
            let (name, value) = match attribute.name.strip_suffix("-ref") {
                Some(name) => (name, Value::reference(attribute)),
                None => (attribute.name.as_str(), Value::text(&attribute.value, attribute.span)),
            };
            if attribute.space == "p" {
                drop(self.properties.insert(camel_case(name), value))
            } else {
                self.arguments.push(value)
            }
        }
        let mut arguments = Vec::new();
        for child in &element.children {
            match (child.name.as_str(), child.get("name")) {
                ("property", Some(name)) => drop(self.properties.insert(property_name(name), Value::within(child))),
                ("constructor-arg", _) => {
                    arguments.push((child.get("index").and_then(|it| it.parse().ok()), Value::within(child)))
                }
                _ => {}
            }
        }
        arguments.sort_by_key(|(index, _)| index.unwrap_or(usize::MAX));
        self.arguments.extend(arguments.into_iter().map(|(_, value)| value));
    }

    /// An element of another namespace has its attributes as properties, and a collection as its argument.
    fn read_attributes(&mut self, element: &Element) {
        self.class = format!("{}:{}", element.space, element.name);
        let attributes = element.attributes.iter().filter(|attribute| attribute.name != "id");
        self.properties = attributes.map(|it| (camel_case(&it.name), Value::text(&it.value, it.span))).collect();
        self.arguments.extend(Value::collection(element));
    }

    pub fn name(&self) -> Option<&str> {
        self.names.first().map(String::as_str)
    }

    /// Its class, without the package.
    pub fn kind(&self) -> &str {
        simple_name(&self.class)
    }

    /// What a message calls it.
    pub fn label(&self) -> &str {
        self.name().unwrap_or(self.kind())
    }

    pub fn is_standard(&self) -> bool {
        self.class.starts_with("org.springframework.") || self.class.starts_with("org.quartz.")
    }

    /// Applications subclass these beans, so a class counts by how its name ends, or by its properties.
    pub fn role(&self) -> Role {
        let (kind, has) = (self.kind(), |name| self.properties.contains_key(name));
        let ends = |endings: &[&str]| endings.iter().any(|ending| kind.ends_with(ending));
        let is_quartz = self.class.starts_with("org.quartz.");
        if ends(&["SchedulerFactoryBean", "SchedulerAccessorBean"]) || has("triggers") && kind.contains("Scheduler") {
            Role::Scheduler
        } else if ends(&["TriggerFactoryBean", "TriggerBean"])
            || is_quartz && ends(&["Trigger", "TriggerImpl"])
            || has("jobDetail") && has("cronExpression")
        {
            Role::Trigger
        } else if ends(&["JobDetailFactoryBean", "JobDetailBean", "JobDetailImpl"]) || has("jobClass") {
            Role::Job
        } else if ends(&["PlaceholderConfigurer", ":property-placeholder"]) {
            Role::Placeholders
        } else {
            Role::Other
        }
    }

    /// This bean, with what it does not say taken from `parent`.
    pub fn over(mut self, parent: &Self) -> Self {
        if self.class.is_empty() {
            self.class.clone_from(&parent.class);
        }
        if self.arguments.is_empty() {
            self.arguments.clone_from(&parent.arguments);
        }
        self.factory_method = self.factory_method.or_else(|| parent.factory_method.clone());
        self.parent.clone_from(&parent.parent);
        for (name, inherited) in &parent.properties {
            match self.properties.get_mut(name) {
                None => drop(self.properties.insert(name.clone(), inherited.clone())),
                Some(own) if own.merges => {
                    own.merges = inherited.merges;
                    match (&mut own.kind, &inherited.kind) {
                        (Kind::List(own), Kind::List(first)) => *own = first.iter().chain(&**own).cloned().collect(),
                        (Kind::Map(own), Kind::Map(first)) => *own = first.iter().chain(&**own).cloned().collect(),
                        _ => {}
                    }
                }
                Some(_) => {}
            }
        }
        self
    }

    /// About how many bytes a copy of it takes.
    pub fn weight(&self) -> usize {
        let items = |value: &Value| match &value.kind {
            Kind::List(items) if value.merges => items.len() * size_of::<Value>(),
            Kind::Map(entries) if value.merges => entries.iter().map(|(key, _)| key.len() + size_of::<Value>()).sum(),
            _ => 0,
        };
        self.properties.iter().map(|(name, value)| name.len() + size_of::<Value>() + items(value)).sum()
    }
}

impl Value {
    pub fn new(kind: Kind, span: Span) -> Self {
        Self { span, kind, merges: false }
    }

    pub fn text(text: &str, span: Span) -> Self {
        Self::new(Kind::Text(text.into()), span)
    }

    fn reference(attribute: &Attribute) -> Self {
        Self::new(Kind::Ref(attribute.value.trim().into()), attribute.span)
    }

    /// The value of a `property`, a `constructor-arg` or an `entry`.
    fn within(holder: &Element) -> Self {
        if let Some(attribute) = holder.attribute("value") {
            return Self::text(&attribute.value, attribute.span);
        }
        let reference = holder.attribute("ref").or_else(|| holder.attribute("value-ref"));
        let child =
            || holder.children.iter().find(|child| !matches!(child.name.as_str(), "description" | "meta" | "key"));
        reference.map(Self::reference).or_else(|| child().map(Self::read)).unwrap_or(Self::new(Kind::Null, holder.span))
    }

    fn read(element: &Element) -> Self {
        let named = || ["bean", "local", "parent"].iter().find_map(|name| element.get(name)).unwrap_or_default();
        let kind = match element.name.as_str() {
            "value" => Kind::Text(element.text.as_str().into()),
            "idref" => Kind::Text(named().into()),
            "ref" => Kind::Ref(named().into()),
            "null" => Kind::Null,
            "list" | "set" | "array" | "map" | "props" => {
                return Self::collection(element).unwrap_or(Self::new(Kind::Null, element.span));
            }
            _ => Kind::Bean(Arc::new(Bean::read(element))),
        };
        Self::new(kind, element.span)
    }

    fn collection(element: &Element) -> Option<Self> {
        let members = element.children.iter().filter(|child| child.name != "description");
        let entry = |child: &Element| {
            let inner_key = || child.child("key")?.child("value").map(|key| key.text.trim());
            let key = child.get("key").or_else(inner_key).or(child.get("key-ref")).unwrap_or_default();
            (
                key.into(),
                if child.name == "prop" { Self::text(child.text.trim(), child.span) } else { Self::within(child) },
            )
        };
        let kind = match element.name.as_str() {
            "list" | "set" | "array" => Kind::List(members.map(Self::read).collect()),
            "map" | "props" | "properties" => Kind::Map(members.map(entry).collect()),
            _ => return None,
        };
        Some(Self { span: element.span, kind, merges: element.get("merge") == Some("true") })
    }
}

/// Java finds a setter whichever case the first letter has.
pub fn property_name(name: &str) -> String {
    let mut letters = name.chars();
    letters.next().into_iter().flat_map(char::to_lowercase).chain(letters).collect()
}

fn camel_case(name: &str) -> String {
    property_name(&name.split('-').map(capitalized).collect::<String>())
}
