//! Each way of saving is noticed, and nothing else is.

use std::fs;
use std::io::Write;
use std::time::Duration;

use scheduler_runtime::config::{Inputs, Watcher};
use tokio::time::{sleep, timeout};

use crate::support::{Folder, MAIN};

/// So long that only events can explain a change being noticed.
const NEVER: Duration = Duration::from_secs(3600);

fn named(name: &str) -> String {
    format!("scheduler.application: {name}\n")
}

struct Watched {
    folder: Folder,
    watcher: Watcher,
}

impl Watched {
    async fn new(folder: Folder, uses_events: bool) -> Self {
        let poll = if uses_events { NEVER } else { Duration::from_millis(20) };
        let mut watched = Self { watcher: Watcher::with(&inputs(&folder), poll, uses_events), folder };
        watched.stays_quiet(150).await;
        watched
    }

    async fn stays_quiet(&mut self, millis: u64) {
        assert!(timeout(Duration::from_millis(millis), self.watcher.changed()).await.is_err(), "a change was reported");
    }

    /// Follows changes as a scheduler does, until the configuration has this application name, or is refused.
    async fn comes_to(&mut self, name: Option<&str>) {
        loop {
            timeout(Duration::from_secs(30), self.watcher.changed())
                .await
                .unwrap_or_else(|_| panic!("{name:?} went unnoticed"));
            let loaded = self.folder.try_load();
            self.watcher.watch(loaded.as_ref().map_or_else(|refusal| &refusal.inputs, |context| &context.inputs));
            if loaded.as_ref().ok().map(|context| context.settings.application.as_str()) == name {
                return self.stays_quiet(50).await;
            }
        }
    }
}

fn inputs(folder: &Folder) -> Inputs {
    folder.load().inputs
}

#[tokio::test]
async fn every_way_of_saving_with_and_without_events() {
    for uses_events in [true, false] {
        let mut watched = Watched::new(Folder::yaml(&named("a")), uses_events).await;
        let (path, scratch) = (watched.folder.path(MAIN), watched.folder.path("scratch"));
        fs::write(&path, named("in-place")).unwrap();
        watched.comes_to(Some("in-place")).await;

        fs::write(&scratch, named("renamed")).unwrap();
        fs::rename(&scratch, &path).unwrap();
        watched.comes_to(Some("renamed")).await;

        fs::remove_file(&path).unwrap();
        watched.comes_to(None).await;
        fs::write(&path, named("created")).unwrap();
        watched.comes_to(Some("created")).await;

        let modified = fs::metadata(&path).unwrap().modified().unwrap();
        fs::write(&path, named("unmoved")).unwrap();
        fs::File::options().write(true).open(&path).unwrap().set_modified(modified).unwrap();
        watched.comes_to(Some("unmoved")).await;
    }
}

#[cfg(unix)]
#[tokio::test]
async fn a_config_maps_symlink_swap() {
    use std::os::unix::fs::symlink;

    for uses_events in [true, false] {
        let folder = Folder::yaml("");
        let publish = |folder: &Folder, version: &str| {
            folder.write(&format!("..{version}/{MAIN}"), named(version));
            symlink(format!("..{version}"), folder.path("..data_tmp")).unwrap();
            fs::rename(folder.path("..data_tmp"), folder.path("..data")).unwrap();
        };
        publish(&folder, "v1");
        fs::remove_file(folder.path(MAIN)).unwrap();
        symlink(format!("..data/{MAIN}"), folder.path(MAIN)).unwrap();
        let mut watched = Watched::new(folder, uses_events).await;
        for (old, new) in [("v1", "v2"), ("v2", "v3")] {
            publish(&watched.folder, new);
            fs::remove_dir_all(watched.folder.path(&format!("..{old}"))).unwrap();
            watched.comes_to(Some(new)).await;
        }
        watched.folder.write(&format!("..v3/{MAIN}"), named("behind-the-link"));
        watched.comes_to(Some("behind-the-link")).await;
    }
}

#[tokio::test]
async fn imports_profiles_and_quartz_properties() {
    for uses_events in [true, false] {
        let folder =
            Folder::new(&[(MAIN, "imports: ['a/b/*.yaml', 'deep/**/jobs.yaml']"), ("applicationContext-p.yaml", "{}")]);
        let mut watched = Watched::new(folder.profile("p"), uses_events).await;
        for (index, file) in
            ["a/b/1.yaml", "a/b/2.yaml", "a/b/2.yaml", "deep/x/jobs.yaml", "deep/x/y/z/jobs.yaml"].iter().enumerate()
        {
            watched.folder.write(file, named(&format!("v{index}")));
            watched.comes_to(Some(&format!("v{index}"))).await;
        }
        fs::rename(watched.folder.path("deep"), watched.folder.path("gone")).unwrap();
        watched.comes_to(Some("v2")).await;
        watched.folder.write("applicationContext-p.yaml", named("profile"));
        watched.comes_to(Some("profile")).await;
        watched.folder.write("quartz.properties", "unknown = 1");
        watched.comes_to(None).await;
    }
}

#[tokio::test]
async fn only_content_counts() {
    let folder = Folder::new(&[(MAIN, "imports: [d/*.yaml]"), ("d/a.yaml", "{}")]);
    let before = inputs(&folder);
    let mut watched = Watched::new(folder, true).await;
    for (file, text) in [("jobs.db", "x"), ("d/notes.txt", "x"), ("d/.b.yaml", "x"), ("d/a.yaml", "{}")] {
        watched.folder.write(file, text);
    }
    assert!(before.is_current());
    watched.stays_quiet(800).await;
    watched.folder.write("d/b.yaml", "{}");
    assert!(!before.is_current());
}

#[tokio::test]
async fn an_edit_before_the_watch_began_is_reported_once() {
    let folder = Folder::yaml(&named("a"));
    let stale = inputs(&folder);
    folder.write(MAIN, named("b"));
    let mut watched = Watched { watcher: Watcher::new(&Inputs::default()), folder };
    watched.watcher.watch(&stale);
    timeout(Duration::from_secs(30), watched.watcher.changed()).await.unwrap();
    watched.stays_quiet(300).await;
}

#[cfg(target_os = "linux")]
#[tokio::test]
async fn a_file_is_not_taken_while_its_writer_has_it_open() {
    for is_created_afresh in [false, true] {
        let mut watched = Watched::new(Folder::yaml(&named("a")), true).await;
        if is_created_afresh {
            fs::remove_file(watched.folder.path(MAIN)).unwrap();
        }
        let mut writer = fs::File::create(watched.folder.path(MAIN)).unwrap();
        writer.write_all(b"scheduler.application: half").unwrap();
        watched.stays_quiet(1200).await;
        writer.write_all(b"-and-whole").unwrap();
        drop(writer);
        watched.comes_to(Some("half-and-whole")).await;
    }
}

#[tokio::test]
async fn a_file_is_not_taken_while_it_grows() {
    let mut watched = Watched::new(Folder::yaml("scheduler.application: a"), false).await;
    let mut writer = fs::File::options().append(true).open(watched.folder.path(MAIN)).unwrap();
    let grow = async {
        for _ in 0..100 {
            writer.write_all(b"a").unwrap();
            sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::select! {
        () = grow => {}
        () = watched.watcher.changed() => panic!("a change was reported"),
    }
    watched.comes_to(Some(&"a".repeat(101))).await;
}
