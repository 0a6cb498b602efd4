-- How far each source was read. The old positions go: every transcript is read once more, which
-- adds nothing twice.
DROP TABLE sources;
DROP TABLE parser_states;

CREATE TABLE source_files (
    id       INTEGER PRIMARY KEY,
    agent    TEXT NOT NULL,
    -- Hashes of its name and of its path.
    name_key INTEGER NOT NULL,
    path_key INTEGER NOT NULL,
    -- A digest of how it looked and of what read it. NULL until it is read to its end.
    stamp    INTEGER,
    -- Whether a file that describes it was missing then.
    awaits_companion INTEGER NOT NULL
) STRICT;
CREATE UNIQUE INDEX source_files_by_name ON source_files (agent, name_key, path_key);

-- The rest of a checkpoint. It is apart because every command reads all of `source_files`.
CREATE TABLE source_checkpoints (
    id          INTEGER PRIMARY KEY,
    revision    INTEGER NOT NULL,
    -- In the source's and the parser's own forms.
    position    BLOB NOT NULL,
    state       TEXT,
    bytes_read  INTEGER NOT NULL,
    -- Hashes of its latest session and of that one's root, for `forget`.
    session_key INTEGER,
    root_key    INTEGER,
    -- Only for a file that has problems: a path can name an excluded or forgotten folder.
    path        TEXT,
    problems    TEXT,
    failure     TEXT,
    fix         TEXT
) STRICT;
CREATE INDEX source_checkpoints_with_problems ON source_checkpoints (id) WHERE path IS NOT NULL;
