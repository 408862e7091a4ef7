//! Building and rebuilding the beans of a file.

use std::sync::Arc;

use scheduler_runtime::registry::{BeanDefinition, Beans, SuppliedBeans, check_beans};
use scheduler_runtime::{Bean, component};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Link {
    #[serde(default)]
    weight: u32,
    #[serde(default)]
    next: Vec<Bean<Link>>,
    pool: Option<Bean<Pool>>,
}

#[component(config)]
impl Link {}

struct Pool(u32);

/// Uses another bean while it is built.
#[derive(Deserialize)]
#[serde(try_from = "Link")]
struct Share(u32);

impl TryFrom<Link> for Share {
    type Error = &'static str;

    fn try_from(link: Link) -> Result<Self, Self::Error> {
        assert!(link.weight > 0, "a weight of zero");
        Ok(Self(link.pool.ok_or("a share needs a pool")?.0 / link.weight))
    }
}

#[component(config, name = "pool.Share")]
impl Share {}

fn bean(name: &str, class: &str, properties: Value) -> BeanDefinition {
    let properties = serde_json::from_value(properties).expect("properties are an object");
    BeanDefinition { name: name.into(), class: class.into(), properties }
}

fn link(name: &str, weight: u32, next: &[&str]) -> BeanDefinition {
    let next: Vec<_> = next.iter().map(|name| json!({ "ref": name })).collect();
    bean(name, "Link", json!({ "weight": weight, "next": next }))
}

fn pool() -> SuppliedBeans {
    let mut supplied = SuppliedBeans::default();
    supplied.add_lazy(None, async || anyhow::Ok(Pool(12)));
    supplied
}

fn texts(failures: Vec<(impl std::fmt::Display, scheduler_runtime::Error)>) -> Vec<String> {
    failures.iter().map(|(name, error)| format!("{name}.{}: {error}", error.field().unwrap_or_default())).collect()
}

#[test]
fn a_rebuild_constructs_only_what_changed_and_what_refers_to_it() -> anyhow::Result<()> {
    let file = |weight| {
        [link("top", 0, &["mid"]), link("mid", 0, &["low", "side"]), link("low", weight, &[]), link("side", 0, &[])]
    };
    let old = Beans::default().rebuild(&file(1)).expect("it is valid");
    let new = old.rebuild(&file(2)).expect("it is valid");

    let address = |beans: &Beans, name| Arc::as_ptr(&Bean::into_arc(beans.named::<Link>(name).expect("it is there")));
    let kept = ["top", "mid", "low", "side"].map(|name| address(&old, name) == address(&new, name));
    assert_eq!(kept, [false, false, false, true]);
    assert_eq!(old.named::<Link>("top")?.next[0].next[0].weight, 1);
    assert_eq!(new.named::<Link>("top")?.next[0].next[0].weight, 2);
    Ok(())
}

#[test]
fn a_bean_cannot_be_removed_from_under_an_unchanged_one() {
    let old = Beans::default().rebuild(&[link("top", 0, &["low"]), link("low", 0, &[])]).expect("it is valid");
    let failures = texts(old.rebuild(&[link("top", 0, &["low"])]).expect_err("a reference dangles"));
    assert!(
        failures[0].starts_with("top.properties: bean `top`: `next[0]`: there is no bean named `low`"),
        "{failures:?}"
    );
}

#[test]
fn a_long_chain_is_built_from_its_far_end() -> anyhow::Result<()> {
    let mut chain: Vec<_> = (0..1000).map(|at| link(&format!("b{at}"), at, &[&format!("b{}", at + 1)])).collect();
    chain.push(link("b1000", 1000, &[]));
    assert_eq!(Beans::default().rebuild(&chain).expect("it is valid").named::<Link>("b0")?.next[0].weight, 1);
    Ok(())
}

#[tokio::test]
async fn check_and_build_report_each_mistake_once() -> anyhow::Result<()> {
    let file = [
        bean("typo", "Lnk", json!({})),
        link("leansOnTypo", 0, &["typo"]),
        link("a", 0, &["b"]),
        link("b", 0, &["a"]),
        bean("unknown", "Link", json!({ "wieght": 1 })),
        bean("mistyped", "Link", json!({ "next": [{ "ref": "pool" }] })),
        bean("bare", "Link", json!({ "pool": "pool" })),
        bean("dangling", "Link", json!({ "pool": { "ref": "pol" } })),
        bean("refusing", "pool.Share", json!({ "weight": 1 })),
        bean("panicking", "pool.Share", json!({})),
    ];
    let expected = [
        "typo.class: there is no bean class `Lnk`\n  help: did you mean `Link`?",
        "a.properties: beans refer to each other: a -> b -> a\n  \
         help: a bean is built after those that it refers to, so remove one `ref` of this cycle",
        "unknown.properties: bean `unknown`: unknown property `wieght`\n  help: did you mean `weight`?",
        "mistyped.properties: bean `mistyped`: `next[0]`: the bean `pool` has the type `Pool`, not `Link`",
        "bare.properties: bean `bare`: `pool`: expected a bean of type `Pool`, as `{ ref: pool }`",
        "dangling.properties: bean `dangling`: `pool`: there is no bean named `pol`\n  help: did you mean `pool`?",
        "refusing.properties: bean `refusing`: a share needs a pool",
        "panicking.properties: bean `panicking`: panicked: a weight of zero",
    ];
    assert_eq!(texts(check_beans(&pool(), &file)), expected);
    assert_eq!(texts(Beans::supplied(pool()).await?.rebuild(&file).expect_err("it has mistakes")), expected);
    Ok(())
}

#[tokio::test]
async fn a_bean_that_uses_a_lazy_one_passes_the_check_without_it() -> anyhow::Result<()> {
    let file = [bean("share", "pool.Share", json!({ "weight": "4", "pool": { "ref": "pool" } }))];
    assert_eq!(texts(check_beans(&pool(), &file)), [""; 0]);
    assert_eq!(Beans::supplied(pool()).await?.rebuild(&file).expect("it is valid").get::<Share>()?.0, 3);
    Ok(())
}

#[tokio::test]
async fn a_name_belongs_to_one_bean() {
    let mut supplied = SuppliedBeans::default();
    supplied.add(Some("main"), Pool(1));
    assert!(texts(check_beans(&supplied, &[link("main", 0, &[])]))[0].contains("already supplies a bean named `main`"));
    supplied.add(Some("main"), 2);
    let error = Beans::supplied(supplied).await.expect_err("the name is repeated");
    assert_eq!(error.message(), "the program supplies two beans named `main`");
}

#[tokio::test]
async fn a_lazy_bean_that_fails_says_why() {
    let mut supplied = SuppliedBeans::default();
    supplied.add_lazy(None, async || Err::<Pool, _>(anyhow::anyhow!("refused").context("connecting")));
    let error = Beans::supplied(supplied).await.expect_err("it fails");
    assert_eq!(error.to_string(), "the bean `pool` could not be made: connecting: refused");
}
