CREATE TABLE team_runs (
    id         TEXT PRIMARY KEY,
    owner      TEXT NOT NULL,
    -- The path's bytes, which need not be UTF-8.
    repository BLOB NOT NULL,
    name       TEXT NOT NULL COLLATE NOCASE,
    -- Milliseconds since 1970.
    created_at INTEGER NOT NULL,
    -- JSON: what the user wants.
    orders     TEXT NOT NULL,
    -- The name is that of a branch, which all owners share.
    UNIQUE (repository, name)
) STRICT;

-- Apart from the orders, which hold the whole plan and would be rewritten with each change.
CREATE TABLE team_progress (
    run  TEXT PRIMARY KEY REFERENCES team_runs (id) ON DELETE CASCADE,
    body TEXT NOT NULL
) STRICT;

CREATE TABLE team_tasks (
    run  TEXT NOT NULL REFERENCES team_runs (id) ON DELETE CASCADE,
    id   TEXT NOT NULL,
    body TEXT NOT NULL,
    PRIMARY KEY (run, id)
) STRICT;
