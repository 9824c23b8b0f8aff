CREATE TABLE daily_costs (
    owner TEXT NOT NULL REFERENCES users ON DELETE CASCADE,
    -- Days since 1970, in UTC.
    day   INTEGER NOT NULL,
    usd   REAL NOT NULL,
    PRIMARY KEY (owner, day)
) STRICT;

-- The page on which an order is paid.
ALTER TABLE orders ADD COLUMN url TEXT;
ALTER TABLE orders ADD COLUMN cancelled_at INTEGER;
