//! Servers that restart, forget or fall silent, and nodes that stop halfway.

use std::time::Duration;

use scheduler_runtime::model::stored::{Changes, Incarnation};
use scheduler_runtime::prelude::*;
use scheduler_runtime::store::Purpose;
use scheduler_runtime::{ErrorKind, Result};

use super::rig::{Notes, batch, eventually, key, once_now, open, refusal, send};
use crate::servers::{Kind, Server};

#[tokio::test]
#[ignore = "needs Redis"]
async fn firing_resumes_after_a_crash_with_nothing_lost() -> Result<()> {
    let mut server = Server::with_arguments(Kind::Redis, &["--appendonly", "yes", "--appendfsync", "always"]);
    let notes = Notes::default();
    let scheduler = notes.builder(&server).build().await?;
    let ticks = Trigger::new("tick", Schedule::FixedRate(Duration::from_millis(20))).repeat_count(99);
    scheduler.apply(batch([(JobDetail::new("tick", "note"), ticks)])).await?;
    scheduler.start().await?;
    for count in [10, 40] {
        notes.reach(count).await;
        server.kill();
        assert_eq!(scheduler.jobs(&JobQuery::default()).await.err().map(|error| error.kind()), Some(ErrorKind::Store));
        server.start();
    }
    let query = HistoryQuery { limit: 1000, ..HistoryQuery::default() };
    eventually("the job is done", async || {
        scheduler.jobs(&JobQuery::default()).await.is_ok_and(|jobs| jobs.is_empty())
    })
    .await;
    let history = scheduler.history(&query).await?;
    assert!(history.is_sorted_by(|later, earlier| later.scheduled_time > earlier.scheduled_time));
    assert_eq!((history.len(), notes.all().len()), (100, 100));
    scheduler.shutdown().await;
    Ok(())
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn declared_jobs_return_to_a_server_that_comes_back_empty() -> Result<()> {
    let (mut server, notes) = (Server::redis(), Notes::default());
    let declared = serde_json::json!({ "targetMethod": "note", "fixedRate": "50ms" });
    let scheduler = notes.builder(&server).set("jobDetails.declared", declared).build().await?;
    let onlooker = open(&server.url()).await?;
    scheduler.start().await?;
    let losses: [fn(&mut Server); 2] = [
        |server| send(server, &["FLUSHALL"]),
        |server| {
            server.wipe();
            server.start();
        },
    ];
    for lose in losses {
        scheduler.add_job(JobDetail::new("made by the API", "note").durable(true)).await?;
        notes.reach(notes.all().len() + 2).await;
        lose(&mut server);
        assert!(refusal(onlooker.census().await).contains("has come back empty"));
        onlooker.census().await?;

        notes.reach(notes.all().len() + 5).await;
        let jobs = scheduler.jobs(&JobQuery::default()).await?;
        assert_eq!(jobs.iter().map(|job| job.key().as_str()).collect::<Vec<_>>(), ["declared"]);
    }
    scheduler.shutdown().await;

    // A new process remembers no fence either.
    send::<()>(&server, &["FLUSHALL"]);
    let (successor, before) = (notes.builder(&server).build().await?, notes.all().len());
    successor.apply(batch([once_now("declared")])).await?;
    successor.start().await?;
    notes.reach(before + 1).await;
    assert!(notes.all().is_sorted_by(|a, b| a.fence < b.fence), "{:?}", notes.all());
    successor.shutdown().await;
    Ok(())
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn what_a_stalled_transaction_holds_comes_free_and_it_cannot_commit() -> Result<()> {
    let (server, notes) = (Server::redis(), Notes::default());
    let (scheduler, stalled) = (notes.builder(&server).build().await?, open(&server.url()).await?);
    scheduler.start().await?;
    scheduler.standby().await;
    scheduler.apply(batch([once_now("job")])).await?;
    let mut claim = stalled.begin(Purpose::Claim(scheduler.nodes().await?[0].incarnation)).await?;
    let lane = claim.lanes().await?[0].id;
    assert_eq!(claim.due(&[lane], 10).await?.len(), 1);
    let reshape = stalled.begin(Purpose::Reshape).await?;

    scheduler.apply(batch([once_now("other")])).await?;
    scheduler.start().await?;
    notes.reach(2).await;
    for transaction in [claim, reshape] {
        assert_eq!(transaction.commit(Changes::default()).await.unwrap_err().kind(), ErrorKind::Contended);
    }
    scheduler.shutdown().await;
    assert_eq!(notes.all().len(), 2);
    Ok(())
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn a_silent_server_times_out_and_is_used_again() -> Result<()> {
    let server = Server::redis();
    let store = open(&server.url()).await?;
    let check_in = async || store.check_in(Incarnation(1)).await.unwrap_err();
    assert_eq!(check_in().await.kind(), ErrorKind::LeaseLost);
    send::<()>(&server, &["CLIENT", "PAUSE", "600000", "WRITE"]);
    assert!(check_in().await.to_string().contains("did not answer within 3 s"));
    send::<()>(&server, &["CLIENT", "UNPAUSE"]);
    send::<()>(&server, &["SCRIPT", "FLUSH"]);
    assert_eq!(check_in().await.kind(), ErrorKind::LeaseLost);
    Ok(())
}

#[tokio::test]
#[ignore = "needs Redis"]
async fn hints_reach_other_handles_even_after_a_restart() -> Result<()> {
    let mut server = Server::redis();
    let (scheduler, other) = (Notes::default().builder(&server).build().await?, open(&server.url()).await?);
    let hints = other.hints().subscribe();
    for (name, due) in [("before", "2098-01-01T00:00:00Z"), ("after", "2097-01-01T00:00:00Z")] {
        let (due, channel): (Moment, _) = (due.parse()?, key("hints"));
        eventually("both listen", async || send::<(String, u32)>(&server, &["PUBSUB", "NUMSUB", &channel]).1 == 2)
            .await;
        scheduler.schedule(JobDetail::new(name, "note"), Trigger::new(name, Schedule::at(due))).await?;
        eventually("the hint arrives", async || hints.plan(Moment::MAX) == due).await;
        server.stop();
        server.start();
    }
    Ok(())
}
