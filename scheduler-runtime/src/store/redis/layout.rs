//! What the keys hold. Every name below follows the cluster's prefix.
//!
//! | Key | Type | Holds |
//! |---|---|---|
//! | `meta` | hash | The format, the epoch and a few counters |
//! | `jobs`, `rows`, `runs`, `documents`, `nodes`, `history` | hash | Records as JSON, some after a line for scripts to read |
//! | `job-keys`, `row-names` | sorted set | Names in byte order |
//! | `job-facets`, `row-facets`, `row-tags`, `history-index` | sorted set | A facet, a line break and a name |
//! | `uses` | hash | For each job, its rows and runs, and one more unless it is transient |
//! | `lane:<JSON>`, `lane-heads` | sorted set | A lane's rows by due time; the lanes by their earliest |
//! | `gates` | hash | How many runs each gate holds |
//! | `parked`, `parked-due` | hash, sorted set | Where each parked row waits and belongs; when it was due |
//! | `waiting:<gate>`, `crowded-gates` | sorted set, set | The queue at a gate; the gates that have one |
//! | `runs-of:<node>`, `interrupts`, `seen`, `dead` | set, hash, hash, set | What the store itself keeps about runs and nodes |
//! | `history-new`, `history-grown`, `activity` | list, set, hash | Entries to index; triggers to trim; counts by minute |
//! | `transactions`, `*:<token>` | | Transactions under way, and what each holds |
//!
//! Keys hold no control character, so tabs and line breaks can part them, and sort before anything in them.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use smol_str::{SmolStr, format_smolstr};

use crate::model::stored::{Gate, Incarnation, NodeRecord, RowId, Run, TriggerRecord};
use crate::model::{HistoryEntry, Key, Moment, Origin};
use crate::{Error, Result};

pub(super) fn encode(record: &impl Serialize) -> Result<String> {
    encode_after(String::new(), record)
}

fn encode_after(first_line: String, record: &impl Serialize) -> Result<String> {
    let unfit = || Error::invalid("this value cannot be stored");
    let mut bytes = first_line.into_bytes();
    bytes.reserve(384);
    serde_json::to_writer(&mut bytes, record).map_err(|cause| unfit().with_cause(cause))?;
    String::from_utf8(bytes).map_err(|cause| unfit().with_cause(cause))
}

fn unreadable(what: &str, name: &str) -> Error {
    Error::store(format_args!("the stored {what} `{}` cannot be read", name.escape_debug()))
}

/// Reads a record, passing over any first line.
pub(super) fn decode<T: DeserializeOwned>(what: &str, name: &str, text: &str) -> Result<T> {
    let json = text.split_once('\n').map_or(text, |(_, json)| json);
    serde_json::from_str(json).map_err(|cause| unreadable(what, name).with_cause(cause))
}

pub(super) fn checked(key: &Key) -> Result<&str> {
    if key.as_str().bytes().any(|byte| byte < b' ') {
        return Err(Error::invalid(format_args!("the key {key:?} holds a control character")));
    }
    Ok(key.as_str())
}

pub(super) fn row_name(id: &RowId) -> SmolStr {
    if id.part == 0 { id.key.as_str().into() } else { format_smolstr!("{}\t{:019}", id.key, id.part) }
}

/// The key in a row's name or a job's.
pub(super) fn key_in(name: &str) -> Key {
    name.split_once('\t').map_or(name, |(key, _)| key).into()
}

/// Most rows are named after their job, which spares them from naming it in their lane and in the index.
fn is_named_after_job(row: &TriggerRecord) -> bool {
    row.is_main() && row.trigger.key == row.trigger.job
}

/// What stands for a row in its lane.
pub(super) fn lane_member(row: &TriggerRecord) -> SmolStr {
    let name = row_name(&row.id());
    if is_named_after_job(row) { name } else { format_smolstr!("{name}\n{}", row.trigger.job) }
}

/// The row and the job that a member of a lane names.
pub(super) fn split_member(member: &str) -> (&str, &str) {
    member.split_once('\n').unwrap_or((member, member))
}

/// It begins with a control character, so that it can be held beside the names of rows.
pub(super) fn job_facet(job: &Key) -> SmolStr {
    format_smolstr!("\tjob:{job}")
}

pub(super) fn application_facet(application: &str) -> SmolStr {
    format_smolstr!("application:{}", application.escape_debug())
}

pub(super) fn origin_facet(origin: &Origin) -> Option<SmolStr> {
    origin.application().map(|application| application_facet(application))
}

