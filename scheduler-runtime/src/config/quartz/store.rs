//! The store that Quartz's keys describe.

use super::{Key, Keys, jdbc};
use crate::config::diagnostics::Problem;
use crate::config::keys::binds;
use crate::config::placeholders::Exposure;
use crate::config::read::Reader;
use crate::config::syntax::{Node, Style};

#[derive(Default)]
pub struct Store {
    pub url: Option<Node>,
    /// The name of the data source that it uses.
    pub data_source: Option<String>,
}

/// `has_url` is whether `scheduler.jobStore.url` is set too.
pub fn choose(keys: &Keys<'_>, has_url: bool, reader: &mut Reader<'_>) -> Store {
    let (class, named) = (keys.get("jobStore.class"), keys.get("jobStore.dataSource"));
    let clustered = keys.get("jobStore.isClustered").filter(|key| reader.flag(key.item()) == Some(true));
    if let Some(class) = class {
        let span = class.entry.node.span;
        match reader.text(class.item()).as_deref().and_then(|name| name.trim().rsplit('.').next()) {
            Some("JobStoreTX" | "JobStoreCMT" | "LocalDataSourceJobStore") => {}
            Some("RAMJobStore") => {
                if let Some(key) = clustered.or(named).filter(|_| !has_url) {
                    let problem = Problem::new(
                        key.entry.span,
                        format!("`{}` needs a database, and the store is RAMJobStore", key.entry.key),
                    );
                    reader.report.error(problem.help("remove it, or make the store's class JobStoreTX"));
                }
                return Store { url: Some(Node::scalar(span, "memory", Style::Expanded)), data_source: None };
            }
            Some(other) => {
                let problem = Problem::new(span, format!("there is no store like `{other}` here"));
                reader.report.error(
                    problem.help("name RAMJobStore or JobStoreTX, or remove the key and set `scheduler.jobStore.url`"),
                );
                return Store::default();
            }
            None => return Store::default(),
        }
    }
    let Some(asking) = class.or(named).or(clustered).or(keys.get("jobStore.driverDelegateClass")) else {
        return Store::default();
    };
    let data_source = named.and_then(|key| reader.text(key.item())).map(|name| name.trim().to_owned());
    let property = |property: &str| {
        let name = data_source.as_deref()?;
        let of_source = |key: &Key<'_>| {
            let rest =
                super::after(key.name, "dataSource.").and_then(|rest| rest.strip_prefix(name)?.strip_prefix('.'));
            rest.is_some_and(|rest| binds(property, rest))
        };
        keys.0.iter().rfind(|key| of_source(key))
    };
    let url = match property("URL") {
        Some(url) => url_of(url, property("user"), property("password"), reader),
        None if has_url => None,
        None => {
            let help = match &data_source {
                Some(name) => format!("set org.quartz.dataSource.{name}.URL, or `scheduler.jobStore.url`"),
                None => {
                    "set org.quartz.jobStore.dataSource and that data source's URL, or `scheduler.jobStore.url`".into()
                }
            };
            let span = named.unwrap_or(asking).entry.node.span;
            reader.lack(Problem::new(span, "the job store is a database, and nothing gives its URL").help(help))
        }
    };
    Store { url, data_source }
}

fn url_of(url: &Key<'_>, user: Option<&Key<'_>>, password: Option<&Key<'_>>, reader: &mut Reader<'_>) -> Option<Node> {
    let span = url.entry.node.span;
    let [text, user, password] = [Some(url), user, password].map(|key| reader.expanded(key?.item(), Exposure::Hidden));
    reader.report.secrets.add(password.as_deref().unwrap_or_default());
    let converted =
        text.and_then(|text| jdbc::convert(text.trim(), user.as_deref(), password.as_deref(), span, reader.report));
    Some(converted.map_or(Node::broken(span), |url| Node::scalar(span, url, Style::Expanded)))
}
