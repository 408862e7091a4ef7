//! Pages of jobs and rows. Each walks the narrowest index a piece at a time, so that no list holds up the server.

use super::server::Server;
use super::{RedisStore, layout, scripts};
use crate::Result;
use crate::model::Key;
use crate::model::stored::{JobRecord, TriggerRecord};
use crate::store::query::key_matches;
use crate::store::{JobQuery, TriggerOrder, TriggerQuery};

const LONGEST_PIECE: usize = 2000;

/// A walk through those entries of an index that begin alike, in byte order.
struct Walk<'a> {
    server: &'a Server,
    index: &'static str,
    /// What comes before the name in each entry.
    lead: String,
    /// The bounds of what is left, as `ZRANGE` takes them.
    from: Vec<u8>,
    to: Vec<u8>,
    piece: usize,
    ended: bool,
}

impl<'a> Walk<'a> {
    /// The names after `after` that are filed under `facet`, if there is one, and that may be in `group`.
    fn new(
        server: &'a Server,
        index: &'static str,
        facet: Option<&str>,
        group: Option<&str>,
        after: Option<&str>,
    ) -> Self {
        let lead = facet.map(|facet| format!("{facet}\n")).unwrap_or_default();
        let start =
            group.filter(|group| *group != Key::DEFAULT_GROUP).map(|group| format!("{group}/")).unwrap_or_default();
        let from = match after.filter(|after| **after >= *start) {
            Some(after) => format!("({lead}{after}"),
            None => format!("[{lead}{start}"),
        };
        // No UTF-8 holds this byte.
        let to = [format!("({lead}{start}").as_bytes(), &[0xff]].concat();
        Self { server, index, lead, from: from.into(), to, piece: 0, ended: false }
    }

    /// How many names are left.
    async fn len(&self) -> Result<usize> {
        self.server.query(redis::cmd("ZLEXCOUNT").arg(self.server.key(self.index)).arg(&self.from).arg(&self.to)).await
    }

    /// The next names: at least `wanted` if there are as many, and more each time.
    async fn next(&mut self, wanted: usize) -> Result<Option<Vec<String>>> {
        if self.ended || wanted == 0 {
            return Ok(None);
        }
        self.piece = wanted.max(self.piece * 4).min(LONGEST_PIECE);
        let mut command = redis::cmd("ZRANGE");
        command.arg(self.server.key(self.index)).arg(&self.from).arg(&self.to).arg(("BYLEX", "LIMIT", 0, self.piece));
        let entries: Vec<String> = self.server.query(&command).await?;
        self.ended = entries.len() < self.piece;
        self.from = format!("({}", entries.last().map_or("", String::as_str)).into();
        Ok(Some(entries.iter().filter_map(|entry| entry.strip_prefix(&self.lead)).map(String::from).collect()))
    }
}

pub(super) async fn jobs(server: &Server, query: &JobQuery) -> Result<Vec<JobRecord>> {
    let facet = query.application.as_deref().map(layout::application_facet);
    let index = if facet.is_some() { "job-facets" } else { "job-keys" };
    let (group, after) = (query.group.as_deref(), query.after.as_ref().map(Key::as_str));
    let (mut walk, mut page) = (Walk::new(server, index, facet.as_deref(), group, after), Vec::new());
    while let Some(mut names) = walk.next(query.limit - page.len()).await? {
        names.retain(|name| key_matches(&name.into(), group, query.search.as_deref()));
        for (name, text) in names.iter().zip(server.fields("jobs", &names).await?) {
            let job = text.map(|text| layout::decode("job", name, &text)).transpose()?;
            page.extend(job.filter(|job| query.matches(job)));
        }
        page.truncate(query.limit);
    }
    Ok(page)
}

