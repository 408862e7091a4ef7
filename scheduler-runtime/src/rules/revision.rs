//! Whose declarations the store follows while nodes disagree, so that an old pod cannot undo a new one.

use std::sync::Arc;
use std::time::Duration;

use smol_str::{SmolStr, format_smolstr};
use xxhash_rust::xxh3::Xxh3;

use super::Draft;
use crate::model::stored::{Document, Ledger, NodeRecord, Revision};
use crate::model::{Declarations, Moment};

/// How long a dead node still holds its revision: a new pod that keeps crashing is not a rollback.
pub(crate) const HELD_AFTER_DEATH: Duration = Duration::from_secs(300);
const MOST_REMEMBERED: usize = 1000;

/// Whether the store follows this node's declarations.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Standing {
    InForce,
    /// Another node holds a newer revision.
    Outranked {
        by: SmolStr,
        revision: u32,
    },
    /// This node has just started, and whether the holders of a newer revision are alive is not known yet.
    Unsure,
}

/// The same for the same declarations on every node, wherever its files lie.
pub(crate) fn digest(declarations: &Declarations) -> SmolStr {
    let mut hasher = Xxh3::new();
    let mut buffer = Vec::new();
    let mut add = |write: &dyn Fn(&mut Vec<u8>) -> serde_json::Result<()>| {
        buffer.clear();
        // The model has only string keys, so writing it to memory cannot fail.
        write(&mut buffer).ok();
        hasher.update(&buffer);
    };
    declarations.jobs.values().for_each(|job| add(&|out| serde_json::to_writer(out, &job.value)));
    declarations.triggers.values().for_each(|trigger| add(&|out| serde_json::to_writer(out, &trigger.value)));
    declarations.calendars.iter().for_each(|(name, it)| add(&|out| serde_json::to_writer(out, &(name, &it.value))));
    format_smolstr!("{:016x}", hasher.digest())
}

/// The number of the revision with this digest, which gets the next one if it is new.
pub(crate) fn number(ledger: &mut Ledger, digest: &SmolStr, now: Moment) -> u32 {
    if let Some(known) = ledger.revisions.iter().find(|revision| revision.digest == *digest) {
        return known.number;
    }
    let number = ledger.revisions.last().map_or(1, |last| last.number + 1);
    ledger.revisions.push(Revision { number, digest: digest.clone(), first_seen: now });
    ledger.revisions.drain(..ledger.revisions.len().saturating_sub(MOST_REMEMBERED));
    number
}

/// Records that the store now follows this revision.
pub(crate) fn put_in_force(draft: &mut Draft<'_>, ledger: Ledger, number: u32) {
    draft.put_document(Document::Ledger(Arc::new(Ledger { current: number, edition: ledger.edition + 1, ..ledger })));
}

/// Where `me` stands among `nodes`.
pub(crate) fn standing(me: &NodeRecord, nodes: &[NodeRecord], now: Moment) -> Standing {
    let peers = || nodes.iter().filter(|node| node.application == me.application && node.incarnation != me.incarnation);
    let holders = || {
        peers()
            .filter(|node| node.revision > me.revision && (!node.dead || now.since(node.last_seen) < HELD_AFTER_DEATH))
    };
    let (Some(newest), Some(last_heard)) =
        (holders().max_by_key(|node| node.revision), holders().map(|node| node.last_seen).max())
    else {
        return Standing::InForce;
    };
    let outranked = Standing::Outranked { by: newest.instance_id.clone(), revision: newest.revision };
    if me.started < last_heard {
        return outranked;
    }
    // Nodes that started after the holders fell silent are in the same position as this one, and are no company.
    let company: Vec<_> = peers().filter(|node| !node.dead && node.started <= last_heard).collect();
    if company.is_empty() {
        Standing::InForce
    } else if company.iter().any(|node| node.last_seen > me.started) {
        outranked
    } else {
        Standing::Unsure
    }
}

/// Whether the store follows the revision with this digest.
pub(crate) fn is_in_force(ledger: &Ledger, digest: &SmolStr) -> bool {
    ledger.revisions.iter().any(|revision| revision.number == ledger.current && revision.digest == *digest)
}
