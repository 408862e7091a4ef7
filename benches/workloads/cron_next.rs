use std::hint::black_box;

use anyhow::Result;
use jiff::Timestamp;
use scheduler_runtime::model::{Cron, Zone};
use serde_json::{Value, json};

use crate::cron_mix::{ALL, CHAIN_LENGTH, PLAIN, rate_per_second};

pub fn run() -> Result<Value> {
    let (mut results, start) = (json!({}), "2030-01-01T00:00:00Z".parse()?);
    for (name, mix) in [("plain", PLAIN), ("all", ALL)] {
        let parse = || mix.iter().map(|text| Cron::parse(black_box(text))).collect::<Result<Vec<_>, _>>();
        results[format!("{name}_parse_per_s")] = rate_per_second(mix.len(), parse).into();
        let parsed = parse()?;
        for (place, zone) in [("utc", Zone::utc()), ("new_york", Zone::get("America/New_York")?)] {
            let walk = || walk(black_box(&parsed), start, zone);
            results[format!("{name}_{place}_next_per_s")] = rate_per_second(mix.len() * CHAIN_LENGTH, walk).into();
            results[format!("{name}_{place}_checksum")] = walk().into();
        }
    }
    Ok(results)
}

/// Follows every expression for a hundred fires, and sums the fire times in Unix seconds.
fn walk(expressions: &[Cron], start: Timestamp, zone: Zone) -> i64 {
    let chain = |cron| std::iter::successors(Some(start), move |&time| Cron::next_after(cron, time, zone)).skip(1);
    expressions.iter().flat_map(|cron| chain(cron).take(CHAIN_LENGTH)).map(|time| time.as_second()).sum()
}
