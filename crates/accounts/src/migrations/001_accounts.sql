-- Times are seconds since 1970.
CREATE TABLE users (
    -- `user:ID`, as in `sessions.owner`.
    owner             TEXT PRIMARY KEY,
    name              TEXT,
    email             TEXT,
    is_email_verified INTEGER NOT NULL,
    github_login      TEXT,
    created_at        INTEGER NOT NULL,
    last_seen_at      INTEGER NOT NULL
) STRICT;

-- A user has the most generous tier that has not expired, or else `free`.
CREATE TABLE user_tiers (
    owner      TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    tier       TEXT NOT NULL,
    expires_at INTEGER,
    PRIMARY KEY (owner, tier)
) STRICT;

-- Browsers that are signed in. The cookie itself is not kept.
CREATE TABLE logins (
    cookie_hash BLOB PRIMARY KEY,
    owner       TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    expires_at  INTEGER NOT NULL
) STRICT;

-- Sessions that are archived or in the bin, and so do not count as active.
CREATE TABLE inactive_chats (
    session TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE
) STRICT;

CREATE TABLE daily_messages (
    owner TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    -- Days since 1970, in UTC.
    day   INTEGER NOT NULL,
    count INTEGER NOT NULL,
    PRIMARY KEY (owner, day)
) STRICT;

CREATE TABLE orders (
    -- IntaSend knows it as `api_ref`.
    id          TEXT PRIMARY KEY,
    owner       TEXT NOT NULL REFERENCES users,
    tier        TEXT NOT NULL,
    cents       INTEGER NOT NULL,
    currency    TEXT NOT NULL,
    checkout_id TEXT,
    signature   TEXT,
    created_at  INTEGER NOT NULL
) STRICT;

CREATE INDEX orders_by_owner ON orders (owner, created_at);

-- Each attempt to pay an order.
CREATE TABLE invoices (
    id         TEXT PRIMARY KEY,
    order_id   TEXT NOT NULL REFERENCES orders,
    state      TEXT NOT NULL,
    reason     TEXT,
    updated_at INTEGER NOT NULL
) STRICT;

CREATE INDEX invoices_by_order ON invoices (order_id);

-- Sums over the event log, which outlive the sessions that they came from.
CREATE TABLE token_use (
    owner         TEXT PRIMARY KEY,
    requests      INTEGER NOT NULL,
    input_tokens  INTEGER NOT NULL,
    output_tokens INTEGER NOT NULL,
    cost_usd      REAL NOT NULL
) STRICT;

CREATE TABLE tool_use (
    owner  TEXT NOT NULL,
    tool   TEXT NOT NULL,
    calls  INTEGER NOT NULL,
    errors INTEGER NOT NULL,
    PRIMARY KEY (owner, tool)
) STRICT;

-- The last event of each session that the sums include.
CREATE TABLE tallied (
    session TEXT PRIMARY KEY REFERENCES sessions (id) ON DELETE CASCADE,
    seq     INTEGER NOT NULL
) STRICT;
