//! The jobs and triggers that `#[scheduled]` declares.

/// One `#[scheduled]` attribute.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Annotation {
    /// The name of the target that it is on, such as `heartbeat` or `Reports.send_daily`. It is the job's name too.
    pub target: &'static str,
    /// The group of the job and the trigger, if it is not `DEFAULT`.
    pub group: Option<&'static str>,
    /// The trigger's name, if it is not the job's.
    pub trigger: Option<&'static str>,
    /// A JSON object of a file's keys for a job with its trigger, with placeholders unexpanded.
    pub keys: &'static str,
    /// The source file.
    pub file: &'static str,
    /// The attribute's line, from 1.
    pub line: u32,
    /// The attribute's column, from 1.
    pub column: u32,
}

#[doc(hidden)]
#[linkme::distributed_slice]
pub static ANNOTATIONS: [Annotation];

/// Every `#[scheduled]` attribute in the program, by target and then by place in the source.
pub fn annotations() -> Vec<&'static Annotation> {
    let mut all: Vec<_> = ANNOTATIONS.iter().collect();
    all.sort_by_key(|annotation| (annotation.target, annotation.file, annotation.line, annotation.column));
    all
}

/// A digest of what these attributes say, wherever in the source they stand.
pub(crate) fn digest_of(annotations: &[&Annotation]) -> u64 {
    let mut said: Vec<_> = annotations.iter().map(|it| (it.target, it.group, it.trigger, it.keys)).collect();
    said.sort_unstable();
    xxhash_rust::xxh3::xxh3_64(&serde_json::to_vec(&said).unwrap_or_default())
}
