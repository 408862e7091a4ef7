//! Lists come a page at a time. A cursor is the last key of a page, so a late page costs no more than the first.

use serde::Serialize;
use utoipa::ToSchema;

use crate::admin::problem::Problem;

const USUAL: usize = 50;
const MOST: usize = 200;

/// Part of a list.
#[derive(Serialize, ToSchema)]
pub(super) struct Page<T> {
    pub(super) items: Vec<T>,
    /// Pass this as `after` for the next page. It is null on the last.
    pub(super) next: Option<String>,
}

/// How many to ask the store for: one more than the page holds, which tells whether another follows.
pub(super) fn to_fetch(limit: Option<usize>) -> Result<usize, Problem> {
    match limit.unwrap_or(USUAL) {
        limit @ 1..=MOST => Ok(limit + 1),
        _ => Err(Problem::invalid("limit", format_args!("a page holds from 1 to {MOST} items"))),
    }
}

impl<T> Page<T> {
    pub(super) fn of(mut items: Vec<T>, asked_for: usize, cursor: impl Fn(&T) -> String) -> Self {
        let more = items.len() >= asked_for;
        items.truncate(asked_for.saturating_sub(1));
        Self { next: items.last().filter(|_| more).map(cursor), items }
    }

    pub(super) fn map<U>(self, show: impl FnMut(T) -> U) -> Page<U> {
        Page { items: self.items.into_iter().map(show).collect(), next: self.next }
    }
}
