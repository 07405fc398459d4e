-- Of a key only a digest is kept. `models` is a JSON list, or NULL for all.
CREATE TABLE api_keys (
    id         TEXT PRIMARY KEY,
    name       TEXT NOT NULL,
    scope      TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    digest     TEXT NOT NULL,
    models     TEXT
);

-- How many versions the job leaves of its model; 0 for all.
ALTER TABLE jobs ADD COLUMN keep_versions INTEGER NOT NULL DEFAULT 0;

-- The attempts that ended through no fault of the job's, and so do not count as crashes.
ALTER TABLE jobs ADD COLUMN excused INTEGER NOT NULL DEFAULT 0;

CREATE INDEX model_versions_by_dataset ON model_versions (dataset);
