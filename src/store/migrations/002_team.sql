-- Every session that the team sink has met, enrolled or not, so that a later enrolment finds its history.
CREATE TABLE team_sessions (
    name       TEXT PRIMARY KEY,
    -- For a sub-agent, the session that it works for.
    parent     TEXT,
    -- Where it began, as a path in the main checkout. Until `is_own_folder`, it is a sub-agent's.
    folder     TEXT,
    repository TEXT,
    is_own_folder INTEGER NOT NULL DEFAULT 0,
    -- Of its latest event or its sub-agents'.
    last_seq   INTEGER NOT NULL DEFAULT 0,
    last_time  INTEGER NOT NULL DEFAULT 0
) STRICT;
CREATE INDEX team_sessions_by_parent ON team_sessions (parent) WHERE parent IS NOT NULL;

-- What a project on the server holds of a session. `standing` is small, and is read for all sessions at once.
CREATE TABLE team_ledger (
    session  TEXT NOT NULL,
    project  TEXT NOT NULL,
    standing TEXT NOT NULL,
    ledger   TEXT NOT NULL,
    PRIMARY KEY (session, project)
) STRICT;

-- At most one row: the time of the last upload that an earlier, lost store made.
CREATE TABLE team_start (id INTEGER PRIMARY KEY CHECK (id = 1), time INTEGER NOT NULL) STRICT;
