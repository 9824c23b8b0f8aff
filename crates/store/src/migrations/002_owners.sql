CREATE INDEX sessions_by_owner ON sessions (owner);
CREATE INDEX sessions_by_parent ON sessions (parent);
CREATE INDEX contexts ON events (session, seq) WHERE substr(body, 1, 22) = '{"type":"context_set",';

-- How many of its own migrations each set of tables has had.
CREATE TABLE table_sets (
    name    TEXT PRIMARY KEY,
    version INTEGER NOT NULL
) STRICT;
