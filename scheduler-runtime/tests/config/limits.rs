//! Input past a limit is refused, and input just within it is not.

use std::fmt::Write;

use crate::support::{Folder, MAIN, assert_mentions};

#[test]
fn size() {
    let folder = Folder::yaml("");
    std::fs::File::create(folder.path(MAIN)).unwrap().set_len((64 << 20) + 1).unwrap();
    assert_mentions(&folder.errors(), "larger than 64 MiB");
}

#[test]
fn depth() {
    let nested = |depth: usize| format!("{}{}", "[".repeat(depth), "]".repeat(depth));
    let yaml = |depth| Folder::yaml(&format!("scheduler: {{ context: {{ a: {} }} }}", nested(depth)));
    let toml = |depth| Folder::new(&[("a.toml", &format!("scheduler.context.a = {}", nested(depth)))]);
    for folder in [yaml(61), toml(61)] {
        assert!(folder.load().settings.context["a"].is_array());
    }
    let by_alias = Folder::yaml(&format!("x-a: &a {}\nx-b: {}", nested(40), nested(40).replace("[]", "[*a]")));
    let by_dots = Folder::new(&[("a.toml", &format!("{}a = 1", "a.".repeat(100_000)))]);
    for folder in [yaml(62), toml(62), yaml(100_000), toml(100_000), by_alias, by_dots] {
        assert_mentions(&folder.errors(), "nested more than 64 deep");
    }
}

#[test]
fn alias_expansion() {
    let mut laughs = String::from("x-0: &a0 [ha]\n");
    for level in 1..30 {
        writeln!(laughs, "x-{level}: &a{level} [{}]", format!("*a{}, ", level - 1).repeat(9)).unwrap();
    }
    let long_text = format!("x-a: &a {}\nx-b: [{}]", "a".repeat(100_000), "*a, ".repeat(1000));
    for text in [&laughs, &long_text] {
        assert_mentions(&Folder::yaml(text).errors(), "aliases expand to far more");
    }
    assert_mentions(&Folder::yaml("x-a: &a [*a]").errors(), "inside the value that it names");
}

#[test]
fn values_over_all_files() {
    let part = format!("x-a: &a [{}]\nx-b: [{}]", "1,".repeat(1000), "*a,".repeat(95));
    let folder = Folder::yaml("imports: [d/*]");
    (0..32).for_each(|index| folder.write(&format!("d/{index}.yaml"), &part));
    assert_mentions(&folder.errors(), "more than 3000000 values");
}

#[test]
fn commas_in_a_comment_are_no_values() {
    let text = format!("x-a: &a {{ b: [1, 2] }}\nscheduler.context: {{ <<: *a }}\n# {}", ",".repeat(3_000_001));
    assert_eq!(Folder::yaml(&text).load().settings.context["b"], serde_json::json!([1, 2]));
}

#[test]
fn placeholder_expansion() {
    for seed in ["''", "ha"] {
        let mut text = format!("scheduler.application: ${{p40}}\nproperties:\n  p0: {seed}\n");
        (1..=40).for_each(|level| writeln!(text, "  p{level}: ${{p{0}}}${{p{0}}}", level - 1).unwrap());
        assert_mentions(&Folder::yaml(&text).errors(), "expand too far");
    }
    let text = format!("properties.a: {}\nscheduler.context.a: [{}]", "a".repeat(500_000), "'${a}',".repeat(300));
    assert_mentions(&Folder::yaml(&text).errors(), "more than 128 MiB");
}

#[test]
fn imports() {
    let circle = Folder::new(&[(MAIN, "imports: [d/a.yaml]"), ("d/a.yaml", "imports: ['../*.yaml']")]);
    assert_mentions(&circle.errors(), "applicationContext.yaml -> d/a.yaml -> d/../applicationContext.yaml");
    let chain = Folder::yaml("imports: [0.yaml]");
    (0..70).for_each(|index| chain.write(&format!("{index}.yaml"), format!("imports: [{}.yaml]", index + 1)));
    assert_mentions(&chain.errors(), "imports are nested more than 64 deep");
}

#[test]
fn job_data() {
    let text = format!("jobDetails: {{ a: {{ shell: x, jobData: {{ a: {} }} }} }}", "a".repeat(1 << 20));
    let errors = Folder::yaml(&text).errors();
    assert_mentions(&errors, "over 1 MiB");
    assert!(errors.len() < 1000, "the whole line is quoted");
}

#[test]
fn errors_past_a_thousand_are_left_out() {
    let jobs: String = (0..1200).map(|index| format!("  j{index}: {{ shell: x, timeout: 5 }}\n")).collect();
    let diagnostics = Folder::yaml(&format!("jobDetails:\n{jobs}")).try_load().unwrap_err().diagnostics;
    assert_eq!(diagnostics[999].location.as_ref().unwrap().line, 1001);
    assert_eq!(diagnostics[1000].message, "only 1000 errors are shown, and there are more");
}
