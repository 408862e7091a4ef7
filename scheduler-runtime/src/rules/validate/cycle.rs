use std::collections::{BTreeMap, HashMap};

use crate::model::{Key, Trigger};

enum Visit {
    /// On the path being followed, at this depth.
    Open(usize),
    Done,
}

/// Jobs that wait for one another through `after` triggers: each runs after the next, and the last after the first.
pub fn cycle<'a>(triggers: impl IntoIterator<Item = &'a Trigger>) -> Option<Vec<Key>> {
    let mut waits_for: BTreeMap<&Key, Vec<&Key>> = BTreeMap::new();
    for trigger in triggers.into_iter().filter(|trigger| !trigger.schedule.upstream().is_empty()) {
        waits_for.entry(&trigger.job).or_default().extend(trigger.schedule.upstream());
    }
    let mut visits = HashMap::new();
    for (&root, upstream) in &waits_for {
        if visits.contains_key(root) {
            continue;
        }
        visits.insert(root, Visit::Open(0));
        let mut path = vec![(root, upstream.iter())];
        while let Some((job, rest)) = path.last_mut() {
            let Some(&next) = rest.next() else {
                visits.insert(*job, Visit::Done);
                path.pop();
                continue;
            };
            match (visits.get(next), waits_for.get(next)) {
                (Some(Visit::Open(depth)), _) => {
                    return Some(path.iter().skip(*depth).map(|(job, _)| Key::clone(job)).collect());
                }
                (None, Some(upstream)) => {
                    visits.insert(next, Visit::Open(path.len()));
                    path.push((next, upstream.iter()));
                }
                _ => {}
            }
        }
    }
    None
}
