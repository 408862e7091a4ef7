-- Times are milliseconds since the Unix epoch. Each `record` is JSON: [format, value].
CREATE TABLE {migrations} (scheduler_schema INTEGER PRIMARY KEY);

CREATE TABLE {clusters} (id INTEGER PRIMARY KEY, name TEXT NOT NULL, salt INTEGER NOT NULL, edition INTEGER NOT NULL);

CREATE TABLE {jobs} (
    id INTEGER PRIMARY KEY,
    cluster INTEGER NOT NULL,
    job_key TEXT NOT NULL,
    transient INTEGER NOT NULL,
    retired INTEGER NOT NULL,
    application TEXT,
    record TEXT NOT NULL
);
CREATE UNIQUE INDEX {jobs}_key ON {jobs} (job_key, cluster);

-- `queue` repeats `lane` while the row has a due time and is not parked.
CREATE TABLE {triggers} (
    id INTEGER PRIMARY KEY,
    cluster INTEGER NOT NULL,
    trigger_key TEXT NOT NULL,
    part INTEGER NOT NULL,
    job_key TEXT NOT NULL,
    lane INTEGER NOT NULL,
    queue INTEGER,
    due INTEGER,
    priority INTEGER NOT NULL,
    parked TEXT,
    application TEXT,
    needs TEXT NOT NULL,
    record TEXT NOT NULL
);
CREATE UNIQUE INDEX {triggers}_key ON {triggers} (trigger_key, part, cluster);
CREATE INDEX {triggers}_job ON {triggers} (job_key);
CREATE INDEX {triggers}_queue ON {triggers} (cluster, queue, due) WHERE queue IS NOT NULL;
CREATE INDEX {triggers}_parked ON {triggers} (cluster, parked, priority DESC, due) WHERE parked IS NOT NULL;

CREATE TABLE {tags} (cluster INTEGER NOT NULL, tag TEXT NOT NULL, trigger_key TEXT NOT NULL, part INTEGER NOT NULL);
CREATE UNIQUE INDEX {tags}_key ON {tags} (tag, trigger_key, part, cluster);

-- A row is one run, or a parcel of runs whose fences follow on from `fence`. A parcel has empty keys, its runs' keys in
-- `members`, and a line of `record` for each. `states` has a letter for each run: `.` going or `x` ended.
CREATE TABLE {runs} (
    fence INTEGER PRIMARY KEY,
    cluster INTEGER NOT NULL,
    job_key TEXT NOT NULL,
    trigger_key TEXT NOT NULL,
    node INTEGER NOT NULL,
    pinned INTEGER NOT NULL,
    instance_id TEXT NOT NULL,
    started INTEGER NOT NULL,
    digest INTEGER,
    trims INTEGER NOT NULL DEFAULT 0,
    states TEXT NOT NULL,
    members TEXT,
    record TEXT NOT NULL
);
CREATE INDEX {runs}_job ON {runs} (job_key);

-- Requests that runs stop. The latest for a run counts.
CREATE TABLE {interrupts} (
    id INTEGER PRIMARY KEY,
    cluster INTEGER NOT NULL,
    fence INTEGER NOT NULL,
    interrupt TEXT NOT NULL
);

CREATE TABLE {fences} (id INTEGER NOT NULL);
INSERT INTO {fences} (id) VALUES (0);

CREATE TABLE {documents} (cluster INTEGER NOT NULL, name TEXT NOT NULL, record TEXT NOT NULL);
CREATE UNIQUE INDEX {documents}_key ON {documents} (name, cluster);

CREATE TABLE {nodes} (
    cluster INTEGER NOT NULL,
    node INTEGER NOT NULL,
    last_seen INTEGER NOT NULL,
    watched INTEGER NOT NULL DEFAULT 0,
    dead INTEGER NOT NULL DEFAULT 0,
    record TEXT NOT NULL
);
CREATE UNIQUE INDEX {nodes}_key ON {nodes} (node, cluster);

-- A node may claim while it has a row here.
CREATE TABLE {permits} (cluster INTEGER NOT NULL, node INTEGER NOT NULL);
CREATE UNIQUE INDEX {permits}_key ON {permits} (node, cluster);

CREATE TABLE {history} (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cluster INTEGER NOT NULL,
    job_key TEXT NOT NULL,
    trigger_key TEXT NOT NULL,
    outcome TEXT NOT NULL,
    scheduled INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    record TEXT NOT NULL
);
CREATE INDEX {history}_order ON {history} (cluster);
CREATE INDEX {history}_job ON {history} (job_key);
CREATE INDEX {history}_trigger ON {history} (trigger_key);
CREATE INDEX {history}_outcome ON {history} (outcome) WHERE outcome <> 'succeeded';

CREATE TABLE {counts} (
    cluster INTEGER NOT NULL,
    minute INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    writer INTEGER NOT NULL,
    total INTEGER NOT NULL
);
CREATE UNIQUE INDEX {counts}_key ON {counts} (cluster, minute, outcome, writer);

-- How far history has been held to `cap` entries a trigger.
CREATE TABLE {pruning} (cluster INTEGER PRIMARY KEY, seen INTEGER NOT NULL, cap INTEGER NOT NULL);

INSERT INTO {migrations} (scheduler_schema) VALUES (1);