pub(super) async fn triggers(store: &RedisStore, query: &TriggerQuery) -> Result<Vec<TriggerRecord>> {
    if query.order == TriggerOrder::Key {
        return by_key(&store.server, query, query.limit).await;
    }
    // No index has one job's rows by time. If it has many, its first are likely among the first of all.
    let worth_reading = match &query.job {
        Some(job) => count_rows(&store.server, job).await? / 4,
        None => usize::MAX,
    };
    let mut page = match earliest(store, query, worth_reading).await? {
        Some(rows) => rows,
        None => by_key(&store.server, query, usize::MAX).await?,
    };
    page.sort_by_cached_key(|row| (row.due(), row.id()));
    page.truncate(query.limit);
    Ok(page)
}

/// How many names `index` has under `facet`.
pub(super) async fn count_filed(server: &Server, index: &'static str, facet: &str) -> Result<usize> {
    Walk::new(server, index, Some(facet), None, None).len().await
}

/// About how many rows a job has.
async fn count_rows(server: &Server, job: &Key) -> Result<usize> {
    count_filed(server, "row-facets", &layout::job_facet(job)).await
}

/// The rows of a job, if it has so many that a script which read them at once would hold up the server.
pub(super) async fn rows_if_many(server: &Server, job: &Key) -> Result<Option<Vec<TriggerRecord>>> {
    if count_rows(server, job).await? <= LONGEST_PIECE {
        return Ok(None);
    }
    let query = TriggerQuery { job: Some(job.clone()), all_parts: true, ..TriggerQuery::default() };
    by_key(server, &query, usize::MAX).await.map(Some)
}

/// Those of the named rows that match.
async fn fetch(server: &Server, mut names: Vec<String>, query: &TriggerQuery) -> Result<Vec<TriggerRecord>> {
    names.retain(|name| key_matches(&layout::key_in(name), query.group.as_deref(), query.search.as_deref()));
    let mut rows = Vec::new();
    for names in names.chunks(LONGEST_PIECE) {
        let (texts, parkings) = tokio::try_join!(server.fields("rows", names), server.fields("parked", names))?;
        for ((name, text), parking) in names.iter().zip(texts).zip(parkings) {
            let row = text.map(|text| layout::decode_row(name, &text, parking.as_deref())).transpose()?;
            rows.extend(row.filter(|row| query.matches(row)));
        }
    }
    Ok(rows)
}

async fn by_key(server: &Server, query: &TriggerQuery, limit: usize) -> Result<Vec<TriggerRecord>> {
    let facet = query.job.as_ref().map(layout::job_facet);
    let facet = facet.or_else(|| query.application.as_deref().map(layout::application_facet));
    let index = if facet.is_some() { "row-facets" } else { "row-names" };
    let after = query.after.as_ref().map(layout::row_name);
    let mut walk = Walk::new(server, index, facet.as_deref(), query.group.as_deref(), after.as_deref());
    let mut page = Vec::new();
    while let Some(names) = walk.next(limit.saturating_sub(page.len())).await? {
        page.extend(fetch(server, names, query).await?);
    }
    if let Some(job) = &query.job {
        // The row of the job's own name is in no index.
        page.extend(fetch(server, vec![job.to_string()], query).await?);
        page.sort_by_cached_key(TriggerRecord::id);
    }
    page.truncate(limit);
    Ok(page)
}

/// At least the earliest rows that match, in any order, if they are among the `most` earliest of all.
async fn earliest(store: &RedisStore, query: &TriggerQuery, most: usize) -> Result<Option<Vec<TriggerRecord>>> {
    let (mut look, mut window) = (store.look().await?, query.limit.clamp(1, LONGEST_PIECE));
    while window <= most {
        let mut found: Vec<(i64, String)> = look.step(&scripts::UPCOMING, window).await?;
        let is_all = found.len() < window;
        found.sort_unstable();
        let names = found.into_iter().take(window).map(|(_, name)| name).collect();
        let rows = fetch(&store.server, names, query).await?;
        if is_all || rows.len() >= query.limit {
            return Ok(Some(rows));
        }
        window = window.saturating_mul(8);
    }
    Ok(None)
}
