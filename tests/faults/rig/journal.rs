//! The one file to which the jobs of all nodes append. Its order is that in which things happened, whatever the clocks say.

use std::fs::{self, File};
use std::io::Write;
use std::path::Path;

use scheduler_runtime::model::{FireId, JobData, Moment};
use serde::{Deserialize, Serialize};

const FILE: &str = "journal";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Step {
    Began,
    Ended,
    Failed,
    Cancelled,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Note {
    pub step: Step,
    pub node: String,
    pub job: String,
    pub trigger: String,
    pub slot: Moment,
    pub fire_id: FireId,
    pub attempt: u32,
    pub recovering: bool,
    pub fence: u64,
    /// The true time, and what the node's own clock said.
    pub at: Moment,
    pub clock: Moment,
    pub data: JobData,
}

/// Appends to the journal in the working directory, with one write.
pub fn append(note: &Note) {
    let line = serde_json::to_string(note).expect("a note to have a JSON form") + "\n";
    let file = File::options().create(true).append(true).open(FILE);
    file.and_then(|mut file| file.write_all(line.as_bytes())).expect("a writable journal");
}

pub fn read(folder: &Path) -> Vec<Note> {
    let text = fs::read_to_string(folder.join(FILE)).unwrap_or_default();
    let whole_lines = text.split_inclusive('\n').filter(|line| line.ends_with('\n'));
    whole_lines.map(|line| serde_json::from_str(line).expect("a note")).collect()
}
