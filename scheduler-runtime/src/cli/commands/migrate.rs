//! `migrate`: the store's tables, for databases where the scheduler itself may not make them.

use clap::Args;
use serde_json::json;

use crate::cli::invocation::Invocation;
use crate::cli::output::Output;
use crate::store::sql::migration_script;
use crate::{Error, Result};

#[derive(Args)]
pub(in crate::cli) struct Migrate {
    /// Print the SQL for an empty database, and connect to nothing
    #[arg(long)]
    print: bool,
}

impl Migrate {
    pub(super) async fn execute(self, mut invocation: Invocation, out: &mut Output) -> Result<()> {
        let context = invocation.load().await?;
        let options = invocation.shared_store(&context)?;
        if self.print {
            let options = options.ok_or_else(|| Error::invalid("this program opens its store itself"))?;
            out.script(&migration_script(&options)?);
            return Ok(());
        }
        let store = out.mask(&context.settings.job_store.url);
        invocation.with_store_of(context, async |_| Ok(())).await?;
        out.result(&json!({ "store": store, "upToDate": true }), format_args!("The store {store} is up to date"));
        Ok(())
    }
}
