//! `why`: why a job ran, is late, or did not run.

use clap::Args;

use super::history::mask;
use crate::Result;
use crate::cli::invocation::Connection;
use crate::cli::output::Output;
use crate::cli::times;
use crate::model::Key;

#[derive(Args)]
pub(in crate::cli) struct Why {
    /// The job, as group/name or a bare name
    job: Key,
    /// The slot to explain, such as 03:00 or 2030-01-31T03:00 [default: how the job stands now]
    #[arg(long, value_name = "TIME")]
    at: Option<String>,
    /// Only this trigger of the job
    #[arg(long)]
    trigger: Option<Key>,
}

impl Why {
    pub(super) async fn execute(self, store: &Connection, out: &mut Output) -> Result<()> {
        let (zone, now) = (store.zone_of(&self.job).await?, store.scheduler.now().await?);
        let at = self.at.map(|text| times::parse("--at", &text, zone, now)).transpose()?;
        let why = store.scheduler.why_of(self.job.clone(), self.trigger.as_ref(), at).await;
        let mut why = store.suggesting(&self.job, why).await?;
        if out.is_json {
            why.findings.iter_mut().flat_map(|finding| &mut finding.entry).for_each(|entry| mask(entry, out.secrets()));
            out.json(&why);
        } else {
            out.paragraph(&why.to_string());
        }
        Ok(())
    }
}
