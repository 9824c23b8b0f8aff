CREATE TABLE sessions (
    key        INTEGER PRIMARY KEY AUTOINCREMENT,
    id         TEXT NOT NULL UNIQUE,
    owner      TEXT NOT NULL,
    parent     TEXT REFERENCES sessions (id) ON DELETE CASCADE,
    -- The path's bytes, which need not be UTF-8.
    workspace  BLOB NOT NULL,
    title      TEXT NOT NULL,
    -- Times are milliseconds since 1970.
    created_at INTEGER NOT NULL
) STRICT;

CREATE INDEX sessions_by_workspace ON sessions (workspace);

CREATE TABLE events (
    session INTEGER NOT NULL REFERENCES sessions (key) ON DELETE CASCADE,
    seq     INTEGER NOT NULL,
    at      INTEGER NOT NULL,
    -- The event as JSON, without its seq.
    body    TEXT NOT NULL,
    PRIMARY KEY (session, seq)
) STRICT;
