//! Whose declarations the store follows while nodes disagree, so that an old pod cannot undo a new one.
//!
//! Old and new pods often share a file. An old pod that reads the new file makes a revision that the store has not seen,
//! without the new pod's annotations. So the newer program ranks first, and only then the newer revision.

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

/// What tells one revision from another.
#[derive(Clone, Debug, Default)]
pub(crate) struct Digest {
    whole: SmolStr,
    program: SmolStr,
}

/// The same for the same declarations and `program` on every node, wherever its files lie.
pub(crate) fn digest(declarations: &Declarations, program: u64) -> Digest {
    let mut hasher = Xxh3::with_seed(program);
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
    Digest { whole: format_smolstr!("{:016x}", hasher.digest()), program: format_smolstr!("{program:016x}") }
}

/// The revision with this digest. One that is new gets the next number, and keeps it even if it is outranked.
pub(crate) fn enter(draft: &mut Draft<'_>, ledger: &mut Ledger, digest: &Digest) -> Revision {
    if let Some(known) = ledger.revisions.iter().find(|revision| revision.digest == digest.whole) {
        return known.clone();
    }
    let number = ledger.revisions.last().map_or(1, |last| last.number + 1);
    let Digest { whole, program } = digest.clone();
    let release = ledger.revisions.iter().find(|known| known.program == program).map_or(number, |known| known.release);
    let revision = Revision { number, digest: whole, program, release, first_seen: draft.now };
    ledger.revisions.push(revision.clone());
    ledger.revisions.drain(..ledger.revisions.len().saturating_sub(MOST_REMEMBERED));
    draft.put_document(Document::Ledger(Arc::new(ledger.clone())));
    revision
}

/// Records that the store now follows this revision.
pub(crate) fn put_in_force(draft: &mut Draft<'_>, ledger: Ledger, number: u32) {
    draft.put_document(Document::Ledger(Arc::new(Ledger { current: number, edition: ledger.edition + 1, ..ledger })));
}

/// Where `me` stands among `nodes`.
pub(crate) fn standing(me: &NodeRecord, nodes: &[NodeRecord], now: Moment) -> Standing {
    let rank = |node: &NodeRecord| (node.release, node.revision);
    let peers = || nodes.iter().filter(|node| node.application == me.application && node.incarnation != me.incarnation);
    let holders =
        || peers().filter(|node| rank(node) > rank(me) && (!node.dead || now.since(node.last_seen) < HELD_AFTER_DEATH));
    let (Some(newest), Some(last_heard)) =
        (holders().max_by_key(|node| rank(node)), holders().map(|node| node.last_seen).max())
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
pub(crate) fn is_in_force(ledger: &Ledger, digest: &Digest) -> bool {
    ledger.revisions.iter().any(|revision| revision.number == ledger.current && revision.digest == digest.whole)
}
