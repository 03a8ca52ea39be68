CREATE TABLE providers (
    name      TEXT PRIMARY KEY,
    url       TEXT NOT NULL,
    api       TEXT NOT NULL,
    reasoning TEXT NOT NULL,
    key       TEXT NOT NULL
);

CREATE TABLE listed_models (
    provider     TEXT NOT NULL,
    name         TEXT NOT NULL,
    context_size INTEGER NOT NULL,
    input_price  DOUBLE PRECISION NOT NULL,
    cached_price DOUBLE PRECISION NOT NULL,
    output_price DOUBLE PRECISION NOT NULL,
    PRIMARY KEY (provider, name)
);

CREATE TABLE requests (
    id         {{serial}},
    day        TEXT NOT NULL,
    person_id  BIGINT NOT NULL,
    job_id     TEXT NOT NULL,
    run_id     BIGINT NOT NULL,
    turn_id    BIGINT NOT NULL,
    model      TEXT NOT NULL,
    input      BIGINT NOT NULL,
    cached     BIGINT NOT NULL,
    output     BIGINT NOT NULL,
    cost       BIGINT NOT NULL,
    lost_at    {{time}},
    created_at {{time}} NOT NULL
);
CREATE INDEX requests_work ON requests (run_id, turn_id);
CREATE INDEX requests_open ON requests (day, lost_at) WHERE lost_at IS NOT NULL;

CREATE TABLE totals (
    period          TEXT NOT NULL,
    person_id       BIGINT NOT NULL,
    job_id          TEXT NOT NULL,
    requests        BIGINT NOT NULL DEFAULT 0,
    input           BIGINT NOT NULL DEFAULT 0,
    cached          BIGINT NOT NULL DEFAULT 0,
    output          BIGINT NOT NULL DEFAULT 0,
    cost            BIGINT NOT NULL DEFAULT 0,
    avoided         BIGINT NOT NULL DEFAULT 0,
    reserved_tokens BIGINT NOT NULL DEFAULT 0,
    reserved_cost   BIGINT NOT NULL DEFAULT 0,
    refused_tokens  BIGINT NOT NULL DEFAULT 0,
    refused_cost    BIGINT NOT NULL DEFAULT 0,
    PRIMARY KEY (period, person_id, job_id)
);
CREATE INDEX totals_job ON totals (job_id);

CREATE TABLE mailboxes (
    person_id   BIGINT PRIMARY KEY REFERENCES people (id) ON DELETE CASCADE,
    address     TEXT NOT NULL,
    unconfirmed TEXT NOT NULL,
    asked_at    {{time}},
    failure     TEXT NOT NULL,
    retry_at    {{time}}
);

ALTER TABLE inbox ADD COLUMN mailed BOOLEAN NOT NULL DEFAULT FALSE;
CREATE INDEX inbox_unmailed ON inbox (person_id, id) WHERE read_at IS NULL AND NOT mailed;
