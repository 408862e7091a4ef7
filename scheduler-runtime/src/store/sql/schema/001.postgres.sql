-- Times are milliseconds since the Unix epoch. Each `record` is JSON: [format, value].
CREATE TABLE {migrations} (scheduler_schema bigint PRIMARY KEY);

CREATE TABLE {clusters} (id bigint PRIMARY KEY, name text NOT NULL, salt bigint NOT NULL, edition bigint NOT NULL);

CREATE TABLE {jobs} (
    cluster integer NOT NULL,
    transient smallint NOT NULL,
    retired smallint NOT NULL,
    job_key text COLLATE "C" NOT NULL,
    application text,
    record text NOT NULL,
    PRIMARY KEY (job_key, cluster)
);

-- `queue` repeats `lane` while the row has a due time and is not parked.
CREATE TABLE {triggers} (
    cluster integer NOT NULL,
    priority integer NOT NULL,
    part bigint NOT NULL,
    lane bigint NOT NULL,
    queue bigint,
    due bigint,
    trigger_key text COLLATE "C" NOT NULL,
    job_key text COLLATE "C" NOT NULL,
    parked text COLLATE "C",
    application text,
    needs text NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (trigger_key, part, cluster)
) WITH (vacuum_truncate = false);
CREATE INDEX {triggers}_job ON {triggers} (job_key);
-- Dead entries of rows that were due together can be passed over one by one only if they are kept apart.
CREATE INDEX {triggers}_queue ON {triggers} (cluster, queue, due) WITH (deduplicate_items = off) WHERE queue IS NOT NULL;
CREATE INDEX {triggers}_parked ON {triggers} (cluster, parked, priority DESC, due) WHERE parked IS NOT NULL;

CREATE TABLE {tags} (
    part bigint NOT NULL,
    cluster integer NOT NULL,
    tag text COLLATE "C" NOT NULL,
    trigger_key text COLLATE "C" NOT NULL,
    PRIMARY KEY (tag, trigger_key, part, cluster)
);

-- A row is one run, or a parcel of runs whose fences follow on from `fence`. A parcel has empty keys, its runs' keys in
-- `members`, and a line of `record` for each. `states` has a letter for each run: `.` going or `x` ended.
CREATE TABLE {runs} (
    fence bigint PRIMARY KEY,
    node bigint NOT NULL,
    started bigint NOT NULL,
    digest bigint,
    cluster integer NOT NULL,
    pinned smallint NOT NULL,
    trims smallint NOT NULL DEFAULT 0,
    job_key text COLLATE "C" NOT NULL,
    trigger_key text COLLATE "C" NOT NULL,
    instance_id text NOT NULL,
    states text NOT NULL,
    members text,
    record text NOT NULL
) WITH (vacuum_truncate = false);
-- Compressing a parcel would take longer than the rest of its claim.
ALTER TABLE {runs} ALTER members SET STORAGE EXTERNAL, ALTER record SET STORAGE EXTERNAL;
CREATE INDEX {runs}_job ON {runs} (job_key);

-- Requests that runs stop. The latest for a run counts.
CREATE TABLE {interrupts} (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    fence bigint NOT NULL,
    cluster integer NOT NULL,
    interrupt text NOT NULL
);

CREATE SEQUENCE {fences};

-- Jobs that may have been left with no trigger and no run while another transaction held them.
CREATE TABLE {leftovers} (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    cluster integer NOT NULL,
    job_key text COLLATE "C" NOT NULL
);

CREATE TABLE {documents} (
    cluster integer NOT NULL,
    name text COLLATE "C" NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (name, cluster)
);

CREATE TABLE {nodes} (
    cluster integer NOT NULL,
    node bigint NOT NULL,
    last_seen bigint NOT NULL,
    watched smallint NOT NULL DEFAULT 0,
    dead smallint NOT NULL DEFAULT 0,
    record text NOT NULL,
    PRIMARY KEY (node, cluster)
);

-- A node may claim while it has a row here.
CREATE TABLE {permits} (cluster integer NOT NULL, node bigint NOT NULL, PRIMARY KEY (node, cluster));

CREATE TABLE {history} (
    id bigint GENERATED ALWAYS AS IDENTITY,
    scheduled bigint NOT NULL,
    ended bigint NOT NULL,
    cluster integer NOT NULL,
    job_key text COLLATE "C" NOT NULL,
    trigger_key text COLLATE "C" NOT NULL,
    outcome text COLLATE "C" NOT NULL,
    record text NOT NULL,
    PRIMARY KEY (cluster, id)
);
CREATE INDEX {history}_job ON {history} (job_key, id);
CREATE INDEX {history}_trigger ON {history} (trigger_key, id);
CREATE INDEX {history}_outcome ON {history} (outcome, id) WHERE outcome <> 'succeeded';

CREATE TABLE {counts} (
    minute bigint NOT NULL,
    writer bigint NOT NULL,
    total bigint NOT NULL,
    cluster integer NOT NULL,
    outcome text COLLATE "C" NOT NULL,
    PRIMARY KEY (cluster, minute, outcome, writer)
);

-- How far history has been held to `cap` entries a trigger.
CREATE TABLE {pruning} (cluster integer PRIMARY KEY, seen bigint NOT NULL, cap bigint NOT NULL);

INSERT INTO {migrations} (scheduler_schema) VALUES (1);
