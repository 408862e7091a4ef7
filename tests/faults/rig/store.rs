//! The stores, and reaching into one behind the scheduler's back.

use std::sync::OnceLock;

use sqlx::{AssertSqlSafe, Connection, MySqlConnection, PgConnection};

use super::block_on;
use super::servers::{Kind, Server};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Store {
    Sqlite,
    Postgres,
    Mariadb,
    Redis,
}

impl Store {
    pub const ALL: [Self; 4] = [Self::Sqlite, Self::Postgres, Self::Mariadb, Self::Redis];
    pub const SERVERS: [Self; 3] = [Self::Postgres, Self::Mariadb, Self::Redis];

    /// A server for one scenario to harm, set to lose no commit when it crashes.
    pub fn own_server(self) -> Server {
        match self {
            Self::Sqlite => panic!("SQLite has no server"),
            Self::Postgres => Server::postgres(),
            Self::Mariadb => Server::mysql_or_mariadb(),
            Self::Redis => Server::with_arguments(Kind::Redis, &["--appendonly", "yes", "--appendfsync", "always"]),
        }
    }

    /// The server on which all other scenarios have tables of their own.
    pub fn shared_server(self) -> &'static Server {
        static SERVERS: [OnceLock<Server>; 4] = [const { OnceLock::new() }; 4];
        SERVERS[self as usize].get_or_init(|| self.own_server())
    }

    /// Runs SQL, or a Redis command whose words are separated by spaces.
    pub fn execute(self, url: &str, text: &str) {
        let script = || sqlx::raw_sql(AssertSqlSafe(text.to_owned()));
        let done: anyhow::Result<()> = block_on(async {
            match self {
                Self::Sqlite => sqlite(url).execute_batch(text)?,
                Self::Postgres => _ = script().execute(&mut PgConnection::connect(url).await?).await?,
                Self::Mariadb => _ = script().execute(&mut MySqlConnection::connect(url).await?).await?,
                Self::Redis => {
                    let words: Vec<_> = text.split(' ').collect();
                    redis::Cmd::new().arg(words).exec(&mut redis::Client::open(url)?.get_connection()?)?;
                }
            }
            Ok(())
        });
        done.unwrap_or_else(|error| panic!("{text}: {error:#}"));
    }
}

pub fn sqlite(url: &str) -> rusqlite::Connection {
    let connection = rusqlite::Connection::open(url.trim_start_matches("sqlite:")).expect("a SQLite file");
    connection.busy_timeout(super::PATIENCE).expect("an open connection");
    connection
}
