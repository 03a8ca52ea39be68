CREATE TABLE connections (
    id         {{serial}},
    name       TEXT NOT NULL UNIQUE,
    command    TEXT NOT NULL,
    url        TEXT NOT NULL,
    bridge     TEXT NOT NULL,
    bridge_id  BIGINT NOT NULL,
    server     TEXT NOT NULL,
    secrets    TEXT NOT NULL,
    timeout    BIGINT NOT NULL,
    tools      TEXT,
    everyone   BOOLEAN NOT NULL,
    listed_at  {{time}} NOT NULL,
    created_at {{time}} NOT NULL
);

-- It has no key, since merging two people may give one of them the same grant twice.
CREATE TABLE connection_grants (
    connection_id BIGINT NOT NULL REFERENCES connections (id) ON DELETE CASCADE,
    person_id     BIGINT NOT NULL REFERENCES people (id)
);
CREATE INDEX connection_grants_person ON connection_grants (person_id);

CREATE TABLE bridges (
    id               {{serial}},
    name             TEXT NOT NULL UNIQUE,
    owner_id         BIGINT NOT NULL REFERENCES people (id),
    checks           TEXT,
    servers          TEXT,
    connected        BOOLEAN NOT NULL,
    seen_at          {{time}},
    credential_hash  TEXT NOT NULL,
    token_hash       TEXT NOT NULL,
    token_expires_at {{time}},
    created_at       {{time}} NOT NULL
);

CREATE TABLE bridge_calls (
    id         {{serial}},
    bridge_id  BIGINT NOT NULL,
    state      TEXT NOT NULL,
    request    {{bytes}},
    answer     {{bytes}},
    take_by    {{time}} NOT NULL,
    created_at {{time}} NOT NULL
);
CREATE INDEX bridge_calls_bridge ON bridge_calls (bridge_id, state);
