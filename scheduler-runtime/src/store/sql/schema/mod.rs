//! Making and migrating the tables, and finding a cluster's place in them.

use super::dialect::{Dialect, STRIPES};
use super::session::{Session, random_number};
use super::statement::{Batch, Kind, Names, Query};
use crate::store::StoreOptions;
use crate::{Error, ErrorKind, Result};

/// The migrations in order, each for SQLite, PostgreSQL and MySQL. The last statement of each records its number.
const MIGRATIONS: [[&str; 3]; 1] =
    [[include_str!("001.sqlite.sql"), include_str!("001.postgres.sql"), include_str!("001.mysql.sql")]];
/// The table that says which migrations have been made, and by being there, that the others are ours.
const MARKER: &str = "migrations";
const LONGEST_PREFIX: usize = 40;

fn migrations(dialect: Dialect) -> impl Iterator<Item = &'static str> {
    MIGRATIONS.iter().map(move |texts| texts[dialect as usize])
}

/// The names in `options`, before the cluster has a number.
pub(super) fn names(options: &StoreOptions) -> Result<Names> {
    let prefix = options.table_prefix.to_ascii_lowercase();
    let is_identifier = prefix.starts_with(|letter: char| !letter.is_ascii_digit())
        && prefix.chars().all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    if !is_identifier || prefix.len() > LONGEST_PREFIX {
        return Err(Error::invalid(format_args!("{:?} cannot begin the name of a table", options.table_prefix))
            .with_field("jobStore.tablePrefix")
            .with_help(format_args!("use 1 to {LONGEST_PREFIX} letters, digits and `_`, not beginning with a digit")));
    }
    Ok(Names { dialect: Dialect::of(options)?, prefix, cluster: 0, salt: 0 })
}

/// The SQL that makes the tables of the store that `options` names, in a database that has none of them.
///
/// It connects to nothing. A store whose tables were made this way opens without the right to change them.
///
/// # Errors
///
/// If the URL does not name a SQL database, or the table prefix is not an identifier.
pub fn migration_script(options: &StoreOptions) -> Result<String> {
    let names = names(options)?;
    let script = names.fill(&migrations(names.dialect).collect::<Vec<_>>().join("\n"));
    // MySQL commits each of these statements by itself.
    Ok(if names.dialect == Dialect::MySql { script } else { format!("BEGIN;\n\n{script}\nCOMMIT;\n") })
}

/// Brings the tables up to date, and returns the names with the number of the cluster called `instance_name`.
pub(super) async fn prepare(session: &mut Session, instance_name: &str) -> Result<Names> {
    // Without the lock, another node may be half-way through, so only a complete answer counts.
    if matches!(version(session).await, Ok(version) if version == MIGRATIONS.len())
        && let Some(names) = find_cluster(session, instance_name).await?
    {
        return Ok(names);
    }
    let dialect = session.dialect();
    let key = xxhash_rust::xxh3::xxh3_64(session.names.prefix.as_bytes()) >> 1;
    let lock = match dialect {
        Dialect::Sqlite => "BEGIN IMMEDIATE; SELECT 1".into(),
        Dialect::Postgres => format!("BEGIN; SET LOCAL lock_timeout = 0; SELECT 1 FROM pg_advisory_xact_lock({key})"),
        // It lasts until the connection ends.
        Dialect::MySql => format!("SELECT GET_LOCK(CONCAT('scheduler:', CRC32(DATABASE()), ':{key}'), 20)"),
    };
    if !session.run(Query::script(lock)).await?.first().is_some_and(|row| row.flag(0)) {
        return Err(Error::store("another node has been migrating the tables for too long"));
    }
    let failed = |error: Error| {
        let help = "a role that may make tables can run the script that `migrate --print` prints";
        error.context("could not make the store's tables").with_help(help)
    };
    for migration in migrations(dialect).skip(version(session).await?) {
        session.run(Query::script(migration)).await.map_err(failed)?;
    }
    if dialect == Dialect::MySql {
        session.run(Query::script("START TRANSACTION")).await?;
    }
    let names = match find_cluster(session, instance_name).await? {
        Some(names) => names,
        None => add_cluster(session, instance_name).await?,
    };
    session.run(Query::script("COMMIT")).await?;
    Ok(names)
}

