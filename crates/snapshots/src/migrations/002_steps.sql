BEGIN;

-- What changed between two times, in nanoseconds. `author` is a recording's id, or says who else made the change.
-- `checkouts` is what each repository had checked out before and after.
CREATE TABLE steps (
    author INTEGER NOT NULL,
    began INTEGER NOT NULL,
    ended INTEGER NOT NULL,
    checkouts BLOB NOT NULL,
    changes BLOB NOT NULL
);
CREATE INDEX steps_by_author ON steps (author);
CREATE INDEX steps_by_time ON steps (ended);
INSERT INTO steps SELECT id, id, id, x'00', changes FROM recordings WHERE changes NOT NULL ORDER BY id;

-- The tree of each covered folder as an open recording last saw it. Recording 0 has the newest scan of all, which
-- spares the next one from reading files that have not changed. An empty `root` is the workspace.
CREATE TABLE baselines (
    recording INTEGER,
    root BLOB,
    tree BLOB NOT NULL,
    at INTEGER NOT NULL,
    PRIMARY KEY (recording, root)
);
INSERT INTO baselines SELECT id, x'', tree, id FROM recordings WHERE tree NOT NULL;
INSERT INTO baselines SELECT 0, x'', tree, collected_at FROM state WHERE tree NOT NULL;

ALTER TABLE recordings ADD COLUMN is_open INTEGER NOT NULL DEFAULT 1;
UPDATE recordings SET is_open = changes IS NULL;
ALTER TABLE recordings DROP COLUMN tree;
ALTER TABLE recordings DROP COLUMN changes;
ALTER TABLE state DROP COLUMN tree;
DROP TABLE claims;

PRAGMA user_version = 2;
COMMIT;
