-- Rises with each change to models or keys, which replicas hold in memory.
CREATE TABLE catalog (
    generation INTEGER NOT NULL
);
INSERT INTO catalog (generation) VALUES (1);

-- The replica that runs a job renews its lease, and leaves its progress, in thousandths, for the others to show.
ALTER TABLE jobs ADD COLUMN lease_until INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN progress INTEGER NOT NULL DEFAULT 0;
ALTER TABLE jobs ADD COLUMN stage TEXT;
CREATE INDEX jobs_in_turn ON jobs (model, ordinal) WHERE status IN ('queued', 'running');

-- When a bundle that is not published may be swept. A replica that still uses it keeps putting that off.
ALTER TABLE bundles ADD COLUMN sweep_at INTEGER;
