//! The dashboard in a real browser.
#![cfg(unix)]

mod chromium;
mod shop;

use std::time::Duration;

use scheduler_runtime::admin::{self, axum::Router};
use scheduler_runtime::prelude::*;
use serde_json::json;

use self::chromium::Chromium;
use crate::serving::mount;
use crate::site::{Site, TOKEN, file, usual_admin};

async fn signed_in(site: &Site) -> Chromium {
    let mut browser = Chromium::start().await;
    browser.open(&format!("{}/sign-in?token={TOKEN}", site.url)).await;
    browser.sees("h1", "Overview").await;
    browser
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn every_page_fits_in_both_themes_and_at_phone_width() {
    let site = shop::open().await;
    let mut browser = signed_in(&site).await;
    let pages = [
        ("overview", "", ".lane", "billing/charge-cards"),
        ("jobs", "jobs", "td", "Charges the subscriptions"),
        ("job", "job?key=billing/charge-cards", ".flow", "billing/send-receipts"),
        ("tenants", "job?key=reports/sales", "td", "stores/hamburg"),
        ("runs", "runs?outcome=failed,timedOut,interrupted,lost,abandoned", "td", "502 Bad Gateway"),
        ("config", "config", "td", "Public holidays"),
    ];
    for (look, scheme, width, background) in [
        ("light", "light", 1280, "rgb(245, 246, 249)"),
        ("dark", "dark", 1280, "rgb(15, 17, 23)"),
        ("phone", "light", 375, "rgb(245, 246, 249)"),
    ] {
        browser.prefer(scheme).await;
        browser.resize(width, 860).await;
        for (name, address, selector, text) in pages {
            browser.open(&format!("{}/dashboard#/{address}", site.url)).await;
            browser.sees(selector, text).await;
            browser.photograph(&format!("{name}-{look}")).await;
            let measured = browser
                .eval("[document.documentElement.scrollWidth, getComputedStyle(document.body).backgroundColor]")
                .await;
            assert_eq!(measured, json!([width, background]), "{name}-{look}");
        }
        browser.press("n").await;
        browser.fill("schedule", "0 30 2 ? * MON-FRI").await;
        browser.sees(".preview li", "02:30").await;
        browser.photograph(&format!("editor-{look}")).await;
        browser.press("Escape").await;
        browser.open(&format!("{}/dashboard#/job?key=ops/backup", site.url)).await;
        browser.click("button.lead", "Failed").await;
        browser.sees("dialog pre", "dumping 41 tables").await;
        browser.photograph(&format!("run-{look}")).await;
        browser.press("Escape").await;
    }

    browser.resize(1280, 860).await;
    assert!(!site.reload(&shop::FILE.replace("0 0 18 LW * ?", "0 0 25 LW * ?")).await);
    browser.click(".alert a", "Details").await;
    browser.sees("pre", "0 0 25 LW").await;
    browser.photograph("refused").await;
    browser.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn a_job_is_added_run_paused_edited_and_deleted_under_a_prefix() {
    let mut site = Site::from_file(&file(&format!("token: {TOKEN}"), "")).await;
    let application = Router::new().nest("/ops/scheduler", admin::router(&site.scheduler).unwrap());
    mount(&mut site, application).await;
    let mut browser = Chromium::start().await;
    browser.open(&format!("{}/ops/scheduler#/jobs", site.url)).await;
    browser.fill("token", "wrong").await;
    browser.press("Enter").await;
    browser.sees(".mistake", "not the token").await;
    browser.photograph("sign-in").await;
    browser.fill("token", TOKEN).await;
    browser.press("Enter").await;

    let key = "日次/a/../b";
    browser.click("button", "New job").await;
    browser.fill("key", key).await;
    browser.fill("targetMethod", "lingr").await;
    browser.fill("jobData", r#"{"id": 9007199254740993}"#).await;
    browser.fill("schedule", "0 0 25 * * ?").await;
    browser.sees(".preview .mistake", "25").await;
    browser.fill("schedule", "0 15 10 * * ?").await;
    browser.sees(".preview li", "10:15").await;
    browser.press("Enter").await;
    browser.sees("[role=alert]", "mean `linger`").await;
    assert_eq!(browser.eval("document.activeElement.name").await, "targetMethod");
    browser.fill("targetMethod", "linger").await;
    browser.click("button", "Add job").await;
    browser.sees("h1", key).await;

    browser.click(".heading button", "Run now").await;
    browser.click("td button", "Interrupt").await;
    browser.click("dialog button", "Interrupt").await;
    browser.click("button.lead", "Interrupted").await;
    browser.click("dialog button", "Rerun").await;
    // The page may still show the first attempt's button, so that is no sign that the second has begun.
    let second_attempt = async {
        while !site.scheduler.running().await.unwrap().iter().any(|run| run.fire.attempt == 2) {
            tokio::time::sleep(std::time::Duration::from_millis(20)).await;
        }
    };
    tokio::time::timeout(std::time::Duration::from_secs(60), second_attempt).await.expect("the rerun starts");
    browser.sees("td button", "Interrupt").await;
    site.scheduler.interrupt(key).await.unwrap();
    browser.sees("td", "attempt 2").await;

    browser.click(".heading button", "Pause").await;
    browser.sees(".findings", "the dashboard on here").await;
    browser.click(".heading button", "Resume").await;
    browser.sees(".heading button", "Pause").await;

    browser.click(".heading button", "Edit").await;
    browser.fill("schedule", "0 45 11 * * ?").await;
    browser.press("Enter").await;
    browser.sees("td", "11:45").await;
    let job = site.scheduler.job(key).await.unwrap().unwrap();
    assert_eq!(job.detail.options.job_data["id"], 9_007_199_254_740_993_u64);

    browser.eval("document.querySelector('[name=at]').value = '2030-01-09T12:45:00'").await;
    browser.click("button", "Explain").await;
    browser.sees(".findings", "2030-01-09 11:45:00").await;

    browser.click("button", "Add trigger").await;
    browser.fill("key", "extra").await;
    browser.fill("schedule", "0 5 12 * * ?").await;
    browser.press("Enter").await;
    browser.sees("td", "12:05").await;

    browser.click(".heading button", "Delete").await;
    browser.click("dialog button", "Delete").await;
    browser.sees(".empty", "no jobs yet").await;
    browser.click("button", "Sign out").await;
    browser.sees("h1", "Sign in").await;
    browser.finish().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn it_works_by_keyboard_and_keeps_the_focus_through_live_updates() {
    let site =
        Site::new("jobDetails: { alpha: { targetMethod: nothing }, beta: { targetMethod: nothing, fixedRate: 1m } }")
            .await;
    let mut browser = signed_in(&site).await;
    browser.press("/").await;
    browser.until("document.activeElement.type == 'search'").await;
    browser.write("et").await;
    browser.until("document.querySelectorAll('tbody tr').length == 1").await;
    browser.press("Tab").await;
    browser.press("j").await;
    site.scheduler.add_job(JobDetail::new("aether", "nothing").durable(true)).await.unwrap();
    site.clock.advance(Duration::from_secs(120)).await;
    browser
        .until(
            "document.querySelectorAll('.outcomes i').length == 3 && document.querySelectorAll('tbody tr').length == 2",
        )
        .await;
    assert_eq!(
        browser.eval("[document.activeElement.innerText, document.querySelector('input').value]").await,
        json!(["beta", "et"])
    );
    browser.press("Enter").await;
    browser.sees("h1", "beta").await;

    browser.press("t").await;
    assert_eq!(browser.eval("getComputedStyle(document.body).colorScheme").await, "dark");
    browser.press("?").await;
    browser.sees("dialog", "Next row").await;
    browser.press("Escape").await;
    site.scheduler.shutdown().await;
    browser.sees("#live", "Offline").await;
    browser.sees("h1", "beta").await;
    browser.abandon().await;
}

#[tokio::test]
#[ignore = "needs Chromium"]
async fn markup_in_a_name_a_description_an_error_or_output_stays_text() {
    let markup = r#""><script>window.hit=1</script><img src=x onerror=window.hit=1>"#;
    let site = Site::new("").await;
    let failing = JobDetail::new(markup, "fail").description(markup).data("say", markup);
    let printing = JobDetail::new("prints", Target::command(["echo", markup]));
    let hourly = |key: &str| Trigger::new(key, Schedule::FixedRate(Duration::from_secs(3600)));
    site.scheduler
        .apply(Batch::new().schedule(failing, hourly(markup)).schedule(printing, hourly("prints")))
        .await
        .unwrap();
    site.clock.settle().await;
    assert!(!site.reload(&file(&usual_admin(), &format!("jobDetails: {{ a: {{ targetMethod: '{markup}' }} }}"))).await);

    let mut browser = signed_in(&site).await;
    let steps = [
        ("nav a", "Overview", ".lane"),
        ("nav a", "Configuration", "pre"),
        ("nav a", "Jobs", "td small"),
        ("a.lead", "script", "h1"),
        (".heading button", "Edit", "dialog h2"),
        ("nav a", "Runs", "td.rest"),
        ("button.lead", "Failed", "dialog pre"),
        ("button.lead", "Succeeded", "dialog pre"),
    ];
    for (control, label, place) in steps {
        browser.click(control, label).await;
        browser.sees(place, markup).await;
        assert_eq!(
            browser.eval("[window.hit, document.querySelectorAll('body script, img[src=x]').length]").await,
            json!([null, 0])
        );
        browser.press("Escape").await;
        browser.until("!document.querySelector('dialog')").await;
    }
    browser.finish().await;
}
