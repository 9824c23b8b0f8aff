-- Times are seconds since 1970. The owner is part of every key, so a record cannot hang from another owner's.

CREATE TABLE study_terms (
    owner      TEXT NOT NULL,
    id         TEXT NOT NULL,
    name       TEXT NOT NULL,
    "order"    INTEGER NOT NULL DEFAULT 0,
    created_at INTEGER NOT NULL DEFAULT (unixepoch()),
    updated_at INTEGER NOT NULL DEFAULT (unixepoch()),
    PRIMARY KEY (owner, id)
) STRICT;

CREATE TABLE study_subjects (
    owner         TEXT NOT NULL,
    id            TEXT NOT NULL,
    term_id       TEXT NOT NULL,
    name          TEXT NOT NULL,
    professor     TEXT,
    credits       REAL NOT NULL DEFAULT 3,
    location      TEXT,
    schedule_text TEXT,
    syllabus_url  TEXT,
    color_theme   TEXT NOT NULL DEFAULT 'indigo',
    created_at    INTEGER NOT NULL DEFAULT (unixepoch()),
    updated_at    INTEGER NOT NULL DEFAULT (unixepoch()),
    PRIMARY KEY (owner, id),
    FOREIGN KEY (owner, term_id) REFERENCES study_terms (owner, id) ON DELETE CASCADE
) STRICT;
CREATE INDEX study_subjects_by_term ON study_subjects (owner, term_id);

-- Long texts come last, so that a listing does not read through them.
CREATE TABLE study_classes (
    owner              TEXT NOT NULL,
    id                 TEXT NOT NULL,
    subject_id         TEXT NOT NULL,
    title              TEXT,
    start_date         INTEGER,
    end_date           INTEGER,
    status             TEXT NOT NULL DEFAULT 'completed',
    topics             TEXT,
    room_location      TEXT,
    link               TEXT,
    meeting_link       TEXT,
    duration_seconds   INTEGER,
    created_at         INTEGER NOT NULL DEFAULT (unixepoch()),
    updated_at         INTEGER NOT NULL DEFAULT (unixepoch()),
    summary            TEXT,
    content            TEXT,
    transcription_text TEXT,
    PRIMARY KEY (owner, id),
    FOREIGN KEY (owner, subject_id) REFERENCES study_subjects (owner, id) ON DELETE CASCADE
) STRICT;
CREATE INDEX study_classes_by_subject ON study_classes (owner, subject_id);

CREATE TABLE study_tasks (
    owner         TEXT NOT NULL,
    id            TEXT NOT NULL,
    subject_id    TEXT NOT NULL,
    title         TEXT NOT NULL,
    due_date      INTEGER,
    status        TEXT NOT NULL DEFAULT 'todo',
    priority      TEXT NOT NULL DEFAULT 'medium',
    task_type     TEXT NOT NULL DEFAULT 'assignment',
    grade         TEXT,
    created_at    INTEGER NOT NULL DEFAULT (unixepoch()),
    updated_at    INTEGER NOT NULL DEFAULT (unixepoch()),
    content       TEXT,
    draft_content TEXT,
    PRIMARY KEY (owner, id),
    FOREIGN KEY (owner, subject_id) REFERENCES study_subjects (owner, id) ON DELETE CASCADE
) STRICT;
CREATE INDEX study_tasks_by_subject ON study_tasks (owner, subject_id);

CREATE TABLE study_preferences (
    owner            TEXT PRIMARY KEY,
    language         TEXT,
    time_zone        TEXT,
    -- What the owner's client last reported.
    device_time_zone TEXT
) STRICT;
