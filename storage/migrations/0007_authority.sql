CREATE TABLE assistants (
    name         TEXT PRIMARY KEY,
    owner_id     BIGINT NOT NULL,
    state        TEXT NOT NULL,
    instructions TEXT NOT NULL,
    model        TEXT NOT NULL,
    connections  TEXT,
    created_at   {{time}} NOT NULL
);

CREATE TABLE actions (
    id         {{serial}},
    run_id     BIGINT NOT NULL,
    job_id     TEXT NOT NULL REFERENCES jobs (id),
    step       TEXT NOT NULL,
    tool       TEXT NOT NULL,
    arguments  TEXT NOT NULL,
    question   TEXT NOT NULL,
    state      TEXT NOT NULL,
    result     TEXT NOT NULL,
    decided_by BIGINT NOT NULL,
    created_at {{time}} NOT NULL,
    updated_at {{time}} NOT NULL
);
CREATE UNIQUE INDEX actions_once ON actions (run_id, step);
CREATE INDEX actions_open ON actions (job_id) WHERE state IN ('asked', 'sent', 'unknown');

ALTER TABLE runs ADD COLUMN progress TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN expires_at {{time}};
ALTER TABLE runs ADD COLUMN verdict TEXT NOT NULL DEFAULT '';
ALTER TABLE runs ADD COLUMN verdict_reason TEXT NOT NULL DEFAULT '';
ALTER TABLE memories ADD COLUMN private BOOLEAN NOT NULL DEFAULT FALSE;
ALTER TABLE jobs ADD COLUMN assistant TEXT NOT NULL DEFAULT '';
CREATE INDEX jobs_assistant ON jobs (assistant) WHERE assistant <> '';
ALTER TABLE posts ADD COLUMN action_id BIGINT NOT NULL DEFAULT 0;
ALTER TABLE inbox ADD COLUMN action_id BIGINT NOT NULL DEFAULT 0;
CREATE INDEX inbox_action ON inbox (action_id) WHERE action_id > 0;
