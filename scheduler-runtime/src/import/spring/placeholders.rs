//! The properties that a context loads.

use std::sync::Arc;

use super::Context;
use super::definition::{Bean, Kind, Value};
use crate::config::syntax::properties;
use crate::import::findings::Known;
use crate::import::properties::Setting;

impl Context<'_, '_> {
    /// Of two configurers that have a property, the first gives it.
    pub(super) fn load_placeholders(&mut self, bean: &Arc<Bean>) {
        if let Some(prefix) = bean
            .properties
            .get("placeholderPrefix")
            .filter(|it| !matches!(&it.kind, Kind::Text(text) if &**text == "${"))
        {
            self.importer.findings.person(prefix.span, "only placeholders that begin with `${` are resolved");
        }
        for setting in self.settings_of(bean).unwrap_or_default().into_iter().rev() {
            self.importer.properties.loaded.entry(setting.key.clone()).or_insert(setting);
        }
    }

    /// A value of the type `Properties`, in which a later setting wins.
    pub(super) fn settings(&mut self, value: &Value) -> Known<Vec<Setting>> {
        let followed = self.follow(value)?;
        match &followed.kind {
            Kind::Map(entries) => Ok(entries.iter().filter_map(|(key, value)| self.setting(key, value).ok()).collect()),
            Kind::Text(text) => Ok(properties::parse(text)
                .map(|it| Setting { key: it.key, value: it.value, span: followed.span })
                .collect()),
            Kind::Bean(bean) if bean.kind().to_lowercase().contains("properties") => {
                self.nested(value.span, |context| context.settings_of(bean))
            }
            _ => self.unexpected(&followed, "properties"),
        }
    }

    /// A value whose placeholders are still to be resolved.
    pub(super) fn setting(&mut self, key: &str, value: &Value) -> Known<Setting> {
        let text = match self.follow(value)?.kind {
            Kind::Text(text) if !text.contains("#{") => text.trim().into(),
            _ => self.text(value)?,
        };
        Ok(Setting { key: key.into(), value: text, span: value.span })
    }

    /// The settings of a bean that has some of its own, and loads others from files.
    fn settings_of(&mut self, bean: &Arc<Bean>) -> Known<Vec<Setting>> {
        let mut bean = self.open(bean);
        let reference = self
            .optional_text(&mut bean, "propertiesRef")
            .map(|name| Value::new(Kind::Ref(name.into()), bean.bean.span));
        let mut own = Vec::new();
        for value in
            [bean.bean.arguments.first().cloned(), reference, bean.take_any(&["properties", "propertiesArray"])]
                .iter()
                .flatten()
        {
            for value in self.list(value)? {
                own.extend(self.settings(&value)?);
            }
        }
        let encoding = self.optional_text(&mut bean, "fileEncoding");
        let loaded = match bean.take_any(&["location", "locations"]) {
            Some(locations) => self.settings_at(&locations, encoding.as_deref())?.0,
            None => Vec::new(),
        };
        Ok(if self.flag(&mut bean, "localOverride")? == Some(true) { [loaded, own] } else { [own, loaded] }.concat())
    }

    /// The settings in the files that `locations` names, and those files' sources.
    pub(super) fn settings_at(
        &mut self,
        locations: &Value,
        encoding: Option<&str>,
    ) -> Known<(Vec<Setting>, Vec<Arc<crate::import::files::File>>)> {
        let (mut settings, mut files) = (Vec::new(), Vec::new());
        for location in self.list(locations)? {
            let Ok(text) = self.text(&location) else { continue };
            for file in self.importer.open_resources(&text, encoding, location.span) {
                self.importer.findings.copy(file.text.len(), location.span)?;
                self.importer.findings.mapped(location.span, format!("read {}", file.path.display()));
                settings.extend(self.importer.settings_in(&file, 0..file.text.len()));
                files.push(file);
            }
        }
        Ok((settings, files))
    }
}
