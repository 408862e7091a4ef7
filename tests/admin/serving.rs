//! The server's own port, and the router inside an application.

use scheduler_runtime::admin::axum::{self, Extension, Router};
use scheduler_runtime::admin::{self, Operator};
use tokio::net::TcpListener;

use crate::site::{Site, TOKEN, builder, client, file, send};

const JOB: &str = "jobDetails: { a: { targetMethod: nothing, cron: '0 0 12 * * ?' } }";

/// Serves `application`, and points the site's client at it.
pub async fn mount(site: &mut Site, application: Router) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    site.url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, application).into_future());
}

#[tokio::test]
async fn a_taken_port_fails_the_start_and_shutdown_frees_it() {
    let site = Site::new(JOB).await;
    let address = site.scheduler.admin_address().unwrap();
    let second = || builder().config_text(file(&format!("listen: '{address}', token: {TOKEN}"), "")).build();
    let refusal = second().await.unwrap_err().to_string();
    assert!(refusal.contains(&format!("cannot listen on {address}")) && !refusal.contains(TOKEN), "{refusal}");

    let stream = site.request("GET /api/changes").send().await.unwrap();
    site.scheduler.shutdown().await;
    second().await.unwrap();
    stream.text().await.expect("the stream should end");
}

#[tokio::test]
async fn on_loopback_a_token_is_made() {
    let (site, other) = (
        Site::from_file(&file("listen: '127.0.0.1:0'", "")).await,
        Site::from_file(&file("listen: '127.0.0.1:0'", "")).await,
    );
    let (link, others) = (site.scheduler.admin_sign_in_link().unwrap(), other.scheduler.admin_sign_in_link().unwrap());
    send(site.anonymous("GET /api/jobs")).await.is(401);
    send(site.anonymous("GET /api/jobs").bearer_auth(others.split_once('=').unwrap().1)).await.is(401);
    let signed_in = send(client().get(&link)).await;
    assert_eq!((signed_in.status, signed_in.header("location")), (303, "dashboard"));
    let cookie = signed_in.header("set-cookie").split(';').next().unwrap();
    send(site.anonymous("GET /dashboard").header("cookie", cookie)).await.is(200);
    assert_eq!(Site::new("").await.scheduler.admin_sign_in_link(), None);
}

#[tokio::test]
async fn a_start_that_would_let_anybody_in_is_refused() {
    for settings in ["listen: '0.0.0.0:0'", "listen: '127.0.0.1:0', token: ''", "listen: '127.0.0.1:0', token: ' '"] {
        let refusal = builder().config_text(file(settings, "")).build().await.unwrap_err().to_string();
        assert!(refusal.contains("token"), "{refusal}");
    }
    let without_token = builder().config_text(file("", "")).build().await.unwrap();
    assert!(admin::router(&without_token).unwrap_err().to_string().contains("no token"));
    let off = builder().build().await.unwrap();
    assert!(admin::router_behind_sign_in(&off).unwrap_err().to_string().contains("is off"));
}

#[tokio::test]
async fn it_mounts_under_a_prefix() {
    let mut site = Site::from_file(&file(&format!("token: {TOKEN}"), JOB)).await;
    assert_eq!(site.scheduler.admin_address(), None);
    let router = admin::router(&site.scheduler).unwrap();
    mount(&mut site, Router::new().nest("/one/{name}", router.clone()).nest_service("/two", router)).await;
    assert_eq!(site.ask("GET /one/north").await.header("location"), "./north/dashboard");
    assert_eq!(site.ask("GET /two").await.header("location"), "./two/dashboard");
    site.ask("GET /two/").await.is(200);
    for prefix in ["/one/north", "/two"] {
        for path in ["dashboard", "assets/js/main.js", "health", "api/jobs/DEFAULT/a"] {
            send(site.request(&format!("GET {prefix}/{path}")).header("host", "app.example")).await.is(200);
        }
        send(site.anonymous(&format!("GET {prefix}/api/jobs"))).await.is(401);
    }
}

#[tokio::test]
async fn behind_an_applications_sign_in_it_needs_no_token() {
    let mut site = Site::from_file(&file("", JOB)).await;
    let router = admin::router_behind_sign_in(&site.scheduler).unwrap().layer(Extension(Operator("on-call".into())));
    mount(&mut site, Router::new().nest("/ops", router)).await;
    let pause = || site.anonymous("POST /ops/api/jobs/DEFAULT/a/pause");
    send(pause().header("sec-fetch-site", "cross-site")).await.is(403);
    send(pause()).await.is(204);
    assert_eq!(site.get("/ops/api/jobs/DEFAULT/a").await["paused"]["by"], "the admin API on here (on-call)");
}
