//! Finds the code that a job names.

use std::collections::BTreeMap;
use std::sync::Arc;

use smol_str::SmolStr;

use super::extract::Need;
use super::registration::{Kind, TARGETS};
use super::wiring::guarded;
use super::{Beans, Invoker, NamedTarget, UNLINKED, suggest};
use crate::model::{JobData, Method, Target};
use crate::targets::{http, process};
use crate::{Error, Result};

/// Every target of the program: the annotated ones, and closures given to the builder.
pub struct Targets(BTreeMap<SmolStr, NamedTarget>);

impl Targets {
    /// The annotated targets and `extra`.
    ///
    /// # Errors
    ///
    /// If two have the same name.
    pub fn collect(extra: Vec<NamedTarget>) -> Result<Self> {
        let mut all: Vec<_> = TARGETS.iter().map(NamedTarget::registered).chain(extra).collect();
        all.sort_by(|a, b| (&a.name, a.file, a.line).cmp(&(&b.name, b.file, b.line)));
        if let Some([first, second]) = all.windows(2).find(|pair| pair[0].name == pair[1].name) {
            return Err(Error::invalid(format_args!(
                "two targets are named `{}`: at {}:{} and at {}:{}",
                first.name, first.file, first.line, second.file, second.line
            ))
            .with_help("rename one; on an attribute, with `name = \"…\"`"));
        }
        Ok(Self(all.into_iter().map(|target| (target.name.clone(), target)).collect()))
    }

    /// Their names, in order.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.0.keys().map(SmolStr::as_str)
    }

    /// What to call for `target`. It takes its beans from each run's context, so it outlasts a reload.
    ///
    /// # Errors
    ///
    /// If the program has no such target, or `beans` lacks one that it needs.
    pub fn resolve(&self, target: &Target, beans: &Beans) -> Result<Invoker> {
        match target {
            Target::Process(_) => Ok(Invoker::Process(Arc::new(|context| Box::pin(process::run_job(context))))),
            Target::Http(_) => {
                http::available()?;
                Ok(Invoker::Async(Arc::new(|context| Box::pin(http::run_job(context)))))
            }
            Target::Function(name) => self.by_name(name, false)?.ready(target, beans),
            Target::Class(name) => self.by_name(name, true)?.ready(target, beans),
            Target::Method(method) => self.on_bean(method, beans)?.ready(target, beans),
        }
    }

    /// Whether `data` fits the target's `Data<T>` or its `Job` class. A target that is not found has neither.
    ///
    /// # Errors
    ///
    /// The one that a run with this data would fail with.
    pub fn check_data(&self, target: &Target, beans: &Beans, data: &JobData) -> Result<()> {
        let found = match target {
            Target::Function(name) | Target::Class(name) => self.0.get(name),
            Target::Method(method) => self.on_bean(method, beans).ok(),
            Target::Process(_) | Target::Http(_) => None,
        };
        for need in found.iter().flat_map(|found| &found.needs) {
            if let Need::Data(read) = need {
                guarded(|| read(data.clone(), beans))?;
            }
        }
        Ok(())
    }

    /// A class is also found as a function, since a name given to `JobDetail::new` does not say which it is.
    fn by_name(&self, name: &str, must_be_class: bool) -> Result<&NamedTarget> {
        let fits = |target: &&NamedTarget| !must_be_class || target.kind == Kind::Class;
        let (what, field, mark) = match must_be_class {
            true => ("job class", "jobClass", "mark its `impl Job` block `#[job]`"),
            false => ("target", "targetMethod", "mark the function `#[job]`"),
        };
        let help = match self.0.get(name) {
            Some(target) if fits(&target) => return Ok(target),
            Some(_) => format!("it is a function, so write `targetMethod: {name}`"),
            None => {
                let candidates = || self.0.values().filter(fits);
                let method = candidates().find(|target| matches!(target.kind, Kind::Method(own) if own == name));
                let names = candidates().map(|target| target.name.as_str());
                match method.map(|method| method.name.as_str()).or_else(|| scheduler_cron::nearest(name, names)) {
                    Some(nearest) => format!("did you mean `{nearest}`? Otherwise {mark}; {UNLINKED}"),
                    None => format!("{mark}; {UNLINKED}"),
                }
            }
        };
        Err(Error::invalid(format_args!("this program has no {what} named `{name}`")).with_field(field).with_help(help))
    }

    fn on_bean(&self, Method { object, method }: &Method, beans: &Beans) -> Result<&NamedTarget> {
        let kind = beans.entry(object).map_err(|error| error.with_field("targetObject"))?.kind;
        let methods = || {
            self.0.values().filter_map(move |target| match (target.kind, target.needs.first()) {
                (Kind::Method(own), Some(Need::Receiver(receiver))) if receiver.accepts(kind) => Some((own, target)),
                _ => None,
            })
        };
        let found = methods().find(|(_, target)| target.name == *method);
        // A file that came from Spring says `sendDaily` for `send_daily`.
        let meant = || super::lenient::relaxed(method, &methods().map(|(own, _)| own).collect::<Vec<_>>());
        found
            .or_else(|| meant().and_then(|meant| methods().find(|(own, _)| *own == meant)))
            .map(|(_, target)| target)
            .ok_or_else(|| {
                let mark = format!("mark a `&self` method `#[job]`, inside a `#[component]` block; {UNLINKED}");
                Error::invalid(format_args!("the bean `{object}`, of type `{kind}`, has no job method `{method}`"))
                    .with_field("targetMethod")
                    .with_help(suggest(method, methods().map(|(own, _)| own)).unwrap_or(mark))
            })
    }
}

impl NamedTarget {
    /// Its invoker, if the beans that it needs are there.
    fn ready(&self, target: &Target, beans: &Beans) -> Result<Invoker> {
        for &need in &self.needs {
            let (kind, parameter) = match need {
                Need::Receiver(kind) if !matches!(target, Target::Method(_)) => (kind, None),
                Need::Bean(kind, parameter) => (kind, parameter),
                _ => continue,
            };
            beans.of_type(kind, parameter).map_err(|error| {
                error.context(format_args!("`{}` cannot run", self.name)).with_field("targetMethod")
            })?;
        }
        Ok(self.invoker.clone())
    }
}
