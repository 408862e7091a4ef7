//! Job beans, their data, and the application's beans that they name.

use std::sync::Arc;

use serde_json::{Value as Json, json};

use super::Context;
use super::definition::{Bean, Kind, Value};
use super::values::Unread;
use crate::import::draft::{DraftBean, Keep, Owner};
use crate::import::findings::{Known, some_of};
use crate::import::names::{escape, identifier};
use crate::import::quartz;
use crate::model::{JobData, Key, Target};

const MEANINGLESS: &[(&str, &str)] = &[
    ("what a file declares stays as long as it is declared", "durability durable volatility"),
    ("a job asks for beans with `Bean<T>`", "applicationContextJobDataKey"),
];

impl Context<'_, '_> {
    /// The key of a job bean, which is added when it is first asked for.
    pub(super) fn job(&mut self, bean: &Arc<Bean>, owner: Owner, keep: Keep) -> Known<Key> {
        if let Some(key) = self.jobs.get(&bean.span) {
            return Ok(key.clone());
        }
        let mut bean = self.open(bean);
        let span = bean.bean.span;
        let target = self.target(&mut bean)?;
        let (key, owner) = self.key_of(&mut bean, &target.to_string(), owner);
        let mut job = quartz::job(key, target);
        let concurrent = self.flag(&mut bean, "concurrent");
        // If it cannot be told, runs that do not overlap are the safe side.
        job = job.concurrent(concurrent.as_ref().is_ok_and(|flag| flag.unwrap_or(true)));
        job.options.at_most_once = !["requestsRecovery", "shouldRecover"]
            .iter()
            .any(|name| matches!(self.flag(&mut bean, name), Ok(Some(true))));
        job.options.description = self.optional_text(&mut bean, "description");
        job.options.job_data = self.job_data(&mut bean);
        if let Some(arguments) = bean.take("arguments") {
            let list = Value::new(Kind::List(self.list(&arguments)?.into()), arguments.span);
            job.options.job_data.extend(self.data("arguments", &list).ok().map(|list| ("arguments".into(), list)));
            self.importer
                .findings
                .mapped(arguments.span, format!("the arguments of `{}` are `arguments` in its `jobData`", job.key));
        }
        let is_class = matches!(job.target, Target::Class(_));
        self.close(bean, MEANINGLESS);
        let key = self.importer.add_job(job, owner, keep, span);
        if is_class {
            self.importer.draft.unseen_classes.push(key.clone());
        }
        self.jobs.insert(span, key.clone());
        Ok(key)
    }

    /// A job's or a trigger's key and its owner. A bean that has no name is called `made_up`, and is no other's double.
    pub(super) fn key_of(&mut self, bean: &mut Unread, made_up: &str, owner: Owner) -> (Key, Owner) {
        let name = self.optional_text(bean, "name").or_else(|| bean.bean.name().map(Into::into));
        let group = self.optional_text(bean, "group");
        let key = self.importer.key(group.as_deref(), name.as_deref().unwrap_or(made_up), bean.bean.span);
        (key, if name.is_some() { owner } else { Owner::Nobody })
    }

    fn target(&mut self, bean: &mut Unread) -> Known<Target> {
        if let Some(class) = bean.take("jobClass") {
            return self.text(&class).map(|class| Target::class(&self.importer.draft.types.type_for(&class)));
        }
        let (span, label) = (bean.bean.span, bean.bean.label().to_owned());
        let whole = bean.take("staticMethod").map(|whole| self.text(&whole)).transpose()?;
        let (class, method) = match whole.as_deref().and_then(|whole| whole.rsplit_once('.')) {
            Some((class, method)) => (Some(class.into()), Some(method.into())),
            None => (
                self.optional_text(bean, "targetClass"),
                bean.take("targetMethod").map(|it| self.text(&it)).transpose()?,
            ),
        };
        let by_name = bean.take_any(&["targetBeanName", "targetBean"]).map(|name| match &name.kind {
            Kind::Text(text) => Value::new(Kind::Ref(Arc::clone(text)), name.span),
            _ => name,
        });
        match (bean.take("targetObject").or(by_name), class, method) {
            (Some(object), _, Some(method)) => Ok(Target::method(&self.declare(&object)?, &method.replace('$', ""))),
            (None, Some(class), Some(method)) => {
                Ok(format!("{}.{}", self.importer.draft.types.type_for(&class), identifier(&method)).as_str().into())
            }
            _ if bean.bean.is_standard() && bean.bean.arguments.is_empty() => {
                let help = "give it a `jobClass`, or a `targetObject` and a `targetMethod`";
                self.importer.findings.broken(span, format!("the job `{label}` does not say what to run"), help)
            }
            _ => self.importer.findings.unknown(span, format!("only Java can tell what the job `{label}` runs")),
        }
    }