/// A row's entries in the indexes that find it by something other than its name.
pub(super) fn row_index_entries(row: &TriggerRecord) -> Vec<(&'static str, SmolStr)> {
    let job = (!is_named_after_job(row)).then(|| job_facet(&row.trigger.job));
    let facets = job.into_iter().chain(origin_facet(&row.origin)).map(|facet| ("row-facets", facet));
    let tags = row.tags().into_iter().map(|tag| ("row-tags", format_smolstr!("{tag}")));
    facets.chain(tags).map(|(index, facet)| (index, format_smolstr!("{facet}\n{}", row_name(&row.id())))).collect()
}

/// A row is kept after a line that names its lane.
pub(super) fn encode_row(row: &TriggerRecord, lane: &str) -> Result<String> {
    encode_after(format!("{lane}\n"), row)
}

pub(super) fn lane_in(row: &str) -> &str {
    row.split_once('\n').map_or("", |(lane, _)| lane)
}

pub(super) fn decode_row(name: &str, text: &str, parking: Option<&str>) -> Result<TriggerRecord> {
    let mut row: TriggerRecord = decode("trigger", name, text)?;
    if let Some(parking) = parking {
        row.state.parked = Some(decode::<Parking>("parked trigger", name, parking)?.gate.parse()?);
    }
    Ok(row)
}

/// All that a script needs to put a parked row back in its lane.
#[derive(Serialize, Deserialize)]
pub(super) struct Parking {
    pub(super) gate: String,
    /// Its member in the gate's queue, which sorts by due time. It is empty if the row has none, and so does not queue.
    pub(super) ticket: String,
    lane: SmolStr,
    due: String,
    member: SmolStr,
}

impl Parking {
    pub(super) fn new(row: &TriggerRecord, gate: &Gate, lane: &str) -> Self {
        let ticket = |due: Moment| format!("{:015}\n{}", due.since(Moment::MIN).as_millis(), row_name(&row.id()));
        Self {
            gate: gate.to_string(),
            ticket: row.due().map(ticket).unwrap_or_default(),
            lane: lane.into(),
            due: row.due().map(|due| due.as_millis().to_string()).unwrap_or_default(),
            member: lane_member(row),
        }
    }
}

/// Where a run counts. It is the line before the run, so that a release need not read the rest.
pub(super) struct Seat {
    pub(super) job: Key,
    trigger: Key,
    pub(super) node: Incarnation,
    pinned: bool,
}

impl Seat {
    pub(super) fn of(run: &Run) -> Self {
        Self { job: run.job().clone(), trigger: run.trigger.key.clone(), node: run.node, pinned: run.pinned }
    }

    pub(super) fn decode(fence: &str, run: &str) -> Result<Self> {
        let mut words = run.splitn(5, ['\t', '\n']);
        let mut read = || {
            let (job, trigger, node) = (words.next()?.into(), words.next()?.into(), words.next()?.parse().ok()?);
            Some(Self { job, trigger, node: Incarnation(node), pinned: words.next()? == "pinned" })
        };
        read().ok_or_else(|| unreadable("run", fence))
    }

    /// The names of its gates, as [`Run::gates`] orders them.
    pub(super) fn gates(&self) -> [SmolStr; 3] {
        Gate::all_of(&self.job, &self.trigger, self.pinned.then_some(self.node)).map(|gate| format_smolstr!("{gate}"))
    }
}

pub(super) fn encode_run(run: &Run) -> Result<String> {
    let scope = if run.pinned { "pinned" } else { "cluster" };
    encode_after(format!("{}\t{}\t{}\t{scope}\n", checked(run.job())?, checked(&run.trigger.key)?, run.node), run)
}

pub(super) fn encode_entry(entry: &HistoryEntry) -> Result<String> {
    let (job, trigger) = (checked(&entry.job)?, checked(&entry.trigger)?);
    encode_after(format!("{job}\t{trigger}\t{}\t{}\n", entry.outcome, entry.ended.as_millis()), entry)
}

/// A node's record, when it was last seen, and whether it is dead.
#[derive(Deserialize)]
pub(super) struct StoredNode(String, i64, bool);

impl StoredNode {
    pub(super) fn decode(self) -> Result<NodeRecord> {
        let Self(text, last_seen, dead) = self;
        let (last_seen, disconnected) = (Moment::from_millis(last_seen), false);
        Ok(NodeRecord { last_seen, disconnected, dead, ..decode("node", &text, &text)? })
    }
}
