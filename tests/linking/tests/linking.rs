//! Registration happens at link time, so it is tested on linked programs.

use std::path::Path;
use std::process::Command;

fn output(command: &mut Command) -> String {
    let output = command.output().expect("the program starts");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8_lossy(&output.stdout).into_owned()
}

fn assert_registrations(with_jobs: &Path, without_jobs: &Path) {
    assert_eq!(
        output(&mut Command::new(with_jobs)),
        "targets: [\"Mailer.flush\", \"from_library\", \"from_program\"]\n\
         annotations: [\"from_library\", \"from_program\"]\n\
         bean class: true\n"
    );
    assert_eq!(output(&mut Command::new(without_jobs)), "targets: []\nannotations: []\nbean class: false\n");
}

#[test]
fn in_a_plain_build() {
    assert_registrations(env!("CARGO_BIN_EXE_with_jobs").as_ref(), env!("CARGO_BIN_EXE_without_jobs").as_ref());
}

#[test]
fn with_link_time_optimization() {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("lto");
    // Only the last step is optimized: it is the one that removes what nothing refers to.
    let settings =
        ["profile.dev.lto='fat'", "profile.dev.incremental=false", "profile.dev.package.scheduler-linking.opt-level=2"];
    let mut cargo = Command::new(env!("CARGO"));
    cargo.args(["build", "--offline", "--bins", "--package", "scheduler-linking", "--target-dir"]).arg(&folder);
    output(cargo.args(settings.into_iter().flat_map(|setting| ["--config", setting])));
    assert_registrations(&folder.join("debug/with_jobs"), &folder.join("debug/without_jobs"));
}
