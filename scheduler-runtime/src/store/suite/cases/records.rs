//! What goes in comes out.

use std::sync::Arc;

use serde_json::json;

use super::prelude::*;

pub(super) const AWKWARD_TEXT: &str = "nul \0, 'quotes\", back\\slash \\u0000, tab\t, line\r\n, 100% _ é 🕰 ";

/// Keys that a careless store would confuse with each other, or take for syntax.
pub(super) fn awkward_keys() -> Vec<String> {
    let short = [
        "a",
        "A",
        "a ",
        "a  ",
        " a",
        "á",
        "a\u{301}",
        "ß",
        "ss",
        "a%",
        "a_",
        "ab",
        "a*",
        "a?",
        "[a]",
        "a\\",
        "a'",
        "a\"",
        "a;--",
        "{a}",
        "a,b",
        "a:b",
        "a#1",
        "a@1",
        "$1",
        "(a",
        "+",
        "-",
        "0",
        "00",
        "1e3",
        "NULL",
        "🕰",
        "🕐",
        "\u{ffff}",
        "g/a",
        "G/a",
        "g /a",
        "g/a/b",
        "g%/a",
        "g0",
        "g.",
        "DEFAULT/a/b",
    ];
    let longest = ["x", "y"].map(|last| "k".repeat(Key::MAX_LEN + 15) + last);
    let mut keys: Vec<_> = short.into_iter().map(String::from).chain(longest).collect();
    keys.sort();
    keys
}

pub(super) fn awkward_data() -> JobData {
    let numbers = json!([0, -1, i64::MIN, u64::MAX, 0.1, 1.0, 1e300, 0.1 + 0.2, 985.690_694_632_869_5]);
    let nested = json!({"z": {}, "a": [], "none": null, "yes": true, AWKWARD_TEXT: ""});
    [("text", AWKWARD_TEXT.into()), ("numbers", numbers), ("nested", nested)]
        .map(|(name, value)| (name.to_owned(), value))
        .into_iter()
        .collect()
}

fn upstream() -> std::collections::BTreeMap<Key, Upstream> {
    let (result, error) = (Some(json!({"rows": 3})), Some(AWKWARD_TEXT.into()));
    [("etl/load".into(), Upstream { outcome: Outcome::Failed, scheduled_time: at(-9), result, error })].into()
}

fn full_fire() -> Fire {
    let detail = FireDetail {
        failures: 2,
        recoveries: 1,
        recovering: true,
        rerun: true,
        data: awkward_data(),
        upstream: upstream(),
    };
    Fire { attempt: 4, previous: Some(at(-2000)), next: Some(at(1)), detail: detail.into(), ..fire(at(-1000)) }
}

fn full_trigger(key: &str, schedule: Schedule) -> Result<Trigger> {
    let mut trigger = Trigger::new(key, schedule)
        .for_job("job")
        .zone("Asia/Kathmandu".parse()?)
        .start_time(at(-5))
        .end_time(jiff::civil::date(2040, 2, 29).at(1, 2, 3, 0))
        .description(AWKWARD_TEXT)
        .initial_delay(Duration::from_millis(1500))
        .repeat_count(u32::MAX)
        .calendar("holidays")
        .priority(i32::MIN)
        .misfire_instruction(MisfireInstruction::NextWithExistingCount)
        .misfire_threshold(Duration::from_secs(90))
        .jitter(Duration::from_millis(1));
    trigger.options.job_data = awkward_data();
    Ok(trigger)
}

/// Every read of a new store finds nothing, and its clock is the test's.
pub async fn a_new_store_is_empty(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    assert_empty(&store).await?;
    assert!(!store.prune(&HistorySettings::default()).await?);
    scratch.clock.jump(Duration::from_millis(1234));
    for purpose in [Purpose::Look, Purpose::Complete, Purpose::Edit, Purpose::Reshape] {
        assert_eq!(store.begin(purpose).await?.now(), at(1234).timestamp());
    }
    store.write(Changes::default()).await
}

