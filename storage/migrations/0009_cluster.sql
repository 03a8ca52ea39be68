CREATE TABLE paces (
    key        TEXT PRIMARY KEY,
    free_at    BIGINT NOT NULL,
    held_until BIGINT NOT NULL
);

CREATE TABLE tallies (
    key   TEXT PRIMARY KEY,
    until BIGINT NOT NULL,
    count INTEGER NOT NULL
);
