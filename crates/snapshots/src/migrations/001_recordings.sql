PRAGMA page_size = 16384;
PRAGMA auto_vacuum = FULL;
BEGIN;

-- Pieces of files, and the listings of folders, each under its hash.
-- They are kept apart because a scan reads every listing and no piece.
CREATE TABLE chunks (id BLOB PRIMARY KEY, bytes BLOB NOT NULL);
CREATE TABLE trees (id BLOB PRIMARY KEY, bytes BLOB NOT NULL);

-- `id` is when the recording began, in nanoseconds. `tree` is the workspace then, unless that was too large.
-- `changes` is set when it ends.
CREATE TABLE recordings (id INTEGER PRIMARY KEY, tree BLOB, changes BLOB);

-- What each path that a file tool touched held when the recording began.
CREATE TABLE touched (recording INTEGER, path BLOB, item BLOB NOT NULL, PRIMARY KEY (recording, path));

-- When each recording last changed a path. It tells sessions that work side by side what is not theirs.
CREATE TABLE claims (recording INTEGER, path BLOB, at INTEGER NOT NULL, PRIMARY KEY (recording, path));
CREATE INDEX claims_by_time ON claims (at);

-- `tree` is the newest scan, which spares the next one from reading files that have not changed.
CREATE TABLE state (tree BLOB, collected_at INTEGER NOT NULL);
INSERT INTO state VALUES (NULL, 0);

PRAGMA user_version = 1;
COMMIT;