async fn assert_empty(store: &Handle) -> Result<()> {
    let everything = Reads {
        jobs: vec![JobSelect::All],
        triggers: vec![TriggerSelect::All],
        runs: vec![RunSelect::All],
        documents: vec![DocumentId::PausedGroups],
        calendars: true,
        nodes: true,
    };
    assert_eq!(store.look(everything).await?, Snapshot::default());
    assert_eq!(store.begin(Purpose::Look).await?.lanes().await?, []);
    assert_eq!(store.jobs(&JobQuery::default()).await?, []);
    assert_eq!(store.triggers(&TriggerQuery::default()).await?, []);
    assert_eq!(store.all_history().await?, []);
    assert_eq!(store.activity(Moment::MIN).await?, []);
    assert_eq!(store.census().await?, Census::default());
    Ok(())
}

/// Each kind of target and every option, through an insert and an update.
pub async fn jobs_keep_every_field(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let env = [("A".to_owned(), AWKWARD_TEXT.to_owned())];
    let process = Process {
        env: env.clone().into(),
        env_file: Some(".env".into()),
        working_directory: Some("/srv/é".into()),
        user: Some("backup".into()),
        ..Program::Shell("true".into()).into()
    };
    let (method, url) = ("POST".into(), "${HOOK}".into());
    let request = HttpRequest { method, url, headers: env.into(), body: Some("x".repeat(1 << 20)) };
    let targets = [Target::method("bean", "run"), Target::class("Job"), Target::command(["a", ""]), process.into()];
    let full = |(index, target): (usize, Target)| {
        let mut detail = JobDetail::new(format!("g/{index}"), target)
            .description(AWKWARD_TEXT)
            .enabled(false)
            .durable(true)
            .persist_job_data(true)
            .concurrent(7)
            .when_busy(WhenBusy::Replace)
            .retry(Retry::attempts(9).multiplier(1.1).max_backoff(Duration::from_secs(77)))
            .timeout(Duration::from_millis(1))
            .requests_recovery(false)
            .on_lease_loss(OnLeaseLoss::Cancel)
            .scope(Scope::Node)
            .expect_success_within(Duration::from_secs(86_400));
        detail.options.job_data = awkward_data();
        let state = JobState { paused: Some(pause()), retired: Some(at(3)), data: awkward_data() };
        JobRecord { detail: detail.into(), origin: declared_by("billing"), state: state.into() }
    };
    let jobs: Vec<_> = targets.into_iter().chain([request.into()]).enumerate().map(full).collect();
    store.write(writing_jobs(jobs.iter().cloned().map(JobWrite::Insert))).await?;
    assert_eq!(store.all_jobs().await?, jobs);
    assert_eq!(store.jobs(&JobQuery::default()).await?, jobs);

    let plain: Vec<_> = keys(&jobs).into_iter().map(job).collect();
    store.write(writing_jobs(plain.iter().cloned().map(JobWrite::Update))).await?;
    assert_eq!(store.all_jobs().await?, plain);
    Ok(())
}

