//! The skeletons for a sample are compiled into this test binary.

use scheduler_runtime::prelude::*;

use crate::support::{Imported, folder_with, refusal, samples};

#[allow(dead_code, reason = "it has its own `main`")]
#[rustfmt::skip]
#[path = "samples/stubs.rs"]
mod written;

#[tokio::test]
async fn they_compile_and_serve_the_imported_file() {
    let folder = folder_with(&[]);
    let path = folder.path().join("main.rs");
    let imported =
        Imported::sample(&["spring/scheduler.xml", "spring/awkward-names.xml", "--stubs", &path.to_string_lossy()]);
    let read = |path| std::fs::read_to_string(path).expect("the stubs");
    assert_eq!(read(path), read(samples().join("stubs.rs")));

    let file = imported.folder.path().join("applicationContext.yaml");
    let scheduler = Scheduler::builder().config(file).build().await.expect("every target and bean is there");
    assert!(scheduler.job(&Key::from("dailyReport")).await.expect("the store answers").is_some());
    scheduler.shutdown().await;
}

#[test]
fn they_overwrite_nobodys_work() {
    let said = refusal(&[("tab", "* * * * * /bin/true"), ("main.rs", "fn main() {}")], &["tab", "--stubs", "main.rs"]);
    assert!(said.contains("cannot write main.rs"), "{said}");
}
