-- The last seq that an earlier format gave out. It is 0 in a store that was never upgraded.
ALTER TABLE meta ADD COLUMN converted INTEGER NOT NULL DEFAULT 0;
UPDATE meta SET converted = head;

-- Events from before the upgrade that reading their records again has shown to be wrong, until
-- upkeep has rewritten the segment that holds `seq`.
CREATE TABLE corrections (
    seq       INTEGER NOT NULL,
    id        INTEGER NOT NULL,
    amendment BLOB NOT NULL,
    PRIMARY KEY (seq, id)
) STRICT, WITHOUT ROWID;