/// As [`prepare`], without changing anything.
pub(super) async fn find(session: &mut Session, instance_name: &str) -> Result<Names> {
    let prefix = session.names.prefix.clone();
    let absent = |what: String| Error::new(ErrorKind::NotFound, format_args!("the database has no {what} yet"));
    match version(session).await? {
        0 => Err(absent(format!("tables `{prefix}*`"))),
        found if found < MIGRATIONS.len() => {
            Err(Error::store(format_args!("the tables `{prefix}*` are at the older schema version {found}"))
                .with_help("use the release that runs on them, or `migrate` them"))
        }
        _ => find_cluster(session, instance_name).await?.ok_or_else(|| absent(format!("cluster `{instance_name}`"))),
    }
}

/// How many migrations have been made.
async fn version(session: &mut Session) -> Result<usize> {
    let (dialect, prefix) = (session.dialect(), session.names.prefix.clone());
    let listing = match dialect {
        Dialect::Sqlite => "SELECT lower(name) FROM sqlite_master",
        Dialect::Postgres => {
            "SELECT CAST(relname AS text) FROM pg_class WHERE starts_with(relname, :prefix) AND pg_table_is_visible(oid)"
        }
        Dialect::MySql => "SELECT table_name FROM information_schema.tables WHERE table_schema = DATABASE()",
    };
    let present = session.run(Query::plain(listing).bind("prefix", &prefix)).await?;
    let is_there = |table: &str| present.iter().any(|row| row.text(0).strip_prefix(&prefix) == Some(table));
    let clash = |table: &str| {
        Error::new(
            ErrorKind::Clash,
            format_args!("the database has a table `{prefix}{table}` that is not the scheduler's"),
        )
        .with_field("jobStore.tablePrefix")
        .with_help("choose another `jobStore.tablePrefix`")
    };
    if !is_there(MARKER) {
        let ours =
            migrations(dialect).flat_map(|text| text.split('{').filter_map(|part| Some(part.split_once('}')?.0)));
        return ours.into_iter().find(|table| is_there(table)).map_or(Ok(0), |table| Err(clash(table)));
    }
    let latest = session.run(Query::plain("SELECT MAX(scheduler_schema) FROM {migrations}")).await;
    let is_foreign = |error: &Error| error.to_string().contains("scheduler_schema");
    let latest = latest.map_err(|error| if is_foreign(&error) { clash(MARKER) } else { error })?;
    let (found, known) = (latest.first().map_or(0, |row| row.count(0)), MIGRATIONS.len());
    usize::try_from(found).ok().filter(|&found| found <= known).ok_or_else(|| {
        Error::store(format_args!(
            "the tables `{prefix}*` are at schema version {found}, which is newer than this program's version {known}"
        ))
        .with_help("run the release that migrated them, or a later one")
    })
}

async fn find_cluster(session: &mut Session, name: &str) -> Result<Option<Names>> {
    let found = session.run(Query::select("id, salt", "{clusters}").filter("name = :name").bind("name", name)).await?;
    Ok(found.first().map(|row| Names { cluster: row.int(0), salt: row.int(1), ..(*session.names).clone() }))
}

async fn add_cluster(session: &mut Session, name: &str) -> Result<Names> {
    let last = session.run(Query::plain("SELECT MAX(id) FROM {clusters}")).await?;
    let cluster = last.first().map_or(0, |row| row.int(0)) + 1;
    let names = Names { cluster, salt: random_number(), ..(*session.names).clone() };
    session.names = names.clone().into();
    let insert = "INSERT INTO {clusters} (id, name, salt, edition) VALUES ({cluster}, :name, {salt}, 0)";
    session.run(Query::plain(insert).bind("name", name)).await?;
    session.run(Query::plain("INSERT INTO {pruning} (cluster, seen, cap) VALUES ({cluster}, 0, 0)")).await?;
    if names.dialect == Dialect::MySql {
        session.run(Query::insert("stripes", Batch::of("stripe", Kind::Int, 0..STRIPES))).await?;
    }
    Ok(names)
}