    pub(super) fn job_data(&mut self, bean: &mut Unread) -> JobData {
        let maps: Vec<_> = ["jobDataMap", "jobDataAsMap"].iter().filter_map(|name| bean.take(name)).collect();
        maps.iter().flat_map(|map| self.data_map(map).unwrap_or_default()).collect()
    }

    /// An entry that cannot be had is reported and left out.
    pub(super) fn data_map(&mut self, map: &Value) -> Known<JobData> {
        let mut data = JobData::new();
        for (key, value) in self.map(map)?.iter() {
            let Ok(key) = self.importer.resolve_plain(key, value.span) else { continue };
            match self.data(&key, value) {
                Ok(Json::Null) => self
                    .importer
                    .findings
                    .no_meaning(value.span, format!("`{key}` is null, which is the same as absent")),
                Ok(json) => drop(data.insert(key, json)),
                Err(_) => {}
            }
        }
        Ok(data)
    }

    fn data(&mut self, name: &str, value: &Value) -> Known<Json> {
        let followed = self.follow(value)?;
        self.nested(value.span, |context| match &followed.kind {
            Kind::Null => Ok(Json::Null),
            Kind::Text(text) => context
                .resolved(text, followed.span)
                .map(|text| context.importer.written(name, &text, followed.span).into()),
            Kind::List(items) => items.iter().map(|item| context.data(name, item)).collect(),
            Kind::Map(_) => context.data_map(&followed).map(Json::from),
            Kind::Bean(_) | Kind::Ref(_) => context.declare(&followed).map(|name| json!({ "ref": escape(&name) })),
        })
    }

    /// Declares the application's bean that `value` is or names, and gives its name. It keeps its plain properties. The
    /// beans that it refers to would bring the whole application along, so they are only reported.
    pub(super) fn declare(&mut self, value: &Value) -> Known<String> {
        let followed = self.follow(value)?;
        let bean = match &followed.kind {
            Kind::Bean(bean) => Arc::clone(bean),
            Kind::Ref(name) => {
                if !self.importer.draft.beans.contains_key(&**name) {
                    let class = self.importer.draft.types.type_for(&name.replace(['.', ','], " "));
                    self.importer.findings.person(
                        value.span,
                        format!("the bean `{name}` is not in these files: check its `class: {class}`"),
                    );
                    self.importer.draft.beans.insert(name.to_string(), DraftBean { class, properties: JobData::new() });
                }
                return Ok(name.to_string());
            }
            _ => return self.unexpected(&followed, "a bean"),
        };
        if let Some(name) = self.targets.get(&bean.span) {
            return Ok(name.clone());
        }
        let class = self.importer.draft.types.type_for(if bean.class.is_empty() { bean.label() } else { &bean.class });
        let name = self.name_for(&bean, &class);
        self.used.insert(bean.span);
        self.targets.insert(bean.span, name.clone());
        let (plain, wired): (Vec<_>, Vec<_>) =
            bean.properties.clone().into_iter().partition(|(_, value)| self.is_plain(value));
        let mut left_out: Vec<_> = wired.into_iter().map(|(name, _)| name).collect();
        left_out.extend((!bean.arguments.is_empty()).then(|| "constructor-arg".into()));
        left_out.extend(bean.factory_method.is_some().then(|| "factory-method".into()));
        if !left_out.is_empty() {
            let message = format!(
                "the bean `{name}` comes without {}: supply what it needs in code, as `Bean<T>`",
                some_of(&left_out)
            );
            self.importer.findings.person(bean.span, message);
        }
        let properties = self.data_map(&Value::new(Kind::Map(plain.into()), bean.span))?;
        self.importer.findings.mapped(bean.span, format!("bean `{name}` is a `{class}`"));
        self.importer.draft.beans.insert(name.clone(), DraftBean { class, properties });
        Ok(name)
    }

    /// A top-level bean's own name. An inner one gets a name that no other has.
    fn name_for(&mut self, bean: &Bean, class: &str) -> String {
        let wanted = bean.name().map_or_else(|| super::definition::property_name(class), Into::into);
        if self.declared(&wanted).is_some_and(|declared| declared.span == bean.span) {
            return wanted;
        }
        loop {
            let name = self.inner_names.fresh(&wanted, "-");
            if self.declared(&name).is_none() && !self.importer.draft.beans.contains_key(&name) {
                return name;
            }
        }
    }

    /// Whether a value is made of text alone.
    fn is_plain(&mut self, value: &Value) -> bool {
        let Ok(followed) = self.follow(value) else { return false };
        let all_plain = |context: &mut Self| {
            Ok(match &followed.kind {
                Kind::Text(_) | Kind::Null => true,
                Kind::List(items) => items.iter().all(|item| context.is_plain(item)),
                Kind::Map(entries) => entries.iter().all(|(_, item)| context.is_plain(item)),
                Kind::Bean(_) | Kind::Ref(_) => false,
            })
        };
        self.nested(value.span, all_plain).unwrap_or(false)
    }
}