/// Each kind of schedule, each role and all state, at the ends of their ranges.
pub async fn rows_keep_every_field(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let schedules = [
        Schedule::cron("0 15 10 ? * 6L 2030-2040")?,
        Cron::parse("0 9 * * 1")?.into(),
        Schedule::FixedDelay(Duration::from_millis(1)),
        Schedule::at(at(5)),
        Schedule::now(),
        Schedule::At(At::Startup),
        Schedule::calendar_interval(3, Unit::Month),
        DailyTimeInterval::new(2, Unit::Hour).on([Day::Mon, Day::Sun]).into(),
        Schedule::after(["a", "b/c"], Condition::Completion),
        Schedule::custom("Lunar", awkward_data()),
    ];
    let roles = [Role::Schedule, Role::Template, Role::Owed, Role::Fire(full_fire()), Role::Watch];
    let mut rows = Vec::new();
    for (index, (schedule, role)) in schedules.into_iter().zip(roles.into_iter().cycle()).enumerate() {
        let state = TriggerState {
            part: [0, 1, i64::MAX][index % 3],
            role,
            node: Some(Incarnation(i64::MAX)),
            paused: Some(pause()),
            retired: Some(at(1)),
            suspended: Some(Reason::Disabled),
            ended: true,
            parked: None,
            waited: Some(Reason::GroupFull),
            awaiting: Some(full_fire().id),
            marks: upstream(),
        };
        let (next, due, previous) = (Some(Moment::MAX), Some(at(7)), Some(Moment::from_millis(-1)));
        let catch_up = Some(CatchUp::Deferred);
        rows.push(TriggerRecord {
            trigger: full_trigger(&format!("t{index}"), schedule)?.into(),
            origin: declared_by("billing"),
            zone: ["Europe/Berlin", "GMT+8:00"][index % 2].parse()?,
            progress: Progress { anchor: Moment::MIN, next, due, previous, used: u32::MAX, catch_up },
            state: state.into(),
        });
    }
    for (key, due) in [("u", Moment::MIN), ("v", Moment::MAX)] {
        rows.push(with(row(key, "job", 0), |row| row.progress.due = Some(due)));
    }
    store.add(rows.clone()).await?;
    assert_eq!(store.all_rows().await?, rows);
    assert_eq!(store.triggers(&TriggerQuery { all_parts: true, ..TriggerQuery::default() }).await?, rows);
    assert_eq!(store.begin(Purpose::Look).await?.lanes().await?[0].due, Moment::MIN);
    Ok(())
}

/// A run is stored as it was admitted, with all that recovery needs.
pub async fn runs_keep_every_field(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(i64::MAX).await?;
    let trigger = full_trigger("t", Schedule::cron("0 0 2 * * ?")?)?.into();
    let (origin, zone) = (declared_by("billing"), "Europe/Berlin".parse()?);
    let row = pinned(TriggerRecord { trigger, origin, zone, ..row("t", "job", 0) }, i64::MAX);
    store.add([row.clone()]).await?;

    let mut transaction = store.begin(Purpose::Claim(Incarnation(i64::MAX))).await?;
    let due = read_due(&mut transaction, i64::MAX, 1).await?;
    assert_eq!((&due[0].row, &due[0].job), (&row, &job("job")));
    let run = Run { fire: full_fire(), ..run_of(&row, i64::MAX) };
    let admissions = transaction.admit(vec![Candidate { run: run.clone(), limits: ONE_PER_JOB }]).await?;
    transaction.commit(writing_rows([TriggerWrite::Delete(row.id())])).await?;

    let [Admission::Admitted(admitted)] = &admissions[..] else { panic!("not admitted: {admissions:?}") };
    assert_eq!(*admitted, Run { fence: admitted.fence, ..run });
    assert_eq!(store.all_runs().await?, std::slice::from_ref(admitted));
    Ok(())
}

/// Documents are written, replaced, deleted, and found once each, by id or as calendars.
pub async fn documents_are_kept_whole(scratch: &Scratch) -> Result<()> {
    let store = scratch.open().await?;
    let calendar = |name: &str, calendar: Calendar| {
        Document::Calendar(CalendarRecord { name: name.into(), calendar: calendar.into(), origin: declared_by("a") })
    };
    let base = Some(Box::new(Calendar::holidays([jiff::civil::date(2030, 12, 25)])));
    let layered = Calendar { base, description: Some(AWKWARD_TEXT.into()), ..Calendar::annual([(2, 29)]) };
    let groups = PausedGroups { all: Some(pause()), jobs: [("g".into(), pause())].into(), ..PausedGroups::default() };
    let revisions =
        vec![Revision { number: 1, digest: "abc".into(), program: "def".into(), release: 1, first_seen: at(0) }];
    let documents = [
        calendar("A", layered),
        calendar("a", Calendar::weekly([Day::Sat])),
        calendar("a ", Calendar::monthly([31])),
        Document::PausedGroups(groups.into()),
        Document::Ledger(Arc::new(Ledger { application: "a".into(), revisions, current: 1, edition: u64::MAX })),
    ];
    let ids = documents.each_ref().map(Document::id);
    let write = async |documents| store.write(Changes { documents, ..Changes::default() }).await;
    let read = async |ids: &[DocumentId], calendars| -> Result<_> {
        Ok(store.look(Reads { documents: ids.into(), calendars, ..Reads::default() }).await?.documents)
    };
    write(documents.iter().map(|document| (document.id(), Some(document.clone()))).collect()).await?;
    assert_eq!(read(&ids, true).await?, documents);
    assert_eq!(read(&[], true).await?, documents[..3]);
    let twice_and_absent = [ids[1].clone(), ids[1].clone(), DocumentId::Ledger("b".into())];
    assert_eq!(read(&twice_and_absent, false).await?, documents[1..2]);

    let replacement = calendar("a", Calendar::weekly([Day::Sun]));
    let absent = DocumentId::Calendar("b".into());
    write(vec![(ids[0].clone(), None), (ids[1].clone(), Some(replacement.clone())), (absent, None)]).await?;
    assert_eq!(read(&[], true).await?, [replacement, documents[2].clone()]);
    Ok(())
}

