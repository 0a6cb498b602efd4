-- One row. `head` is the last seq given out; `revision` rises with every write of events.
CREATE TABLE meta (head INTEGER NOT NULL, revision INTEGER NOT NULL) STRICT;
INSERT INTO meta VALUES (0, 0);

-- Events are kept in blocks of consecutive seqs: a row for each event costs more than parsing it.
CREATE TABLE blocks (
    last_seq  INTEGER PRIMARY KEY,
    min_time  INTEGER NOT NULL,
    max_time  INTEGER NOT NULL,
    -- The time of the oldest event that has text, for retention.
    text_time INTEGER,
    events    INTEGER NOT NULL,
    text_size INTEGER NOT NULL,
    -- Large text is a zstd file under text/, so that it is not written twice through the WAL.
    text_file TEXT
) STRICT;

-- A block's events of one kind, its contexts, or its small text. `id` is last_seq * 32 + the lane.
CREATE TABLE lanes (id INTEGER PRIMARY KEY, data BLOB NOT NULL) STRICT;

-- Sessions that share history, such as a fork and its parent, have one `family`.
CREATE TABLE sessions (
    id        INTEGER PRIMARY KEY,
    name      TEXT NOT NULL UNIQUE,
    family    INTEGER NOT NULL,
    last_time INTEGER NOT NULL
) STRICT;
CREATE INDEX sessions_by_family ON sessions (family);

-- Which blocks hold a session's events, and the 8-byte ids by which a repeat is known.
CREATE TABLE session_blocks (session INTEGER NOT NULL, last_seq INTEGER NOT NULL, ids BLOB NOT NULL) STRICT;
CREATE INDEX session_blocks_by_session ON session_blocks (session, last_seq);

-- Events that any other session may repeat, with what was counted so far for a request.
CREATE TABLE claims (
    id        INTEGER PRIMARY KEY,
    session   INTEGER NOT NULL,
    output    INTEGER NOT NULL,
    reasoning INTEGER NOT NULL,
    searches  INTEGER NOT NULL
) STRICT;

-- Where a request meets a final output count that another file holds.
CREATE TABLE late_counts (id INTEGER PRIMARY KEY, output INTEGER NOT NULL, request BLOB) STRICT;

-- How far each file was read. The keys are hashes of its name and of its path.
CREATE TABLE sources (
    id          INTEGER PRIMARY KEY,
    name_key    INTEGER NOT NULL,
    path_key    INTEGER NOT NULL,
    -- Only for a file that has problems: a path can name an excluded or forgotten folder.
    path        TEXT,
    agent       TEXT NOT NULL,
    size        INTEGER NOT NULL,
    inode       INTEGER NOT NULL,
    modified_ns INTEGER NOT NULL,
    changed_ns  INTEGER NOT NULL,
    revision    INTEGER NOT NULL,
    offset      INTEGER NOT NULL,
    fingerprint INTEGER NOT NULL,
    problems    TEXT,
    failure     TEXT
) STRICT;
CREATE UNIQUE INDEX sources_by_name ON sources (name_key, path_key);

-- A source's parser, as JSON. It is apart because every command reads all of `sources`.
CREATE TABLE parser_states (id INTEGER PRIMARY KEY, state TEXT) STRICT;

-- What `argos forget` removed, so that it is not read in again.
CREATE TABLE forgotten (session TEXT, project TEXT, before INTEGER NOT NULL) STRICT;

CREATE TABLE sinks (
    name       TEXT PRIMARY KEY,
    cursor     INTEGER NOT NULL DEFAULT 0,
    -- What the sink holds back from before its cursor, in its own form.
    memory     BLOB,
    sent_time  INTEGER,
    error      TEXT,
    error_time INTEGER,
    refused_in_a_row INTEGER NOT NULL DEFAULT 0
) STRICT;

-- What a sink refused for good.
CREATE TABLE set_aside (
    sink   TEXT NOT NULL,
    seq    INTEGER NOT NULL,
    count  INTEGER NOT NULL,
    reason TEXT NOT NULL,
    PRIMARY KEY (sink, seq)
) STRICT;
