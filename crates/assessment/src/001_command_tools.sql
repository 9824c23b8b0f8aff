-- One row for each run or refusal. It names no other table, so it outlives a deleted session.
CREATE TABLE tool_runs (
    number    INTEGER PRIMARY KEY AUTOINCREMENT,
    -- Times are milliseconds since 1970.
    at        INTEGER NOT NULL,
    ended_at  INTEGER,
    owner     TEXT NOT NULL,
    via       TEXT NOT NULL,
    session   TEXT NOT NULL,
    workspace TEXT NOT NULL,
    call_id   TEXT NOT NULL,
    tool      TEXT NOT NULL,
    -- These three are JSON.
    arguments TEXT NOT NULL,
    targets   TEXT NOT NULL,
    scope     TEXT NOT NULL,
    command   TEXT,
    outcome   TEXT NOT NULL,
    detail    TEXT NOT NULL
) STRICT;

CREATE INDEX tool_runs_by_session ON tool_runs (session);

-- The rest is what a session learnt, and is deleted with it.
CREATE TABLE tool_outputs (
    run     INTEGER PRIMARY KEY REFERENCES tool_runs (number),
    session TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    text    TEXT NOT NULL
) STRICT;

CREATE INDEX tool_outputs_by_session ON tool_outputs (session);

CREATE TABLE findings (
    session  TEXT NOT NULL REFERENCES sessions (id) ON DELETE CASCADE,
    run      INTEGER NOT NULL REFERENCES tool_runs (number),
    title    TEXT NOT NULL,
    severity TEXT NOT NULL,
    target   TEXT NOT NULL,
    evidence TEXT NOT NULL,
    remedy   TEXT NOT NULL,
    UNIQUE (session, title, target)
) STRICT;

CREATE TABLE assessment_summaries (
    session TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    text    TEXT NOT NULL
) STRICT;
