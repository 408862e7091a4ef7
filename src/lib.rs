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
    annotations: "docs/annotations.md",
    beans: "docs/beans.md",
    calendars: "docs/calendars.md",
    commands: "docs/commands.md",
    cron: "docs/cron.md",
    misfires: "docs/misfires.md",
    triggers: "docs/triggers.md",
}
