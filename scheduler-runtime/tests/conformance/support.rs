use std::time::Duration;

use scheduler_runtime::model::Moment;

pub const THRESHOLD: Duration = Duration::from_secs(60);

pub fn at(text: &str) -> Moment {
    text.parse().unwrap()
}
