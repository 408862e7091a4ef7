//! Seeded mutations of valid input: nothing panics, each error has a place, and what is accepted can be written back.
//!
//! `CONFIG_FUZZ_ROUNDS` sets how many there are, and `CONFIG_FUZZ_SEED` which.

use fastrand::Rng;
use scheduler_runtime::config::parse_override;

use crate::json::assert_round_trips;
use crate::support::{Folder, MAIN};
use crate::{formats, quartz};

const PIECES: &[&str] = &[
    "${",
    "}",
    "$${",
    ":",
    ": ",
    "=",
    "\\",
    "\\u",
    "\\ud83d",
    "\\\n",
    "\n",
    "\r",
    "\t",
    " ",
    "  ",
    "\"",
    "'",
    "#",
    "[",
    "]",
    "{",
    ",",
    "*",
    "&a ",
    "*a",
    "<<: ",
    "- ",
    "? ",
    "!",
    "|",
    "---\n",
    ".",
    "/",
    "null",
    "-1",
    "0",
    "99999999999999999999",
    "é",
    "😀",
    "\u{feff}",
    "\u{85}",
    "\u{2028}",
    "://",
    "@",
    "token",
    "password=",
    "${a}",
    "DEFAULT/",
];

fn mutations(seed_text: &str) -> impl Iterator<Item = Vec<u8>> {
    let number = |name, default| std::env::var(name).map_or(default, |text: String| text.parse().unwrap());
    let mut rng = Rng::with_seed(number("CONFIG_FUZZ_SEED", 1));
    (0..number("CONFIG_FUZZ_ROUNDS", 300)).map(move |_| {
        let mut bytes = seed_text.as_bytes().to_vec();
        for _ in 0..rng.usize(1..5) {
            let start = rng.usize(..=bytes.len());
            let end = bytes.len().min(start + [0, 1, 8, 60][rng.usize(..4)]);
            let replacement = match rng.u8(..20) {
                0 => vec![rng.u8(..)],
                1..5 => Vec::new(),
                5..9 => seed_text.bytes().skip(rng.usize(..seed_text.len())).take(rng.usize(..40)).collect(),
                _ => PIECES[rng.usize(..PIECES.len())].into(),
            };
            bytes.splice(start..end, replacement);
        }
        bytes
    })
}

fn check(folder: &Folder, input: &[u8]) {
    let outcome = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| match folder.try_load() {
        Ok(context) => {
            assert_eq!(context.notes.to_string().is_empty(), context.notes.is_empty());
            assert_round_trips(&context);
        }
        Err(refusal) => {
            assert!(refusal.to_string().starts_with("error: "));
            assert!(refusal.diagnostics.iter().all(|error| error.location.is_some()), "{refusal}");
        }
    }));
    assert!(outcome.is_ok(), "on {:?}", String::from_utf8_lossy(input));
}

fn fuzz_file(name: &str, text: &str) {
    // No mutation may lead the loader out of the scratch folder.
    let text = text.lines().filter(|line| !line.starts_with("imports")).collect::<Vec<_>>().join("\n");
    let folder = Folder::new(&[(name, &text)]).env("DB_PASSWORD", "swordfish");
    folder.load();
    for bytes in mutations(&text) {
        folder.write(name, &bytes);
        check(&folder, &bytes);
    }
}

#[test]
fn yaml() {
    fuzz_file(MAIN, formats::YAML);
}

#[test]
fn toml() {
    fuzz_file("a.toml", formats::TOML);
}

#[test]
fn properties() {
    fuzz_file("quartz.properties", quartz::SAMPLE);
}

#[test]
fn placeholders_and_overrides() {
    let mut folder = Folder::yaml("properties: { a: '${b:x}', b: '${c:${a}}', c: é }").env("D", "${a}");
    for seed in [
        "scheduler.context.a=${a} $${b} ${${c:d}:{x}} ${D} ${e:f://g:h@i}",
        "jobDetails[g/a.b]={command: [a, '${a}'], at: now}",
    ] {
        for bytes in mutations(seed) {
            folder.sources.overrides = Vec::from_iter(parse_override(&String::from_utf8_lossy(&bytes)));
            check(&folder, &bytes);
        }
    }
}
