//! A shop's scheduler on three nodes, an hour and a half into its morning.

use std::sync::Arc;
use std::time::Duration;

use scheduler_runtime::prelude::*;
use scheduler_runtime::store::MemoryStore;
use scheduler_runtime::testing::TestClock;
use serde_json::json;

use crate::site::{Site, TOKEN};

pub const FILE: &str = r#"scheduler:
  instanceName: shop
  application: shop
  timeZone: Europe/Berlin
  jobStore: { url: memory, clusterCheckinInterval: 30s }
calendars:
  holidays: { kind: holiday, description: Public holidays, dates: [2030-01-01, 2030-04-19, 2030-05-01, 2030-12-25] }
jobDetails:
  billing/charge-cards:
    description: Charges the subscriptions that are due
    targetMethod: charge_cards
    cron: "0 0/10 * * * ?"
    retry: { maxAttempts: 3, backoff: 1m }
    timeout: 5m
  billing/send-receipts: { description: Mails a receipt for each charge, targetMethod: send_receipts, after: [billing/charge-cards] }
  billing/close-month: { description: Closes the ledger, targetMethod: close_month, cron: "0 0 18 LW * ?", calendar: holidays }
  catalog/reindex: { description: Rebuilds the search index, targetMethod: reindex, cron: "0 22/30 * * * ?" }
  catalog/sync-stock: { description: Reads stock levels from the warehouse, targetMethod: sync_stock, fixedRate: 2m }
  mail/flush-outbox: { description: Sends the mail that is waiting, targetMethod: flush_outbox, fixedDelay: 45s }
  orders/expire-carts: { description: Frees the stock in abandoned carts, targetMethod: expire_carts, cron: "0 3/5 * * * ?" }
  ops/backup:
    description: Dumps the database
    shell: "echo 'dumping 41 tables'; echo 'wrote 1.8 GB'; echo 'upload: no space left in bucket' >&2; exit 1"
    cron: "0 45 * * * ?"
  reports/sales: { description: Mails each store its sales, targetMethod: sales_report, concurrent: perTrigger }
"#;

/// A target that takes about `seconds`, and fails where the slot's minute of the hour is among `failing`.
async fn work(context: JobContext, seconds: f64, failing: &[i64]) -> Result<(), &'static str> {
    let slot = context.scheduled_time().as_seconds();
    let spread = fastrand::Rng::with_seed(slot.unsigned_abs()).f64();
    context.sleep(Duration::from_secs_f64(seconds * (0.6 + spread * 0.8))).await;
    let fails = context.attempt() == 1 && failing.contains(&(slot / 60 % 60));
    if fails { Err("the gateway answered 502 Bad Gateway") } else { Ok(()) }
}

pub async fn open() -> Site {
    let clock = TestClock::new("2030-01-07T07:56:10Z".parse::<Moment>().unwrap());
    let store = Arc::new(MemoryStore::shared((&clock).into()));
    let targets: [(_, _, &[i64]); 8] = [
        ("charge_cards", 70.0, &[50]),
        ("send_receipts", 25.0, &[]),
        ("close_month", 600.0, &[]),
        ("reindex", 420.0, &[]),
        ("sync_stock", 9.0, &[6, 8]),
        ("flush_outbox", 2.0, &[]),
        ("expire_carts", 4.0, &[]),
        ("sales_report", 40.0, &[]),
    ];
    let node = |name: &str| {
        let builder = Scheduler::builder().watch(false).store(store.clone()).set("scheduler.instanceId", name);
        targets.into_iter().fold(builder, |builder, (target, seconds, failing)| {
            builder.target(target, move |context: JobContext| work(context, seconds, failing))
        })
    };
    let first = node("shop-1").set("scheduler.admin", json!({ "listen": "127.0.0.1:0", "token": TOKEN }));
    let site = Site::from_builder(first, FILE, clock.clone()).await;
    for name in ["shop-2", "shop-3"] {
        node(name).config(site.path()).clock(&clock).build().await.unwrap().start().await.unwrap();
    }
    for (store, cron) in
        [("berlin", "0 0 10 ? * MON-FRI"), ("hamburg", "0 15 10 ? * MON-FRI"), ("munich", "0 40 10 ? * MON")]
    {
        let trigger = json!({ "jobDetail": "reports/sales", "cron": cron, "jobData": { "store": store } });
        site.tell(&format!("PUT /api/triggers/stores/{store}"), trigger).await.is(201);
    }
    let digest =
        json!({ "targetMethod": "flush_outbox", "description": "The weekly newsletter", "cron": "0 0 8 ? * THU" });
    site.tell("PUT /api/jobs/mail/newsletter", digest).await.is(201);
    site.ask("POST /api/jobs/mail/newsletter/pause").await.is(204);
    clock.advance(Duration::from_secs(89 * 60 + 35)).await;
    site
}