/// Keys that differ only in case, blanks or accents are different everywhere, and none is taken for syntax.
pub async fn keys_are_compared_as_bytes(scratch: &Scratch) -> Result<()> {
    let store = scratch.open_node(1).await?;
    let all = awkward_keys();
    store.add(all.iter().map(|key| redefined(row(key, key, 0), |trigger| trigger.calendar(key)))).await?;
    store.write(recording(all.iter().map(|key| entry(key, key, 0, Outcome::Failed)))).await?;
    assert_eq!(keys(&store.jobs(&JobQuery::default()).await?), all);
    assert_eq!(names(&store.triggers(&TriggerQuery::default()).await?), all);
    for text in &all {
        let (key, only) = (Key::from(text), [text.as_str()]);
        assert_eq!(keys(&store.look(reading_job(text)).await?.jobs), only);
        let tag = TriggerSelect::Tag(Tag::Calendar(text.into()));
        for select in [TriggerSelect::Key(key.clone()), TriggerSelect::Job(key.clone()), tag] {
            assert_eq!(names(&store.rows(select).await?), only);
        }
        let group: Vec<_> = all.iter().filter(|other| Key::from(*other).group() == key.group()).cloned().collect();
        assert_eq!(names(&store.rows(TriggerSelect::Group(key.group().into())).await?), group);
        let of_job = HistoryQuery { job: Some(key.clone()), ..HistoryQuery::default() };
        for query in [of_job, HistoryQuery { trigger: Some(key.clone()), ..HistoryQuery::default() }] {
            assert_eq!(store.history(&query).await?.iter().map(|row| row.job.as_str()).collect::<Vec<_>>(), only);
        }
    }

    let limits = Limits { job: Some(1), trigger: Some(1), group: None };
    assert_eq!(store.claim(1, limits).await?.runs.len(), all.len(), "each key has gates of its own");
    store.add(all.iter().map(|key| row(key, key, 0))).await?;
    assert_eq!(store.claim(1, limits).await?.refusals.len(), all.len());
    for (index, key) in all.iter().enumerate() {
        let runs = store.runs(RunSelect::Job(key.into())).await?;
        assert_eq!(triggers_of(&runs), [key]);
        store.release(&runs).await?;
        assert_eq!(store.waiting().await?, all[index + 1..]);
    }
    Ok(())
}

async fn fill(store: &Handle) -> Result<Vec<Run>> {
    store.join(1).await?;
    store.add([row("running", "job", -1), row("waiting", "job", 0), row("later", "job", 1)]).await?;
    let documents = vec![(DocumentId::PausedGroups, Some(Document::PausedGroups(Arc::default())))];
    let counts = vec![(Outcome::Failed, 1)];
    store.write(Changes { documents, counts, ..recording([entry("job", "later", -9, Outcome::Failed)]) }).await?;
    Ok(store.claim(1, ONE_PER_JOB).await?.runs)
}

async fn assert_filled(store: &Handle, runs: &[Run]) -> Result<()> {
    assert_eq!(store.census().await?, Census { jobs: 1, triggers: 2, running: 1, backlog: 1 });
    assert_eq!(store.all_runs().await?, runs);
    assert_eq!(store.waiting().await?, ["waiting"]);
    assert_eq!((store.all_history().await?.len(), store.all_nodes().await?.len()), (1, 1));
    assert_eq!(store.activity(at(0)).await?, [Activity { minute: at(0), outcome: Outcome::Failed, count: 1 }]);
    Ok(())
}

