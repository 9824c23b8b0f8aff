-- Every message that a session has accepted, in the order of its rowid.
CREATE TABLE inbox (
    session INTEGER NOT NULL REFERENCES sessions (key) ON DELETE CASCADE,
    id      TEXT NOT NULL,
    -- The message as JSON. Once the log has it, only the id is kept, so that a repeat is recognised.
    message TEXT,
    PRIMARY KEY (session, id)
) STRICT;

-- The agent and model of a session's next turn. A server may have made this table already, as a set of its own.
CREATE TABLE IF NOT EXISTS session_choices (
    session TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    agent   TEXT,
    model   TEXT
) STRICT;

DELETE FROM table_sets WHERE name = 'choices';
