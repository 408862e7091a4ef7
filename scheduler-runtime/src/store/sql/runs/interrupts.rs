//! Requests to stop. They are only ever added, so an application's transaction that makes one holds no run.

use hashbrown::HashMap;

use super::Runs;
use crate::Result;
use crate::model::stored::{Fence, Interrupt};
use crate::store::sql::session::Session;
use crate::store::sql::statement::Kind::{Int, Text};
use crate::store::sql::statement::{Batch, Lock, Query};

fn name(interrupt: Interrupt) -> &'static str {
    match interrupt {
        Interrupt::Requested => "requested",
        Interrupt::Replaced => "replaced",
    }
}

fn in_order(columns: &str) -> Query {
    Query::select(columns, "{interrupts t handle}").filter("t.{ours}").tail("ORDER BY t.id")
}

/// The latest request for each run, and for some that have ended.
pub(super) async fn read(session: &mut Session) -> Result<HashMap<Fence, Interrupt>> {
    let named = |text: &str| [Interrupt::Requested, Interrupt::Replaced].into_iter().find(|&it| name(it) == text);
    let rows = session.run(in_order("t.fence, t.interrupt")).await?;
    Ok(rows.iter().filter_map(|row| Some((Fence(row.count(0)), named(row.text(1))?))).collect())
}

impl Runs<'_> {
    /// Asks runs to stop.
    pub(in crate::store::sql) async fn interrupt(&mut self, asked: &[(Fence, Interrupt)]) -> Result<()> {
        let mut batch = Batch::new(&[("fence", Int), ("interrupt", Text)]);
        for &(fence, interrupt) in asked {
            batch.add(fence.0).add(name(interrupt));
        }
        self.session.run(Query::insert("interrupts", batch)).await.map(drop)
    }

    /// Deletes the requests for runs that have ended.
    pub(in crate::store::sql) async fn prune_interrupts(&mut self) -> Result<()> {
        let requests = self.session.run(in_order("t.{handle}, t.fence")).await?;
        let fences: Vec<_> = requests.iter().map(|row| Fence(row.count(1))).collect();
        let going = self.going(&fences, Lock::None).await?;
        let spent = requests.iter().filter(|row| !going.contains(&Fence(row.count(1)))).map(|row| row.handle(0));
        self.session.run(Query::delete("{interrupts t handle}").at(spent)).await.map(drop)
    }
}