/// Clusters with other names share no record, gate or node, even under the same keys.
pub async fn clusters_see_nothing_of_each_other(scratch: &Scratch) -> Result<()> {
    let first = scratch.open_cluster("billing").await?;
    let runs = fill(&first).await?;
    for name in ["Billing", "billing ", "bill%", "billing}:'é"] {
        let other = scratch.open_cluster(name).await?;
        assert_empty(&other).await?;
        assert_eq!(failure(other.check_in(Incarnation(1)).await), Some(ErrorKind::LeaseLost));
        assert_eq!(other.release(&runs).await?, [false]);
        assert_eq!(triggers_of(&fill(&other).await?), ["running"]);
        other.write(Changes { wake: vec![Wake::All], ..Changes::default() }).await?;
        let nothing = HistorySettings { retention: Duration::ZERO, ..HistorySettings::default() };
        while other.prune(&nothing).await? {}
    }
    assert_filled(&first, &runs).await
}

/// What one handle has committed is there for the next, gates included.
pub async fn state_outlives_a_handle(scratch: &Scratch) -> Result<()> {
    let first = scratch.open().await?;
    let runs = fill(&first).await?;
    scratch.close(first).await;

    let second = scratch.open().await?;
    assert_filled(&second, &runs).await?;
    second.release(&runs).await?;
    assert!(second.claim(1, ONE_PER_JOB).await?.runs[0].fence > runs[0].fence);
    Ok(())
}

/// Nodes that start at the same instant on an empty store all get the same one.
pub async fn handles_open_together(scratch: &Scratch) -> Result<()> {
    let start = async |number| {
        let store = scratch.open().await?;
        retrying(async || store.join(number).await).await.map(|()| store)
    };
    for store in futures_util::future::try_join_all((1..=4).map(start)).await? {
        assert_eq!(store.all_nodes().await?.len(), 4);
    }
    Ok(())
}

/// No step has a limit on its batch that a large application would meet.
pub async fn large_batches_work(scratch: &Scratch) -> Result<()> {
    const COUNT: usize = 22_000;
    let store = scratch.open_node(1).await?;
    let all: Vec<_> = (0..COUNT).map(|index| format!("{index:05}")).collect();
    store.add(all.iter().map(|key| row(&format!("t{key}"), key, 0))).await?;
    let reads = Reads {
        jobs: all.iter().map(|key| JobSelect::Key(key.into())).collect(),
        triggers: all.iter().map(|key| TriggerSelect::Job(key.into())).collect(),
        ..Reads::default()
    };
    let found = store.look(reads).await?;
    assert_eq!((found.jobs.len(), found.triggers.len()), (COUNT, COUNT));
    assert_eq!(keys(&store.jobs(&JobQuery { limit: usize::MAX, ..JobQuery::default() }).await?), all);

    let half = Limits { group: Some(COUNT as u32 / 2), ..ONE_PER_JOB };
    let mut claimed = store.claim(1, half).await?;
    assert_eq!((claimed.runs.len(), claimed.refusals.len()), (COUNT / 2, COUNT / 2));
    store.write(Changes { wake: vec![Wake::All], ..Changes::default() }).await?;
    claimed.runs.extend(store.claim(1, ONE_PER_JOB).await?.runs);
    assert_eq!(store.check_in(Incarnation(1)).await?.runs.len(), COUNT);

    let history = all.iter().map(|key| entry(key, key, 0, Outcome::Succeeded));
    let changes = Changes { collect: all.iter().map(Key::from).collect(), ..recording(history) };
    assert_eq!(store.release_with(&claimed.runs, changes).await?, vec![true; COUNT]);
    assert_eq!(store.census().await?, Census::default());
    assert!(store.all_history().await?.iter().rev().map(|row| row.job.as_str()).eq(&all), "history is in order");
    Ok(())
}
