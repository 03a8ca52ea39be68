CREATE TABLE installation (
    settings_version BIGINT NOT NULL,
    key_check        TEXT NOT NULL,
    owner_signed_in  BOOLEAN NOT NULL,
    zone             TEXT NOT NULL
);
INSERT INTO installation VALUES (0, '', FALSE, '');

CREATE TABLE settings (
    name    TEXT PRIMARY KEY,
    value   TEXT NOT NULL,
    sent_to TEXT NOT NULL,
    version BIGINT NOT NULL
);

ALTER TABLE tokens ADD COLUMN name TEXT NOT NULL DEFAULT '';
ALTER TABLE tokens ADD COLUMN used_at {{time}};

CREATE INDEX runs_finished ON runs (finished_at) WHERE finished_at IS NOT NULL;
