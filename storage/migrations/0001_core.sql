CREATE TABLE people (
    id           {{serial}},
    name         TEXT NOT NULL,
    role         TEXT NOT NULL,
    timezone     TEXT NOT NULL,
    profile_zone TEXT NOT NULL,
    outage       INTEGER NOT NULL,
    vouched      BOOLEAN NOT NULL,
    knocked      BOOLEAN NOT NULL,
    created_at   {{time}} NOT NULL
);
CREATE UNIQUE INDEX people_one_owner ON people (role) WHERE role = 'owner';
CREATE INDEX people_role ON people (role);
CREATE INDEX people_outage ON people (outage) WHERE outage > 0;

CREATE TABLE accounts (
    id         TEXT PRIMARY KEY,
    person_id  BIGINT NOT NULL REFERENCES people (id),
    created_at {{time}} NOT NULL
);
CREATE INDEX accounts_person ON accounts (person_id);

CREATE TABLE tokens (
    hash       TEXT PRIMARY KEY,
    purpose    TEXT NOT NULL,
    person_id  BIGINT NOT NULL,
    job_id     TEXT NOT NULL,
    expires_at {{time}},
    created_at {{time}} NOT NULL
);
CREATE INDEX tokens_person ON tokens (person_id, purpose);
CREATE INDEX tokens_job ON tokens (job_id);

CREATE TABLE rooms (
    id   TEXT PRIMARY KEY,
    name TEXT NOT NULL
);

CREATE TABLE jobs (
    id           TEXT PRIMARY KEY,
    owner_id     BIGINT NOT NULL REFERENCES people (id),
    home         TEXT NOT NULL,
    origin       TEXT NOT NULL,
    spec         TEXT NOT NULL,
    revision     INTEGER NOT NULL,
    kind         TEXT NOT NULL,
    once         BOOLEAN NOT NULL,
    state        TEXT NOT NULL,
    prior_state  TEXT NOT NULL,
    reason       TEXT NOT NULL,
    held         BOOLEAN NOT NULL,
    anchor       {{time}} NOT NULL,
    next_run_at  {{time}},
    resume_at    {{time}},
    wake_at      {{time}},
    fired        INTEGER NOT NULL,
    run_count    INTEGER NOT NULL,
    errors       INTEGER NOT NULL,
    refusals     INTEGER NOT NULL,
    warned       BOOLEAN NOT NULL,
    last_run_at  {{time}},
    last_state   TEXT NOT NULL,
    results_from BIGINT NOT NULL,
    name         TEXT NOT NULL,
    audience     TEXT NOT NULL,
    room         TEXT NOT NULL,
    listens      TEXT NOT NULL,
    import_key   TEXT NOT NULL,
    created_at   {{time}} NOT NULL
);
CREATE INDEX jobs_wake ON jobs (wake_at) WHERE wake_at IS NOT NULL;
CREATE INDEX jobs_owner ON jobs (owner_id, state);
CREATE INDEX jobs_public ON jobs (audience) WHERE audience = 'everyone';
CREATE INDEX jobs_room ON jobs (room) WHERE room <> '';
CREATE INDEX jobs_listens ON jobs (listens) WHERE listens <> '';
CREATE UNIQUE INDEX jobs_import_key ON jobs (import_key) WHERE import_key <> '';

CREATE TABLE revisions (
    job_id     TEXT NOT NULL REFERENCES jobs (id),
    number     INTEGER NOT NULL,
    spec       TEXT NOT NULL,
    home       TEXT NOT NULL DEFAULT '',
    author_id  BIGINT NOT NULL,
    created_at {{time}} NOT NULL,
    PRIMARY KEY (job_id, number)
);

CREATE TABLE memories (
    job_id       TEXT PRIMARY KEY REFERENCES jobs (id),
    note         TEXT NOT NULL,
    ledger       TEXT,
    baseline     TEXT NOT NULL,
    check_output TEXT NOT NULL,
    last_text    TEXT NOT NULL
);

CREATE TABLE proposals (
    id          {{serial}},
    job_id      TEXT NOT NULL REFERENCES jobs (id),
    proposer_id BIGINT NOT NULL,
    revision    INTEGER NOT NULL,
    change      TEXT NOT NULL,
    reason      TEXT NOT NULL,
    needs_admin BOOLEAN NOT NULL,
    state       TEXT NOT NULL,
    created_at  {{time}} NOT NULL
);
CREATE INDEX proposals_job ON proposals (job_id, state);

