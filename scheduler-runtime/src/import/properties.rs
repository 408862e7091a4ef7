//! Properties from `.properties` and YAML files, and Spring's `${name:default}` over them.

use std::collections::HashSet;
use std::ops::Range;
use std::sync::Arc;

use indexmap::IndexMap;

use super::Importer;
use super::files::{File, Format};
use super::findings::{Known, some_of};
use crate::config::keys::binds;
use crate::config::syntax::{Budget, MAX_DEPTH, Node, Span, Value, properties, yaml};
use crate::rules::placeholders::split;

#[derive(Clone)]
pub struct Setting {
    pub key: String,
    pub value: String,
    pub span: Span,
}

#[derive(Default)]
pub struct Properties {
    /// Those of the files that the user named, which win.
    pub named: IndexMap<String, Setting>,
    /// Those that a Spring context loads.
    pub loaded: IndexMap<String, Setting>,
    used: HashSet<String>,
}

/// Text whose placeholders have been looked up.
#[derive(Default)]
pub struct Resolved(pub Vec<Piece>);

pub enum Piece {
    Text(String),
    /// A placeholder that has no value in these files.
    Missing(String),
    /// One that is named like a password, and its value.
    Secret(String, String),
}

impl Resolved {
    pub fn literal(text: &str) -> Self {
        Self(vec![Piece::Text(text.into())])
    }

    /// The text, or else the name of a placeholder that it lacks.
    pub fn plain(&self) -> Result<String, &str> {
        (self.0.iter())
            .map(|piece| match piece {
                Piece::Text(text) | Piece::Secret(_, text) => Ok(text.as_str()),
                Piece::Missing(name) => Err(name.as_str()),
            })
            .collect()
    }

    fn push(&mut self, more: &str) {
        match self.0.last_mut() {
            Some(Piece::Text(text)) => text.push_str(more),
            _ if more.is_empty() => {}
            _ => self.0.push(Piece::Text(more.into())),
        }
    }
}

impl Properties {
    pub fn get(&mut self, name: &str) -> Option<Setting> {
        let setting = self.named.get(name).or_else(|| self.loaded.get(name))?;
        self.used.insert(name.into());
        Some(setting.clone())
    }

    /// A named file's value under any of Spring Boot's spellings of `name`.
    pub fn relaxed(&mut self, name: &str) -> Option<Setting> {
        let key = self.named.keys().rfind(|key| binds(name, key))?.clone();
        self.get(&key)
    }

    /// The named files' settings whose keys `is_wanted`.
    pub fn take(&mut self, is_wanted: impl Fn(&Setting) -> bool) -> Vec<Setting> {
        let found: Vec<_> = self.named.values().filter(|setting| is_wanted(setting)).cloned().collect();
        self.used.extend(found.iter().map(|setting| setting.key.clone()));
        found
    }
}

