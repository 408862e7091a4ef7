//! Scheduling inside the application's own transaction.

use super::{Batch, Scheduler};
use crate::Result;
use crate::rules::edit::{Applied, Edit};
use crate::store::sql::Visit;

impl Scheduler {
    /// As [`Self::apply`], inside a sqlx transaction on the database that the store is in.
    ///
    /// The changes take effect if and when that transaction commits. Listeners do not hear of them.
    ///
    /// # Errors
    ///
    /// Those of [`Self::apply`], after which the transaction is as it was and can go on. After
    /// [`Contended`](crate::ErrorKind::Contended) or [`Store`](crate::ErrorKind::Store), roll it back instead.
    #[cfg(any(feature = "postgres", feature = "mysql", feature = "sqlx-sqlite"))]
    pub async fn apply_in<DB: crate::store::sql::Database>(
        &self,
        transaction: &mut sqlx::Transaction<'_, DB>,
        batch: Batch,
    ) -> Result<Applied> {
        self.visit(&batch).on_sqlx::<DB, _, _>(transaction, |guest| self.apply_within(guest, &batch)).await
    }

    /// As [`Self::apply`], inside a rusqlite transaction on the store's file. Like rusqlite itself, it blocks.
    ///
    /// The changes take effect if and when that transaction commits. Listeners do not hear of them.
    ///
    /// # Errors
    ///
    /// Those of [`Self::apply`], after which the transaction is as it was and can go on. After
    /// [`Contended`](crate::ErrorKind::Contended) or [`Store`](crate::ErrorKind::Store), roll it back instead.
    #[cfg(feature = "sqlite")]
    pub fn apply_in_rusqlite(&self, transaction: &rusqlite::Connection, batch: Batch) -> Result<Applied> {
        self.visit(&batch).on_rusqlite(transaction, |guest| self.apply_within(guest, &batch))
    }

    fn visit(&self, batch: &Batch) -> Visit<'_> {
        let adds = |edit: &Edit| matches!(edit, Edit::PutTrigger { replace: false, .. } | Edit::RunNow { .. });
        Visit { store: &*self.engine().store, purpose: batch.purpose(), only_adds: batch.edits.iter().all(adds) }
    }
}
