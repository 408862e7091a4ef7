//! The files that the manual's pages on these topics show.

use crate::rig::*;

#[tokio::test]
async fn each_pages_file_is_accepted() {
    for page in [
        include_str!("../../docs/dependencies.md"),
        include_str!("../../docs/history.md"),
        include_str!("../../docs/jobs.md"),
        include_str!("../../docs/listeners.md"),
    ] {
        let file = page.split("```yaml\n").nth(1).unwrap().split("```").next().unwrap();
        // It is never started, so nothing runs and nothing is sent.
        Site::new().builder().config_text(file).target("purge", || async {}).build().await.unwrap();
    }
}