CREATE TABLE runs (
    id            {{serial}},
    job_id        TEXT NOT NULL REFERENCES jobs (id),
    owner_id      BIGINT NOT NULL,
    kind          TEXT NOT NULL,
    cause         TEXT NOT NULL,
    key           TEXT NOT NULL,
    revision      INTEGER NOT NULL,
    timezone      TEXT NOT NULL,
    due_at        {{time}} NOT NULL,
    not_before    {{time}} NOT NULL,
    final         BOOLEAN NOT NULL,
    data          TEXT NOT NULL,
    chain         TEXT NOT NULL,
    state         TEXT NOT NULL,
    reason        TEXT NOT NULL,
    attempts      INTEGER NOT NULL,
    errors        INTEGER NOT NULL,
    started_at    {{time}},
    finished_at   {{time}},
    change        TEXT NOT NULL,
    report        TEXT NOT NULL,
    model_calls   INTEGER NOT NULL,
    input_tokens  INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    trace         TEXT NOT NULL,
    created_at    {{time}} NOT NULL
);
CREATE UNIQUE INDEX runs_once ON runs (job_id, key);
CREATE INDEX runs_job ON runs (job_id, id);
CREATE INDEX runs_open ON runs (job_id) WHERE finished_at IS NULL;
CREATE INDEX runs_reports ON runs (job_id, id) WHERE state = 'reported';

CREATE TABLE turns (
    id            {{serial}},
    key           TEXT NOT NULL UNIQUE,
    lane          TEXT NOT NULL,
    event         TEXT NOT NULL,
    done          BOOLEAN NOT NULL,
    person_id     BIGINT NOT NULL,
    conversation  TEXT NOT NULL,
    text          TEXT NOT NULL,
    steps         TEXT NOT NULL,
    input_tokens  INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    created_at    {{time}} NOT NULL
);
CREATE INDEX turns_open ON turns (lane, id) WHERE NOT done;
CREATE INDEX turns_conversation ON turns (person_id, conversation, id);

CREATE TABLE effects (
    key        TEXT PRIMARY KEY,
    result     TEXT NOT NULL,
    created_at {{time}} NOT NULL
);

CREATE TABLE outbox (
    id         {{serial}},
    lane       TEXT NOT NULL,
    chat       TEXT NOT NULL,
    thread     TEXT NOT NULL,
    own_thread BOOLEAN NOT NULL,
    only_for   TEXT NOT NULL,
    ticket     TEXT NOT NULL,
    person_id  BIGINT NOT NULL,
    job_id     TEXT NOT NULL,
    run_id     BIGINT NOT NULL,
    conversation TEXT NOT NULL,
    form       TEXT NOT NULL,
    body       TEXT NOT NULL,
    state      TEXT NOT NULL,
    parts_sent INTEGER NOT NULL,
    attempts   INTEGER NOT NULL,
    not_before {{time}},
    uncertain  BOOLEAN NOT NULL,
    error      TEXT NOT NULL,
    sent_at    {{time}},
    created_at {{time}} NOT NULL
);
CREATE INDEX outbox_pending ON outbox (chat, lane, id) WHERE state = 'pending';
CREATE INDEX outbox_undelivered ON outbox (chat) WHERE state = 'undelivered';
CREATE INDEX outbox_conversation ON outbox (person_id, conversation, id);
CREATE INDEX outbox_run ON outbox (run_id) WHERE run_id > 0;

CREATE TABLE posts (
    chat       TEXT NOT NULL,
    message    TEXT NOT NULL,
    thread     TEXT NOT NULL,
    job_id     TEXT NOT NULL,
    run_id     BIGINT NOT NULL,
    created_at {{time}} NOT NULL,
    PRIMARY KEY (chat, message)
);
CREATE INDEX posts_recent ON posts (chat, created_at);

CREATE TABLE threads (
    job_id TEXT NOT NULL REFERENCES jobs (id),
    chat   TEXT NOT NULL,
    day    TEXT NOT NULL,
    thread TEXT NOT NULL,
    proven BOOLEAN NOT NULL,
    PRIMARY KEY (job_id, chat, day)
);
CREATE INDEX threads_place ON threads (chat, thread);

CREATE TABLE inbox (
    id         {{serial}},
    person_id  BIGINT NOT NULL,
    body       TEXT NOT NULL,
    read_at    {{time}},
    created_at {{time}} NOT NULL
);
CREATE INDEX inbox_person ON inbox (person_id, id);

CREATE TABLE audit (
    id         {{serial}},
    person_id  BIGINT NOT NULL,
    action     TEXT NOT NULL,
    job_id     TEXT NOT NULL,
    detail     TEXT NOT NULL,
    created_at {{time}} NOT NULL
);

CREATE TABLE lanes (
    kind    TEXT NOT NULL,
    key     TEXT NOT NULL,
    node    TEXT NOT NULL,
    hold    TEXT NOT NULL,
    version BIGINT NOT NULL,
    rescued BOOLEAN NOT NULL,
    wake_at BIGINT,
    PRIMARY KEY (kind, key)
);
CREATE INDEX lanes_wake ON lanes (wake_at) WHERE wake_at IS NOT NULL;

CREATE TABLE nodes (
    id      TEXT PRIMARY KEY,
    seen_at BIGINT NOT NULL
);

CREATE TABLE duties (
    name TEXT PRIMARY KEY,
    node TEXT NOT NULL REFERENCES nodes (id) ON DELETE CASCADE
);
