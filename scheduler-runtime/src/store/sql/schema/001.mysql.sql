-- Times are milliseconds since the Unix epoch. Each `record` is JSON: [format, value].
-- Keys are binary, so that case and trailing spaces count. Each statement commits, so each can be run again.
CREATE TABLE IF NOT EXISTS {migrations} (scheduler_schema BIGINT PRIMARY KEY) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS {clusters} (
    id INT PRIMARY KEY,
    name BLOB NOT NULL,
    salt BIGINT NOT NULL,
    edition BIGINT NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS {jobs} (
    id BIGINT AUTO_INCREMENT PRIMARY KEY,
    cluster INT NOT NULL,
    job_key VARBINARY(512) NOT NULL,
    transient TINYINT NOT NULL,
    retired TINYINT NOT NULL,
    application VARBINARY(1024),
    record LONGTEXT NOT NULL,
    UNIQUE KEY {jobs}_key (job_key, cluster)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARACTER SET = utf8mb4;

-- `queue` repeats `lane` while the row has a due time and is not parked.
CREATE TABLE IF NOT EXISTS {triggers} (
    id BIGINT AUTO_INCREMENT PRIMARY KEY,
    cluster INT NOT NULL,
    trigger_key VARBINARY(512) NOT NULL,
    part BIGINT NOT NULL,
    job_key VARBINARY(512) NOT NULL,
    lane BIGINT NOT NULL,
    queue BIGINT,
    due BIGINT,
    priority INT NOT NULL,
    parked VARBINARY(600),
    application VARBINARY(1024),
    needs TEXT NOT NULL,
    record LONGTEXT NOT NULL,
    -- MariaDB before 10.8 has no descending indexes.
    turn BIGINT AS (CASE WHEN parked IS NOT NULL THEN -priority END) STORED,
    waiting_since BIGINT AS (CASE WHEN parked IS NOT NULL THEN due END) STORED,
    UNIQUE KEY {triggers}_key (trigger_key, part, cluster),
    KEY {triggers}_job (job_key),
    KEY {triggers}_queue (cluster, queue, due),
    KEY {triggers}_parked (cluster, parked, turn, waiting_since)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARACTER SET = utf8mb4;

CREATE TABLE IF NOT EXISTS {tags} (
    cluster INT NOT NULL,
    tag VARBINARY(600) NOT NULL,
    trigger_key VARBINARY(512) NOT NULL,
    part BIGINT NOT NULL,
    UNIQUE KEY {tags}_key (tag, trigger_key, part, cluster)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC;

-- A row is one run, or a parcel of runs whose fences follow on from `fence`. A parcel has empty keys, its runs' keys in
-- `members`, and a line of `record` for each. `states` has a letter for each run: `.` going or `x` ended.
CREATE TABLE IF NOT EXISTS {runs} (
    fence BIGINT PRIMARY KEY,
    cluster INT NOT NULL,
    job_key VARBINARY(512) NOT NULL,
    trigger_key VARBINARY(512) NOT NULL,
    node BIGINT NOT NULL,
    pinned TINYINT NOT NULL,
    instance_id TEXT NOT NULL,
    started BIGINT NOT NULL,
    digest BIGINT,
    trims SMALLINT NOT NULL DEFAULT 0,
    states VARBINARY(1024) NOT NULL,
    members LONGTEXT,
    record LONGTEXT NOT NULL,
    KEY {runs}_job (job_key)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARACTER SET = utf8mb4;

-- Requests that runs stop. The latest for a run counts.
CREATE TABLE IF NOT EXISTS {interrupts} (
    id BIGINT AUTO_INCREMENT PRIMARY KEY,
    cluster INT NOT NULL,
    fence BIGINT NOT NULL,
    interrupt VARCHAR(32) NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS {fences} (id BIGINT AUTO_INCREMENT PRIMARY KEY) ENGINE = InnoDB;

-- Rows that are only ever locked, for gates that have no row of their own.
CREATE TABLE IF NOT EXISTS {stripes} (
    cluster INT NOT NULL,
    stripe INT NOT NULL,
    UNIQUE KEY {stripes}_key (stripe, cluster)
) ENGINE = InnoDB;

-- Jobs that may have been left with no trigger and no run while another transaction held them.
CREATE TABLE IF NOT EXISTS {leftovers} (
    id BIGINT AUTO_INCREMENT PRIMARY KEY,
    cluster INT NOT NULL,
    job_key VARBINARY(512) NOT NULL
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS {documents} (
    cluster INT NOT NULL,
    name VARBINARY(1100) NOT NULL,
    record LONGTEXT NOT NULL,
    UNIQUE KEY {documents}_key (name, cluster)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARACTER SET = utf8mb4;

CREATE TABLE IF NOT EXISTS {nodes} (
    cluster INT NOT NULL,
    node BIGINT NOT NULL,
    last_seen BIGINT NOT NULL,
    watched TINYINT NOT NULL DEFAULT 0,
    dead TINYINT NOT NULL DEFAULT 0,
    record TEXT NOT NULL,
    UNIQUE KEY {nodes}_key (node, cluster)
) ENGINE = InnoDB, CHARACTER SET = utf8mb4;

-- A node may claim while it has a row here.
CREATE TABLE IF NOT EXISTS {permits} (
    cluster INT NOT NULL,
    node BIGINT NOT NULL,
    UNIQUE KEY {permits}_key (node, cluster)
) ENGINE = InnoDB;

CREATE TABLE IF NOT EXISTS {history} (
    id BIGINT AUTO_INCREMENT PRIMARY KEY,
    cluster INT NOT NULL,
    job_key VARBINARY(512) NOT NULL,
    trigger_key VARBINARY(512) NOT NULL,
    outcome VARBINARY(32) NOT NULL,
    scheduled BIGINT NOT NULL,
    ended BIGINT NOT NULL,
    record LONGTEXT NOT NULL,
    KEY {history}_order (cluster, id),
    KEY {history}_job (job_key, id),
    KEY {history}_trigger (trigger_key, id),
    KEY {history}_outcome (outcome, id)
) ENGINE = InnoDB, ROW_FORMAT = DYNAMIC, CHARACTER SET = utf8mb4;

CREATE TABLE IF NOT EXISTS {counts} (
    cluster INT NOT NULL,
    minute BIGINT NOT NULL,
    outcome VARBINARY(32) NOT NULL,
    writer BIGINT NOT NULL,
    total BIGINT NOT NULL,
    UNIQUE KEY {counts}_key (cluster, minute, outcome, writer)
) ENGINE = InnoDB;

-- How far history has been held to `cap` entries a trigger.
CREATE TABLE IF NOT EXISTS {pruning} (cluster INT PRIMARY KEY, seen BIGINT NOT NULL, cap BIGINT NOT NULL) ENGINE = InnoDB;

INSERT IGNORE INTO {migrations} (scheduler_schema) VALUES (1);
