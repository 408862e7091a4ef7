//! `next`.

use serde_json::json;

use crate::harness::{Folder, assert_has};

#[test]
fn fires_of_the_file_are_strictly_after_the_time() {
    let folder = Folder::with(
        "scheduler: { timeZone: Europe/Berlin }
calendars:
  holidays: { kind: holiday, dates: [2030-01-02] }
jobDetails:
  DEFAULT/plain: { shell: x, cron: '0 0 9 * * ?' }
  reports/daily: { shell: x, cron: '0 0 9 * * ?', zone: UTC, calendar: holidays }
  asleep: { shell: x, cron: '0 0 9 * * ?', enabled: false }
  dash: { shell: x, cron: '-' }
  follower: { shell: x, after: [plain] }
",
    );
    let expected = json!({
        "plain": ["2030-01-02T08:00:00Z", "2030-01-03T08:00:00Z"],
        "reports/daily": ["2030-01-01T09:00:00Z", "2030-01-03T09:00:00Z"],
        "asleep": [], "dash": [], "follower": [],
    });
    assert_eq!(folder.json("next --after 2030-01-01T08:00:00Z --count 2"), expected);
    assert_eq!(folder.json("next --after 2030-01-01T09:00 --count 2"), expected);
    assert_has(&folder.ok("next --after 2030-01-01"), &["plain          Tue 2030-01-01 09:00:00 CET", "disabled"]);
}

#[test]
fn one_expression_needs_no_file() {
    let folder = Folder::with("not: [valid");
    let fires = |options: &str| folder.json(&format!("next --after 2030-01-01T00:00:00Z --count 2 --cron {options}"));
    assert_eq!(fires("0~0~9~L~*~? --zone Asia/Tokyo"), json!(["2030-01-31T00:00:00Z", "2030-02-28T00:00:00Z"]));
    assert_eq!(fires("0~0~9~*~*~1 --dialect spring")[0], "2030-01-07T09:00:00Z");
    assert_eq!(fires("0~0~9~1~1~?~2030"), json!(["2030-01-01T09:00:00Z"]));
    assert_eq!(fires("-"), json!([]));
}

#[test]
fn bad_values_are_invalid_input() {
    let folder = Folder::empty();
    assert_has(&folder.refused("next --cron 0~0~9~*~*~1"), &["column 11", "SUN", "MON"]);
    assert_has(&folder.refused("next --cron @daily --zone Europe/Berln"), &["Europe/Berlin"]);
    assert_has(&folder.refused("next --cron @daily --dialect vixie"), &["vixie"]);
    assert_has(&folder.refused("next --cron @daily --after soon"), &["--after", "2030-01-31T09:00:00"]);
}
