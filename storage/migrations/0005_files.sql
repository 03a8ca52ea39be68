-- A row is one version of a file. A replaced or deleted one is retired, and stays while a report has it attached.
CREATE TABLE files (
    id         {{serial}},
    person_id  BIGINT NOT NULL REFERENCES people (id),
    path       TEXT NOT NULL,
    media_type TEXT NOT NULL,
    size       BIGINT NOT NULL,
    hash       TEXT NOT NULL,
    retired_at {{time}},
    created_at {{time}} NOT NULL
);
CREATE UNIQUE INDEX files_path ON files (person_id, path) WHERE retired_at IS NULL;
CREATE INDEX files_person ON files (person_id, retired_at);

CREATE TABLE file_contents (
    file_id BIGINT PRIMARY KEY REFERENCES files (id) ON DELETE CASCADE,
    data    {{bytes}} NOT NULL
);

CREATE TABLE attachments (
    id      {{serial}},
    run_id  BIGINT NOT NULL REFERENCES runs (id) ON DELETE CASCADE,
    file_id BIGINT NOT NULL REFERENCES files (id)
);
CREATE UNIQUE INDEX attachments_once ON attachments (run_id, file_id);
CREATE INDEX attachments_file ON attachments (file_id);
