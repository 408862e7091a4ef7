//! Reads Quartz's tables as text, in one read-only snapshot.

use std::collections::HashMap;
use std::time::Duration;

use sqlx::{AssertSqlSafe, ColumnIndex, Connection, Database, Decode, Executor, Row as _};

const CONNECT_WITHIN: Duration = Duration::from_secs(10);
const TRIGGER_KEY: &str = "SCHED_NAME TRIGGER_GROUP TRIGGER_NAME";

/// Each table without its prefix, the columns of its key, and its other columns.
const TABLES: [(&str, &str, &str); 6] = [
    (
        "JOB_DETAILS",
        "SCHED_NAME JOB_GROUP JOB_NAME",
        "DESCRIPTION JOB_CLASS_NAME IS_NONCONCURRENT IS_UPDATE_DATA REQUESTS_RECOVERY JOB_DATA",
    ),
    (
        "TRIGGERS",
        TRIGGER_KEY,
        "JOB_GROUP JOB_NAME DESCRIPTION NEXT_FIRE_TIME PRIORITY TRIGGER_STATE TRIGGER_TYPE START_TIME END_TIME \
         CALENDAR_NAME MISFIRE_INSTR JOB_DATA",
    ),
    ("CRON_TRIGGERS", TRIGGER_KEY, "CRON_EXPRESSION TIME_ZONE_ID"),
    ("SIMPLE_TRIGGERS", TRIGGER_KEY, "REPEAT_COUNT REPEAT_INTERVAL TIMES_TRIGGERED"),
    ("SIMPROP_TRIGGERS", TRIGGER_KEY, "STR_PROP_1 STR_PROP_2 STR_PROP_3 INT_PROP_1 INT_PROP_2 LONG_PROP_1 BOOL_PROP_2"),
    ("CALENDARS", "SCHED_NAME CALENDAR_NAME", ""),
];

/// A row's values by column. NULL is absent, and `JOB_DATA` is in hexadecimal.
#[derive(Default)]
pub struct Row(HashMap<&'static str, String>);

pub struct Tables {
    pub jobs: Vec<Row>,
    /// Each with the columns of its kind's table too.
    pub triggers: Vec<Row>,
    pub calendars: Vec<Row>,
}

impl Row {
    pub fn get(&self, column: &str) -> Option<&str> {
        self.0.get(column).map(String::as_str).filter(|text| !text.is_empty())
    }

    pub fn text(&self, column: &str) -> &str {
        self.get(column).unwrap_or_default()
    }

    pub fn number(&self, column: &str) -> i64 {
        self.text(column).parse().unwrap_or_default()
    }

    pub fn flag(&self, column: &str) -> bool {
        matches!(self.text(column), "true" | "1" | "Y" | "\u{1}")
    }

    fn key(&self, columns: &str) -> Vec<String> {
        columns.split(' ').map(|column| self.text(column).to_owned()).collect()
    }
}

/// What differs between the databases.
struct Dialect {
    begin: &'static str,
    /// Expressions for text, in which `{}` is the column.
    as_text: &'static str,
    as_hexadecimal: &'static str,
    /// Whether a table's name may be in lower case without a query in capitals finding it.
    heeds_case: bool,
}

/// `prefix` must be fit to begin a table's name, since it goes into the queries as it is.
pub async fn read(url: &str, prefix: &str) -> sqlx::Result<Tables> {
    match if url.starts_with("postgres") { "postgres" } else { "mysql" } {
        #[cfg(feature = "postgres")]
        "postgres" => {
            let begin = "BEGIN ISOLATION LEVEL REPEATABLE READ, READ ONLY";
            let dialect =
                Dialect { begin, as_text: "{}::text", as_hexadecimal: "encode({}, 'hex')", heeds_case: false };
            snapshot::<sqlx::Postgres>(url, prefix, &dialect).await
        }
        #[cfg(feature = "mysql")]
        "mysql" => {
            let begin = "START TRANSACTION WITH CONSISTENT SNAPSHOT, READ ONLY";
            let dialect = Dialect { begin, as_text: "CAST({} AS CHAR)", as_hexadecimal: "HEX({})", heeds_case: true };
            snapshot::<sqlx::MySql>(url, prefix, &dialect).await
        }
        feature => {
            Err(sqlx::Error::Configuration(format!("enable the Cargo feature `{feature}` of scheduler-runtime").into()))
        }
    }
    .map(join)
}

async fn snapshot<D: Database>(url: &str, prefix: &str, dialect: &Dialect) -> sqlx::Result<[Vec<Row>; 6]>
where
    for<'c> &'c mut D::Connection: Executor<'c, Database = D>,
    for<'r> String: Decode<'r, D>,
    usize: ColumnIndex<D::Row>,
{
    let opened = tokio::time::timeout(CONNECT_WITHIN, D::Connection::connect(url)).await;
    let mut connection = opened.map_err(|_| std::io::Error::from(std::io::ErrorKind::TimedOut))??;
    sqlx::raw_sql(dialect.begin).execute(&mut connection).await?;
    let mut tables: [Vec<Row>; 6] = Default::default();
    for (rows, (table, key, others)) in tables.iter_mut().zip(TABLES) {
        let columns: Vec<_> = key.split(' ').chain(others.split_whitespace()).collect();
        let as_text = |column: &&str| {
            if *column == "JOB_DATA" { dialect.as_hexadecimal } else { dialect.as_text }.replace("{}", column)
        };
        let list = columns.iter().map(as_text).collect::<Vec<_>>().join(", ");
        let select = |table: &str| sqlx::raw_sql(AssertSqlSafe(format!("SELECT {list} FROM {table}")));
        let table = format!("{prefix}{table}");
        let found = match select(&table).fetch_all(&mut connection).await {
            Err(error) if dialect.heeds_case => {
                select(&table.to_lowercase()).fetch_all(&mut connection).await.map_err(|_| error)
            }
            found => found,
        };
        for row in found? {
            let value = |(index, &column)| {
                Ok((column, row.try_get_unchecked::<Option<String>, usize>(index)?.unwrap_or_default()))
            };
            rows.push(Row(columns.iter().enumerate().map(value).collect::<sqlx::Result<_>>()?));
        }
        rows.sort_by_cached_key(|row| row.key(key));
    }
    // Closing ends the transaction, and the rows are had whether or not that is answered.
    connection.close().await.ok();
    Ok(tables)
}

fn join([jobs, mut triggers, cron, simple, others, calendars]: [Vec<Row>; 6]) -> Tables {
    let mut kinds: HashMap<_, _> =
        [cron, simple, others].into_iter().flatten().map(|row| (row.key(TRIGGER_KEY), row)).collect();
    for trigger in &mut triggers {
        trigger.0.extend(kinds.remove(&trigger.key(TRIGGER_KEY)).unwrap_or_default().0);
    }
    Tables { jobs, triggers, calendars }
}
