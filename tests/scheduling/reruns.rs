//! A slot that a person asks for again runs once more, as the slot that it was.

use scheduler_runtime::ErrorKind;
use scheduler_runtime::model::HistoryEntry;
use scheduler_runtime::prelude::*;

use crate::rig::*;

fn tokyo() -> Zone {
    "Asia/Tokyo".parse().unwrap()
}

/// The tenant and the zone of each run of the job `a`.
fn tenants(rig: &Rig) -> Vec<(Option<u32>, Zone)> {
    rig.site.calls("a").iter().map(|call| (call.context.get("tenant").unwrap(), call.context.zone())).collect()
}

#[tokio::test]
async fn a_slot_that_is_queued_running_or_waiting_for_a_retry_is_refused() {
    let failing = job("a").durable(true).data("takes", 5).data("failures", 1).retry(Retry::attempts(2));
    let rig = Rig::of(failing, once("t", 0)).await;
    rig.until(6).await;
    let failed = rig.entries("a").await.remove(0);
    let refusal = async || rig.rerun(&failed).await.unwrap_err().kind();
    assert_eq!(refusal().await, ErrorKind::Clash);
    rig.until(17).await;
    assert_eq!(refusal().await, ErrorKind::Clash);
    rig.until(30).await;
    rig.rerun(&failed).await.unwrap();
    assert_eq!(refusal().await, ErrorKind::Clash);
    rig.until(60).await;
    assert_eq!(rig.starts("a"), [0, 15, 30]);
}

#[tokio::test]
async fn it_has_the_data_and_zone_of_a_trigger_that_is_gone_or_whose_key_was_used_again() {
    let rig = Rig::of(job("a").durable(true), once("t", 0).data("tenant", 7).zone(tokyo())).await;
    rig.until(1).await;
    let first = rig.entries("a").await.remove(0);
    rig.rerun(&first).await.unwrap();
    rig.until(2).await;
    rig.add_trigger(once("t", DAY).for_job("a").data("tenant", 9)).await.unwrap();
    rig.rerun(&rig.entries("a").await[1]).await.unwrap();
    rig.until(3).await;
    assert_eq!(tenants(&rig), [(Some(7), tokyo()); 3]);
}

#[tokio::test]
async fn it_has_the_data_and_zone_of_a_trigger_that_is_switched_off() {
    for off in ["cron: '0 0 0 * * ?', enabled: false", "cron: '-'"] {
        let file = format!(
            "jobDetails: {{ a: {{ targetMethod: work }} }}\n\
             triggers: {{ t: {{ jobDetail: a, zone: Asia/Tokyo, jobData: {{ tenant: 7 }}, {off} }} }}"
        );
        let rig = Rig::with(|builder| builder.config_text(file)).await;
        let slot = HistoryEntry::new("a".into(), "t".into(), at(-DAY), Outcome::Failed, "n".into(), at(0));
        rig.rerun(&slot).await.unwrap();
        rig.until(1).await;
        assert_eq!(tenants(&rig), [(Some(7), tokyo())], "{off}");
    }
}

#[tokio::test]
async fn a_history_of_failures_shows_what_has_made_them_good() {
    let rig = Rig::with(|builder| builder.set("scheduler.history.keep", "failures")).await;
    rig.add(job("retried").data("failures", 1).retry(Retry::attempts(2)), once("retried", 0)).await;
    let late = once("missed", -HOUR).misfire_instruction(MisfireInstruction::DoNothing).data("tenant", 7);
    rig.add(job("a").durable(true), late).await;
    rig.until(1).await;
    rig.rerun(&rig.entries("a").await[0]).await.unwrap();
    rig.until(20).await;
    assert_eq!(rig.outcomes("retried").await, [(0, Outcome::Failed), (0, Outcome::Succeeded)]);
    assert_eq!(rig.outcomes("a").await, [(-HOUR, Outcome::Missed), (-HOUR, Outcome::Succeeded)]);
    assert_eq!(tenants(&rig)[0].0, Some(7));
}
