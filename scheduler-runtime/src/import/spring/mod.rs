//! Spring's XML contexts, and Spring Boot's settings for Quartz.

// `context` and `definition` read XML into beans; `values` and `expression` work out what a property holds; the others
// each turn one kind of bean into the draft's.
mod boot;
mod calendars;
mod context;
mod definition;
mod expression;
mod jobs;
mod placeholders;
mod schedulers;
mod tasks;
mod triggers;
mod values;

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use indexmap::IndexMap;
pub use tasks::Task;

use self::definition::{Bean, Role};
use super::Importer;
use super::draft::{Keep, Owner};
use super::files::File;
use super::findings::some_of;
use super::names::Names;
use super::quartz::Setup;
use super::xml::Element;
use crate::config::syntax::Span;
use crate::model::Key;

/// All the contexts that are imported together, as one.
struct Context<'i, 'r> {
    importer: &'i mut Importer<'r>,
    /// The top-level beans by their first names. Those without one have a name that no reference can have.
    beans: IndexMap<String, Arc<Bean>>,
    aliases: HashMap<String, String>,
    /// The `task:scheduled` elements, each as a bean.
    scheduled: Vec<Arc<Bean>>,
    /// The beans that have been read for something, by their places.
    used: HashSet<Span>,
    /// The keys of the job beans that have been added.
    jobs: HashMap<Span, Key>,
    /// The names of the application's beans that have been declared.
    targets: HashMap<Span, String>,
    inner_names: Names,
    /// The properties beans that expressions have read.
    property_sets: HashMap<Span, Arc<HashMap<String, String>>>,
    /// How deep the value being read is in references.
    depth: usize,
}

impl Importer<'_> {
    pub(super) fn spring_contexts(&mut self, roots: &[(&Arc<File>, Element)]) -> (Vec<Setup>, Vec<Task>) {
        let mut context = Context {
            importer: self,
            beans: IndexMap::new(),
            aliases: HashMap::new(),
            scheduled: Vec::new(),
            used: HashSet::new(),
            jobs: HashMap::new(),
            targets: HashMap::new(),
            inner_names: Names::default(),
            property_sets: HashMap::new(),
            depth: 0,
        };
        roots.iter().for_each(|(file, root)| context.load(file, root));
        let declared: Vec<_> = context.beans.values().filter(|bean| !bean.is_abstract).cloned().collect();
        let beans: Vec<_> = declared.iter().filter_map(|bean| context.inherited(bean).ok()).collect();
        let with_role = |role| beans.iter().filter(|bean| bean.role() == role).collect::<Vec<_>>();

        with_role(Role::Placeholders).into_iter().for_each(|bean| context.load_placeholders(bean));
        let triggers = with_role(Role::Trigger);
        let setups = context.schedulers(&with_role(Role::Scheduler), &triggers);
        context.unlisted_triggers(&triggers, setups.is_empty());
        for job in with_role(Role::Job) {
            context.job(job, Owner::Nobody, Keep::Earlier).ok();
        }
        let tasks = context.tasks();
        context.report_unused(&beans);
        (setups, tasks)
    }
}

impl Context<'_, '_> {
    fn report_unused(&mut self, beans: &[Arc<Bean>]) {
        let mut others = IndexMap::<u32, (Span, Vec<&str>)>::new();
        for bean in beans.iter().filter(|bean| !self.used.contains(&bean.span)) {
            let class = bean.class.to_ascii_lowercase();
            if ["org.quartz.", "org.springframework.scheduling.", "overrideconfigurer"]
                .iter()
                .any(|sign| class.contains(sign))
            {
                self.importer
                    .findings
                    .person(bean.span, format!("`{}`, a {}, is not carried over", bean.label(), bean.kind()));
            } else {
                others.entry(bean.span.source).or_insert((bean.span, Vec::new())).1.push(bean.label());
            }
        }
        for (span, names) in others.into_values() {
            self.importer.findings.no_meaning(span, format!("no job, trigger or scheduler names {}", some_of(&names)));
        }
    }
}
