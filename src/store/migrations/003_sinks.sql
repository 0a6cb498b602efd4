-- Where each sink stands. Every table has a new name, so that the statements of an older argos
-- that is still running fail.
ALTER TABLE sinks RENAME TO cursors;
ALTER TABLE cursors RENAME COLUMN cursor TO seq;
ALTER TABLE cursors RENAME COLUMN memory TO state;
ALTER TABLE cursors RENAME COLUMN refused_in_a_row TO rejected_in_a_row;
ALTER TABLE set_aside RENAME TO rejected;

ALTER TABLE team_ledger RENAME TO team_remote;
ALTER TABLE team_remote RENAME COLUMN standing TO status;
ALTER TABLE team_remote RENAME COLUMN ledger TO state;
ALTER TABLE team_start RENAME TO team_lost_store;

-- The latest event of each session that the team consumer has met, or of its sub-agents, enrolled
-- or not. Folders and parents are the index's to tell.
CREATE TABLE team_activity (
    session    TEXT PRIMARY KEY,
    last_seq   INTEGER NOT NULL,
    last_time  INTEGER NOT NULL,
    noted_time INTEGER NOT NULL
) STRICT;
INSERT INTO team_activity (session, last_seq, last_time, noted_time)
SELECT name, last_seq, last_time, 0 FROM team_sessions WHERE parent IS NULL;
DROP TABLE team_sessions;
