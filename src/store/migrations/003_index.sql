-- The index: what the model makes of the log. Each `data` is a type of the model, in CBOR with a
-- checksum. It can always be rebuilt, and it holds no price.

CREATE TABLE sites (id INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;

-- `id` and `root` are from session_keys. `root` is the session that a person started.
CREATE TABLE indexed_sessions (
    id          INTEGER PRIMARY KEY,
    root        INTEGER NOT NULL,
    started     INTEGER NOT NULL,
    last_active INTEGER,
    -- Whether it has a prompt, a request or a turn's end.
    has_work    INTEGER NOT NULL,
    data        BLOB NOT NULL
) STRICT;
CREATE INDEX indexed_sessions_by_root ON indexed_sessions (root, has_work);
CREATE INDEX indexed_sessions_by_time ON indexed_sessions (last_active);

CREATE TABLE turns (
    session   INTEGER NOT NULL,
    key       INTEGER NOT NULL,
    first_seq INTEGER NOT NULL,
    data      BLOB NOT NULL,
    PRIMARY KEY (session, key, first_seq)
) STRICT, WITHOUT ROWID;

CREATE TABLE request_groups (
    session INTEGER NOT NULL,
    number  INTEGER NOT NULL,
    quarter INTEGER NOT NULL,
    data    BLOB NOT NULL,
    PRIMARY KEY (session, number)
) STRICT, WITHOUT ROWID;
CREATE INDEX request_groups_by_quarter ON request_groups (quarter);

-- The groups of all sessions, added up for each quarter of an hour, site and class of price.
CREATE TABLE usage_sums (
    quarter INTEGER NOT NULL,
    key     INTEGER NOT NULL,
    data    BLOB NOT NULL,
    PRIMARY KEY (quarter, key)
) STRICT, WITHOUT ROWID;
