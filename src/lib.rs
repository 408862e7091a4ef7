//! The stock `scheduler` binary's package. The library is `scheduler-runtime`.

/// Compiles and runs the Rust examples of each page of the manual.
macro_rules! manual {
    ($($name:ident: $path:literal,)*) => {$(
        #[cfg(doctest)]
        #[doc = include_str!(concat!("../", $path))]
        mod $name {}
    )*};
}

manual! {
    admin_api: "docs/admin-api.md",
    annotations: "docs/annotations.md",
    beans: "docs/beans.md",
    calendars: "docs/calendars.md",
    clustering: "docs/clustering.md",
    command_line: "docs/command-line.md",
    commands: "docs/commands.md",
    cron: "docs/cron.md",
    dependencies: "docs/dependencies.md",
    guarantees: "docs/guarantees.md",
    history: "docs/history.md",
    jobs: "docs/jobs.md",
    listeners: "docs/listeners.md",
    misfires: "docs/misfires.md",
    readme: "README.md",
    scheduling: "docs/scheduling.md",
    testing: "docs/testing.md",
    timers: "docs/timers.md",
    transactions: "docs/transactions.md",
    triggers: "docs/triggers.md",
    why: "docs/why.md",
    writing_a_store: "docs/writing-a-store.md",
}

/// Runs each example that ends by itself, as a program of its own.
macro_rules! examples {
    ($($name:ident),*) => {
        #[cfg(doctest)]
        mod examples {$(
            #[doc = concat!("```standalone_crate\n", include_str!(concat!("../examples/", stringify!($name), ".rs")), "```")]
            mod $name {}
        )*}
    };
}

examples!(beans, calendars, dependencies, hello, job_data, listeners, testing, timers);
