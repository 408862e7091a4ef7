//! Beans as a file declares them, and the order in which to build them.

use std::collections::HashMap;

use serde_json::Value;
use smol_str::SmolStr;

use crate::Error;
use crate::model::JobData;

/// An entry of a file's `beans`.
#[derive(Clone, Debug, PartialEq)]
pub struct BeanDefinition {
    /// What `targetObject` and `{ ref: name }` call it.
    pub name: SmolStr,
    /// A type marked `#[component(config)]`.
    pub class: SmolStr,
    /// What the type is deserialized from. `{"ref": name}` stands for another bean.
    pub properties: JobData,
}

impl BeanDefinition {
    pub(super) fn references(&self) -> Vec<&str> {
        references(&self.properties)
    }
}

/// The names in each `{ ref: name }`, at any depth.
pub(super) fn references(properties: &JobData) -> Vec<&str> {
    let mut names = Vec::new();
    let mut pending: Vec<_> = properties.values().collect();
    while let Some(value) = pending.pop() {
        match value {
            Value::Object(map) => match map.get("ref") {
                Some(Value::String(name)) if map.len() == 1 => names.push(name.as_str()),
                _ => pending.extend(map.values()),
            },
            Value::Array(items) => pending.extend(items),
            _ => {}
        }
    }
    names
}

/// Each definition after those that it refers to, and an error for each cycle.
pub(super) fn dependency_order(definitions: &[BeanDefinition]) -> (Vec<&BeanDefinition>, Vec<(SmolStr, Error)>) {
    enum Visit {
        Open { depth: usize },
        Done,
    }
    let by_name: HashMap<_, _> = definitions.iter().map(|definition| (definition.name.as_str(), definition)).collect();
    let mut visits = HashMap::new();
    let (mut order, mut cycles) = (Vec::new(), Vec::new());
    for root in definitions {
        if visits.contains_key(&root.name) {
            continue;
        }
        visits.insert(&root.name, Visit::Open { depth: 0 });
        let mut path = vec![(root, root.references())];
        while let Some((current, references)) = path.last_mut() {
            let Some(reference) = references.pop() else {
                visits.insert(&current.name, Visit::Done);
                order.push(*current);
                path.pop();
                continue;
            };
            let Some(&next) = by_name.get(reference) else { continue };
            match visits.get(&next.name) {
                Some(Visit::Done) => {}
                Some(&Visit::Open { depth }) => {
                    let circle: Vec<_> = path[depth..].iter().map(|(bean, _)| &*bean.name).chain([reference]).collect();
                    let error = Error::invalid(format_args!("beans refer to each other: {}", circle.join(" -> ")))
                        .with_field("properties")
                        .with_help("a bean is built after those that it refers to, so remove one `ref` of this cycle");
                    cycles.push((next.name.clone(), error));
                }
                None => {
                    visits.insert(&next.name, Visit::Open { depth: path.len() });
                    path.push((next, next.references()));
                }
            }
        }
    }
    (order, cycles)
}
