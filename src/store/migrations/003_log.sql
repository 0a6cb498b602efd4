-- A format-2 watcher may still be running. Every table and column that it writes gets a new name
-- here, so that its statements fail.

-- `head` is the last seq given out, and `writes` rises with every write of events.
ALTER TABLE meta RENAME COLUMN revision TO writes;
-- Rises whenever stored events are removed or changed.
ALTER TABLE meta ADD COLUMN removals INTEGER NOT NULL DEFAULT 0;
-- The value of `removals` up to which the old bytes are known to be off the disk.
ALTER TABLE meta ADD COLUMN erased INTEGER NOT NULL DEFAULT 0;
-- The start of the names of this store's files under text/.
ALTER TABLE meta ADD COLUMN store_id TEXT NOT NULL DEFAULT '';
UPDATE meta SET store_id = lower(hex(randomblob(4)));

-- The log. A row for each event costs more than parsing it, so events are kept in segments of
-- consecutive seqs. One that `forget` has emptied stays, so that a gap always means damage.
CREATE TABLE segments (
    last_seq   INTEGER PRIMARY KEY,
    first_seq  INTEGER NOT NULL,
    min_time   INTEGER NOT NULL,
    max_time   INTEGER NOT NULL,
    -- The time of the oldest event that has text, for retention.
    text_time  INTEGER,
    events     INTEGER NOT NULL,
    -- A bit for each kind of event that it has.
    kinds      INTEGER NOT NULL,
    text_size  INTEGER NOT NULL,
    -- Large text is a zstd file under text/, so that it is not written twice through the WAL.
    text_file  TEXT,
    -- A hash of the masking rules that it was last held against.
    masked_by  INTEGER NOT NULL,
    -- Damage took events from it, which `doctor --repair` reads again.
    has_losses INTEGER NOT NULL
) STRICT;

-- A segment's events of one kind, its contexts (-1) or its small text (-2), with a checksum.
CREATE TABLE segment_lanes (
    segment INTEGER NOT NULL,
    lane    INTEGER NOT NULL,
    data    BLOB NOT NULL,
    PRIMARY KEY (segment, lane)
) STRICT;

-- Text files that a committed rewrite has replaced. Only these are ever deleted as unused.
CREATE TABLE retired_files (name TEXT NOT NULL) STRICT;

-- A number for each session. Those that share history, such as a fork and its parent, have one
-- `family`. The times say when its file was begun.
ALTER TABLE sessions RENAME TO session_keys;
ALTER TABLE session_keys DROP COLUMN last_time;
ALTER TABLE session_keys ADD COLUMN first_line INTEGER;
ALTER TABLE session_keys ADD COLUMN file_created INTEGER;

-- Which segments hold a session's events, and the 8-byte ids by which a repeat is known.
ALTER TABLE session_blocks RENAME TO session_segments;

-- Events that any other session may repeat. For a request that can still be revised, `counts`
-- has what was counted so far.
CREATE TABLE global_ids (id INTEGER PRIMARY KEY, session INTEGER NOT NULL, counts BLOB) STRICT;
INSERT INTO global_ids (id, session) SELECT id, session FROM claims;
DROP TABLE claims;

-- Where a request meets a final output count that another file holds. Reading fills it again.
DROP TABLE late_counts;
CREATE TABLE late_outputs (id INTEGER PRIMARY KEY, output INTEGER NOT NULL, request BLOB) STRICT;

-- Turns that are credited to `owner` and that `session` holds too, until it is certain which of
-- the two made them. `is_due` says that there is news to decide on.
CREATE TABLE shared_turns (
    session INTEGER NOT NULL,
    owner   INTEGER NOT NULL,
    turn    INTEGER NOT NULL,
    is_due  INTEGER NOT NULL,
    PRIMARY KEY (session, owner, turn)
) STRICT;
CREATE INDEX shared_turns_by_owner ON shared_turns (owner);
CREATE INDEX shared_turns_due ON shared_turns (session, owner) WHERE is_due;
