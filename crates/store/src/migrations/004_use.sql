-- When a session last got a message or ended a turn, so that a page of sessions is read from an index.
ALTER TABLE sessions ADD COLUMN used_at INTEGER NOT NULL DEFAULT 0;
UPDATE sessions SET used_at = coalesce((SELECT at FROM events WHERE session = key ORDER BY seq DESC LIMIT 1), created_at);
CREATE INDEX sessions_by_use ON sessions (owner, parent, used_at, key, workspace, id);
DROP INDEX sessions_by_owner;
