//! Declarations and the API never remove or overwrite each other's things, and nor do two applications.

use std::fmt::Display;

use crate::model::Origin;
use crate::{Error, ErrorKind, Result};

/// Refuses a change by `editor` to what `owner` made. What one application has retired, another may declare.
pub(super) fn check(what: &str, key: &impl Display, owner: &Origin, retired: bool, editor: &Origin) -> Result<()> {
    if owner.application() == editor.application() || (retired && editor.is_declared()) {
        return Ok(());
    }
    let help = match (owner, editor) {
        (Origin::Api, _) => "choose another key, or delete that one through the API first",
        (_, Origin::Api) if retired => "it is retired but still kept: delete it first, or choose another key",
        (_, Origin::Api) => "change it where it is declared, or choose another key",
        _ => {
            "choose another key or another `scheduler.instanceName`; a renamed binary needs its old `scheduler.application`"
        }
    };
    Err(Error::new(ErrorKind::Clash, format_args!("the {what} `{key}` belongs to {owner}")).with_help(help))
}
