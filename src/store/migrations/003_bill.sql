-- The running totals that agents state for their sessions. What the recorded requests leave of one
-- becomes unlogged usage. `key` is a hash of its counts.
CREATE TABLE session_totals (
    session    INTEGER NOT NULL,
    key        INTEGER NOT NULL,
    started    INTEGER NOT NULL,
    is_due     INTEGER NOT NULL,
    -- Once it is settled: a request from before this time is part of it.
    open_until INTEGER,
    -- The models of the unlogged usage that was made of it, as a JSON array.
    models     TEXT NOT NULL,
    data       BLOB NOT NULL,
    PRIMARY KEY (session, key)
) STRICT;
CREATE INDEX session_totals_by_start ON session_totals (started);
CREATE INDEX session_totals_due ON session_totals (session) WHERE is_due;

-- Requests that pass to another session change what is left of the totals of both.
CREATE TRIGGER session_totals_after_move AFTER UPDATE OF owner ON shared_turns BEGIN
    UPDATE session_totals SET is_due = 1 WHERE session IN (old.owner, new.owner);
END;

-- Hashes of the sessions whose totals hold requests that were forgotten or excluded.
CREATE TABLE partial_sessions (key INTEGER PRIMARY KEY) STRICT;
