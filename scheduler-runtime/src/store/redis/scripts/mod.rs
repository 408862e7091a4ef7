//! The Lua scripts, each joined from the libraries that it needs.

use std::sync::LazyLock;

use redis::Script;

/// A script's first line makes the server weigh its memory limit before the script starts, and never halfway.
const ALWAYS: &str = "#!lua flags=allow-oom\n";
const UNLESS_FULL: &str = "#!lua\n";

const PRELUDE: &str = include_str!("lib/prelude.lua");
const TRANSACTIONS: &str = concat!(include_str!("lib/queues.lua"), include_str!("lib/transactions.lua"));
const HISTORY: &str = include_str!("lib/history.lua");

macro_rules! scripts {
    ($($name:ident: $first_line:expr, $library:expr, $file:literal;)*) => {$(
        pub(super) static $name: LazyLock<Script> =
            LazyLock::new(|| Script::new(&[$first_line, PRELUDE, $library, include_str!($file)].concat()));
    )*};
}

scripts! {
    OPEN: ALWAYS, "", "open.lua";
    CHECK_IN: ALWAYS, "", "check_in.lua";
    BEGIN: ALWAYS, TRANSACTIONS, "begin.lua";
    WATCH: ALWAYS, TRANSACTIONS, "watch.lua";
    READ: ALWAYS, TRANSACTIONS, "read.lua";
    DUE: ALWAYS, TRANSACTIONS, "due.lua";
    ADMIT: ALWAYS, TRANSACTIONS, "admit.lua";
    COMMIT: ALWAYS, TRANSACTIONS, "commit.lua";
    COMMIT_NEW_WORK: UNLESS_FULL, TRANSACTIONS, "commit.lua";
    CENSUS: ALWAYS, TRANSACTIONS, "census.lua";
    UPCOMING: ALWAYS, TRANSACTIONS, "upcoming.lua";
    INDEX_HISTORY: ALWAYS, HISTORY, "index_history.lua";
    PRUNE: ALWAYS, HISTORY, "prune.lua";
}
