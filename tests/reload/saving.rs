//! Every way of saving a file is noticed, and a bad save changes nothing.

use std::fs;
use std::os::unix::fs::symlink;

use anyhow::{Context, Result};
use scheduler_runtime::model::stored::TriggerStatus;
use scheduler_runtime::prelude::*;

use crate::fixture::{Fixture, job_a};

const HOURLY: &str = "cron: '0 30 * * * ?'";
const OFTEN: &str = "cron: '5/10 * * * * ?'";

async fn watched() -> Result<Fixture> {
    Fixture::with(&job_a(HOURLY), |builder| builder).await
}

async fn assert_fires_often(fixture: &mut Fixture) -> Result<()> {
    assert_eq!(fixture.next_accepted_reload().await?.triggers.changed, ["a"]);
    fixture.advance(30).await;
    assert_eq!(fixture.runs.slots("a"), [5, 15, 25]);
    Ok(())
}

#[tokio::test]
async fn in_place() -> Result<()> {
    let mut fixture = watched().await?;
    fs::write(fixture.file(), job_a(OFTEN))?;
    assert_fires_often(&mut fixture).await
}

#[tokio::test]
async fn by_rename() -> Result<()> {
    let mut fixture = watched().await?;
    let draft = fixture.folder.path().join(".draft");
    fs::write(&draft, job_a(OFTEN))?;
    fs::rename(draft, fixture.file())?;
    assert_fires_often(&mut fixture).await
}

#[tokio::test]
async fn by_delete_and_create() -> Result<()> {
    let mut fixture = watched().await?;
    fs::remove_file(fixture.file())?;
    assert!(fixture.next_reload().await?.is_err());
    assert_eq!(fixture.status("a").await?, TriggerStatus::Normal);
    fs::write(fixture.file(), job_a(OFTEN))?;
    assert_fires_often(&mut fixture).await
}

#[tokio::test]
async fn by_a_config_maps_symlink_swap() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let root = folder.path().to_owned();
    let publish = |version: &str, keys: &str| {
        fs::create_dir(root.join(version))?;
        fs::write(root.join(version).join("applicationContext.yaml"), job_a(keys))?;
        symlink(version, root.join("..data_tmp"))?;
        fs::rename(root.join("..data_tmp"), root.join("..data"))
    };
    publish("..1", "cron: '0 45 * * * ?'")?;
    symlink("..data/applicationContext.yaml", root.join("applicationContext.yaml"))?;
    let mut fixture = Fixture::in_folder(folder, |builder| builder).await?;

    publish("..2", HOURLY)?;
    fs::remove_dir_all(root.join("..1"))?;
    fixture.next_accepted_reload().await?;
    assert_eq!(fixture.next("a").await?, Some(1800));
    publish("..3", OFTEN)?;
    assert_fires_often(&mut fixture).await
}

#[tokio::test]
async fn a_new_file_that_an_import_matches() -> Result<()> {
    let mut fixture = Fixture::with("imports: [jobs.d/*.yaml]\n", |builder| builder).await?;
    let imported = fixture.folder.path().join("jobs.d/a.yaml");
    fs::create_dir(imported.parent().context("no folder")?)?;
    fs::write(&imported, job_a(HOURLY))?;
    while fixture.next_accepted_reload().await?.jobs.added != ["a"] {}
    fs::write(&imported, job_a(OFTEN))?;
    assert_fires_often(&mut fixture).await
}

#[tokio::test]
async fn a_profile_file() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let profile = folder.path().join("applicationContext-prod.yaml");
    fs::write(folder.path().join("applicationContext.yaml"), job_a("fixedRate: 1s"))?;
    fs::write(&profile, job_a(HOURLY))?;
    let mut fixture = Fixture::in_folder(folder, |builder| builder.profile("prod")).await?;
    fs::write(&profile, job_a(OFTEN))?;
    assert_fires_often(&mut fixture).await
}

#[tokio::test]
async fn with_no_file_event_at_all() -> Result<()> {
    // A write through a hard link in another folder raises no event in the folder that is watched.
    let (mut fixture, elsewhere) = (watched().await?, tempfile::tempdir()?);
    let link = elsewhere.path().join("link");
    fs::hard_link(fixture.file(), &link)?;
    fs::write(link, job_a(OFTEN))?;
    assert_fires_often(&mut fixture).await
}

#[tokio::test]
async fn on_request() -> Result<()> {
    let mut fixture = Fixture::new(&job_a(HOURLY)).await?;
    fs::write(fixture.file(), job_a(OFTEN))?;
    fixture.scheduler.request_reload();
    assert_fires_often(&mut fixture).await
}

#[tokio::test]
async fn a_broken_or_empty_file_changes_nothing_and_shows_in_health() -> Result<()> {
    let mut fixture = watched().await?;
    fs::write(fixture.file(), job_a("cron: '0 61 * * * ?'"))?;
    let error = fixture.next_reload().await?.err().context("it was accepted")?;
    assert!(
        error.contains("applicationContext.yaml:2:") && error.contains("a: { targetMethod: note, cron: '0 61"),
        "{error}"
    );
    assert_eq!(fixture.scheduler.health().await.config.error, Some(error));

    fs::write(fixture.file(), "")?;
    assert!(fixture.next_reload().await?.is_err_and(|error| error.contains("empty")));
    assert_eq!(fixture.next("a").await?, Some(1800));

    fs::write(fixture.file(), job_a(OFTEN))?;
    assert_fires_often(&mut fixture).await?;
    assert!(fixture.scheduler.health().await.is_ok());
    Ok(())
}

#[tokio::test]
async fn a_removal_must_stand_still_for_three_seconds() -> Result<()> {
    let both = job_a(HOURLY) + "  b: { targetMethod: note, cron: '0 0 1 * * ?' }\n";
    let fixture = Fixture::new(&both).await?;
    let save = |yaml: &str| fs::write(fixture.file(), yaml).map(|()| fixture.scheduler.request_reload());

    save(&job_a(HOURLY))?;
    fixture.advance(2).await;
    // The rest of the file arrives in time.
    fs::write(fixture.file(), &both)?;
    fixture.advance(10).await;
    assert_eq!(fixture.status("b").await?, TriggerStatus::Normal);

    save(&job_a(HOURLY))?;
    fixture.advance(2).await;
    assert_eq!(fixture.status("b").await?, TriggerStatus::Normal);
    fixture.advance(1).await;
    assert_eq!(fixture.status("b").await?, TriggerStatus::Retired);
    Ok(())
}

#[tokio::test]
async fn a_hundred_saves_in_a_row_leave_one_live_trigger() -> Result<()> {
    let mut fixture = watched().await?;
    for rate in 101..=200 {
        fixture.reload(&job_a(&format!("fixedRate: {rate}s"))).await?;
    }
    fs::write(fixture.file(), job_a(OFTEN))?;
    while fixture.next("a").await? != Some(5) {
        fixture.next_accepted_reload().await?;
    }
    let rows = fixture.scheduler.triggers(&TriggerQuery { all_parts: true, ..TriggerQuery::default() }).await?;
    assert_eq!(rows.len(), 1);
    fixture.advance(300).await;
    assert_eq!(fixture.runs.slots("a"), (5..300).step_by(10).collect::<Vec<_>>());
    Ok(())
}