impl Importer<'_> {
    pub(super) fn read_named_properties(&mut self, files: &[&Arc<File>]) {
        for file in files {
            for document in documents(file) {
                let settings = match file.format() {
                    Format::Yaml => self.yaml_settings(file, document),
                    _ => self.settings_in(file, document),
                };
                let condition = ["spring.config.activate.on-profile", "spring.profiles"];
                let condition = settings.iter().find(|setting| condition.iter().any(|key| binds(key, &setting.key)));
                if condition.is_none_or(|profiles| self.is_active(&profiles.value, profiles.span)) {
                    self.properties.named.extend(settings.into_iter().map(|setting| (setting.key.clone(), setting)));
                }
            }
        }
    }

    /// Whether one of Spring's profile conditions, such as `prod, !test`, holds. If not, that is reported.
    pub(super) fn is_active(&mut self, condition: &str, span: Span) -> bool {
        let words = |text: &str| -> Vec<String> {
            text.split([',', ';', ' ', '|']).filter(|word| !word.is_empty()).map(Into::into).collect()
        };
        let active = match self.properties.relaxed("spring.profiles.active") {
            _ if !self.request.profiles.is_empty() => self.request.profiles.clone(),
            Some(setting) => words(&self.resolve_plain(&setting.value, setting.span).unwrap_or_default()),
            None => vec!["default".into()],
        };
        let holds =
            |word: &String| active.iter().any(|name| name == word.trim_start_matches('!')) != word.starts_with('!');
        if condition.contains('(') {
            self.findings
                .person(span, format!("what is for the profiles `{condition}` is left out: brackets are not read"));
            return false;
        }
        let is_active = condition.split('&').all(|part| words(part).iter().any(holds));
        if !is_active {
            let message =
                format!("what is for the profile `{condition}` is left out: to have it, import with `--profile`");
            self.findings.person(span, message);
        }
        is_active
    }

    /// The settings in a part of a file that has Java's `.properties` format.
    pub(super) fn settings_in(&mut self, file: &File, part: Range<usize>) -> Vec<Setting> {
        let read = |property: properties::Property| {
            let end = property.value_range.end.max(property.key_range.end);
            let span = file.span(part.start + property.key_range.start..part.start + end);
            if property.has_bad_escape {
                let message = "`\\u` must be followed by the four hexadecimal digits of a character";
                self.findings.error(span, message, "write a plain backslash twice");
            }
            Setting { key: property.key, value: property.value, span }
        };
        properties::parse(&file.text[part.clone()]).map(read).collect()
    }

    fn yaml_settings(&mut self, file: &File, part: Range<usize>) -> Vec<Setting> {
        // Maven's `@project.version@` is not YAML until a build has replaced it.
        let text = file.text[part.clone()].replace(": @", ": _");
        let shift = |span: Span| file.span(part.start + span.range().start..part.start + span.range().end);
        let (mut problems, mut settings) = (Vec::new(), Vec::new());
        if let Some(root) = yaml::parse(&text, file.source, &mut Budget::default(), &mut problems) {
            self.flatten("", &root, &mut settings).ok();
        }
        for mut problem in problems {
            problem.span = shift(problem.span);
            self.findings.problem(problem);
        }
        for setting in &mut settings {
            let was_changed = text.get(setting.span.range()) != file.text.get(shift(setting.span).range());
            setting.span = shift(setting.span);
            if was_changed {
                setting.value = setting.value.replace(": _", ": @");
                setting.value =
                    setting.value.strip_prefix('_').map_or(setting.value.clone(), |rest| format!("@{rest}"));
            }
        }
        settings
    }

    fn flatten(&mut self, path: &str, node: &Node, settings: &mut Vec<Setting>) -> Known<()> {
        self.findings.copy(path.len(), node.span)?;
        match &node.value {
            Value::Scalar(..) if path.is_empty() || node.is_null() => {}
            Value::Scalar(text, _) => {
                settings.push(Setting { key: path.into(), value: text.to_string(), span: node.span })
            }
            Value::List(items) => {
                let value = items.iter().filter_map(Node::text).collect::<Vec<_>>().join(",");
                settings.push(Setting { key: path.into(), value, span: node.span });
            }
            Value::Map(entries) => {
                for entry in entries {
                    let key = entry.key.trim_matches(['[', ']']);
                    self.flatten(format!("{path}.{key}").trim_start_matches('.'), &entry.node, settings)?;
                }
            }
            Value::Broken => {}
        }
        Ok(())
    }

    pub(super) fn resolve(&mut self, text: &str, span: Span) -> Known<Resolved> {
        let mut resolved = Resolved::default();
        self.append(text, span, 0, &mut resolved)?;
        Ok(resolved)
    }

    /// Text that must be known now, without the space around it.
    pub(super) fn resolve_plain(&mut self, text: &str, span: Span) -> Known<String> {
        match self.resolve(text, span)?.plain() {
            Ok(text) => Ok(text.trim().into()),
            Err(name) => self.findings.unknown(span, lacking(name)),
        }
    }

    fn append(&mut self, mut text: &str, span: Span, depth: usize, out: &mut Resolved) -> Known<()> {
        self.legible(text, span)?;
        self.findings.copy(text.len(), span)?;
        if depth > MAX_DEPTH {
            return self.findings.broken(span, "this property refers to itself", "give it a value of its own");
        }
        // As in Spring, a `${` that is never closed is text.
        while let Some((before, rest)) = text.split_once("${")
            && let Ok((name, default, after)) = split(rest)
        {
            out.push(before);
            text = after;
            let mut whole_name = Resolved::default();
            self.append(name, span, depth + 1, &mut whole_name)?;
            let name = whole_name.plain().unwrap_or_else(str::to_owned);
            let setting = self.properties.get(&name);
            match setting.as_ref().map(|found| (found.value.as_str(), found.span)).or(default.map(|text| (text, span)))
            {
                Some((value, span)) if super::secrets::is_secret(&name, value) => {
                    let mut secret = Resolved::default();
                    self.append(value, span, depth + 1, &mut secret)?;
                    out.0.push(Piece::Secret(name, secret.plain().unwrap_or_default()));
                }
                Some((value, span)) => self.append(value, span, depth + 1, out)?,
                None if is_property_name(&name) => out.0.push(Piece::Missing(name.clone())),
                None => out.push(&format!("${{{name}}}")),
            }
        }
        out.push(text);
        Ok(())
    }

    pub(super) fn report_unused_properties(&mut self) {
        let mut by_file = IndexMap::<u32, (Span, Vec<&str>)>::new();
        for setting in self.properties.named.values().filter(|setting| !self.properties.used.contains(&setting.key)) {
            by_file.entry(setting.span.source).or_insert((setting.span, Vec::new())).1.push(&setting.key);
        }
        for (span, keys) in by_file.into_values() {
            self.findings.no_meaning(span, format!("no job, trigger or scheduler here uses {}", some_of(&keys)));
        }
    }
}

pub fn lacking(name: &str) -> String {
    format!("`${{{name}}}` has no value in these files: import again with the file that sets it")
}

pub fn is_property_name(name: &str) -> bool {
    !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || "._-".contains(letter))
}

/// The parts of a file between Spring Boot's separators.
fn documents(file: &File) -> Vec<Range<usize>> {
    let separator = if matches!(file.format(), Format::Yaml) { "---" } else { "#---" };
    let is_separator =
        |line: &str| line.strip_prefix(separator).is_some_and(|rest| rest.is_empty() || rest.starts_with(' '));
    let starts: Vec<_> = file.lines().filter(|(_, line)| is_separator(line)).map(|(start, _)| start).collect();
    let ends = starts.iter().copied().chain([file.text.len()]);
    [0].into_iter().chain(starts.iter().copied()).zip(ends).map(|(start, end)| start..end).collect()
}
