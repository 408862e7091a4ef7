//! The file's JSON Schema, from the key tables.

use serde_json::{Map, Value as Json, json};

use super::keys::{Field, ROOT, Record, Shape};

/// A JSON Schema for `applicationContext.yaml` and its TOML twin, with which editors complete and check them.
pub fn schema() -> Json {
    let mut definitions = first_definitions();
    let mut root = describe(&ROOT, &mut definitions);
    root["$schema"] = "http://json-schema.org/draft-07/schema#".into();
    root["title"] = "applicationContext".into();
    root["description"] = "The jobs, triggers and settings of a scheduler.".into();
    root["patternProperties"]["^(x-.*|\\$schema)$"] = json!({ "description": "Ignored: a place for YAML anchors." });
    root["definitions"] = definitions.into();
    root
}

/// The schemas of the bodies that the admin API takes, and of all that those refer to, by name.
#[cfg(feature = "admin")]
pub(crate) fn api_schemas() -> Map<String, Json> {
    use super::keys::{API_JOB, CALENDAR, TRIGGER};
    let mut definitions = first_definitions();
    for record in [&API_JOB, &TRIGGER, &CALENDAR] {
        reference(record, &mut definitions);
    }
    definitions
}

fn first_definitions() -> Map<String, Json> {
    let mut definitions = Map::new();
    definitions.insert(
        "placeholderOrNull".into(),
        json!({
            "description": "A ${name:default} placeholder, or null to unset what an earlier layer has set.",
            "type": ["string", "null"],
            "pattern": "\\$\\{",
        }),
    );
    definitions
}

fn describe(record: &Record, definitions: &mut Map<String, Json>) -> Json {
    let (mut properties, mut other_spellings) = (Map::new(), Map::new());
    let home = if record.id == ROOT.id { "#".into() } else { format!("#/definitions/{}", record.id) };
    for field in record.fields() {
        let mut property = of_shape(field.shape, definitions);
        property["description"] = field.about.into();
        properties.insert(field.name.into(), property);
        if let Some(pattern) = spellings(field) {
            other_spellings.insert(pattern, json!({ "$ref": format!("{home}/properties/{}", field.name) }));
        }
    }
    json!({ "type": ["object", "null"], "properties": properties, "patternProperties": other_spellings, "additionalProperties": false })
}

/// A pattern for the field's other names, and for each name in kebab case and snake case.
fn spellings(field: &Field) -> Option<String> {
    let separated = |name: &str| {
        let letter =
            |c: char| if c.is_ascii_uppercase() { format!("[-_]{}", c.to_ascii_lowercase()) } else { c.into() };
        Some(name.chars().map(letter).collect::<String>()).filter(|pattern| pattern != name)
    };
    let patterns: Vec<_> =
        field.aliases.iter().map(ToString::to_string).chain(field.names().filter_map(separated)).collect();
    (!patterns.is_empty()).then(|| format!("^({})$", patterns.join("|")))
}

fn of_shape(shape: Shape, definitions: &mut Map<String, Json>) -> Json {
    let or_placeholder = |typed: Json| json!({ "anyOf": [typed, { "$ref": "#/definitions/placeholderOrNull" }] });
    match shape {
        Shape::Text => json!({ "type": ["string", "number", "boolean", "null"] }),
        Shape::Flag => or_placeholder(json!({ "type": "boolean" })),
        Shape::Integer(least) => or_placeholder(json!({ "type": "integer", "minimum": least })),
        Shape::Number => or_placeholder(json!({ "type": "number" })),
        Shape::Duration => json!({ "type": ["string", "null"] }),
        Shape::Millis => json!({ "type": ["string", "integer", "null"] }),
        // Quartz's constants are all in capitals.
        Shape::Choice(words) => {
            json!({ "anyOf": [{ "enum": words() }, { "type": ["string", "null"], "pattern": "^[A-Z_-]+$|\\$\\{" }] })
        }
        Shape::Concurrency => or_placeholder(
            json!({ "anyOf": [{ "enum": [false, true, "perTrigger"] }, { "type": "integer", "minimum": 1 }] }),
        ),
        Shape::List(item) => json!({ "type": ["array", "string", "null"], "items": of_shape(*item, definitions) }),
        Shape::Record(record) => json!({ "allOf": [reference(record, definitions)] }),
        Shape::NameOr(record) => json!({ "anyOf": [{ "type": "string" }, reference(record, definitions)] }),
        Shape::Named(value) | Shape::Keyed(value) => {
            json!({ "type": ["object", "null"], "additionalProperties": of_shape(*value, definitions) })
        }
        Shape::Flat => json!({ "type": ["object", "null"] }),
        Shape::Data => json!({}),
    }
}

fn reference(record: &Record, definitions: &mut Map<String, Json>) -> Json {
    if !definitions.contains_key(record.id) {
        // Taken first, since a calendar's base is a calendar.
        definitions.insert(record.id.into(), Json::Null);
        let described = describe(record, definitions);
        definitions.insert(record.id.into(), described);
    }
    json!({ "$ref": format!("#/definitions/{}", record.id) })
}
