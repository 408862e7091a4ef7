/// Values handed to a run, by name: Quartz's `JobDataMap`.
pub type JobData = serde_json::Map<String, serde_json::Value>;
