-- INTEGER is 64 bits wide and BLOB is bytes; the rest is SQL that any driver's database accepts.
-- Times are microseconds since 1970. Long values come last in a row, so that lists need not read them.

-- Numbers bundles, chunks and jobs. No number is given twice, so a stale one names nothing.
CREATE TABLE counter (
    next_id INTEGER NOT NULL
);
INSERT INTO counter (next_id) VALUES (1);

-- Runs of rows, in the format of src/table/codec.h. A chunk never changes, and goes with the last
-- bundle that lists it.
CREATE TABLE chunks (
    id   INTEGER PRIMARY KEY,
    data BLOB NOT NULL
);

-- The content of one dataset version or model version. Dropped bundles wait to be swept away.
CREATE TABLE bundles (
    id          INTEGER PRIMARY KEY,
    state       TEXT NOT NULL CHECK (state IN ('staged', 'published', 'dropped')),
    chunk_count INTEGER NOT NULL
);
CREATE INDEX bundles_unpublished ON bundles (id) WHERE state <> 'published';

-- A dataset's chunks have an empty table_name. Each table of a model begins with its schema,
-- as a chunk of no rows.
CREATE TABLE bundle_chunks (
    bundle     INTEGER NOT NULL REFERENCES bundles (id),
    ordinal    INTEGER NOT NULL,
    chunk      INTEGER NOT NULL REFERENCES chunks (id),
    row_count  INTEGER NOT NULL,
    table_name TEXT NOT NULL,
    PRIMARY KEY (bundle, ordinal)
);
CREATE INDEX bundle_chunks_by_chunk ON bundle_chunks (chunk);

-- A version that was replaced or deleted is retired, and stays while an unfinished job names it.
-- Versions have the same `origin` if only erasures, and appends that replaced nothing, lie between them.
CREATE TABLE dataset_versions (
    bundle       INTEGER PRIMARY KEY REFERENCES bundles (id),
    name         TEXT NOT NULL,
    version      INTEGER NOT NULL,
    retired      INTEGER NOT NULL,
    origin       INTEGER NOT NULL,
    created_at   INTEGER NOT NULL,
    row_count    INTEGER NOT NULL,
    column_count INTEGER NOT NULL,
    schema_chunk BLOB NOT NULL,
    description  TEXT NOT NULL,
    profile      BLOB NOT NULL
);
CREATE UNIQUE INDEX datasets_by_name ON dataset_versions (name) WHERE retired = 0;
CREATE INDEX datasets_retired ON dataset_versions (bundle) WHERE retired = 1;

-- The Idempotency-Keys of the appends to each dataset since it was last uploaded whole.
CREATE TABLE append_receipts (
    dataset         TEXT NOT NULL,
    idempotency_key TEXT NOT NULL,
    fingerprint     TEXT NOT NULL,
    created_at      INTEGER NOT NULL,
    PRIMARY KEY (dataset, idempotency_key)
);

-- The queue and its history. A job is overruled when its model is promoted by hand before it ends.
CREATE TABLE jobs (
    ordinal         INTEGER PRIMARY KEY,
    id              TEXT NOT NULL UNIQUE,
    status          TEXT NOT NULL CHECK (status IN ('queued', 'running', 'succeeded', 'failed', 'canceled')),
    attempt         INTEGER NOT NULL DEFAULT 0,
    model           TEXT NOT NULL,
    model_version   INTEGER NOT NULL DEFAULT 0,
    algorithm       TEXT NOT NULL,
    dataset         TEXT NOT NULL,
    dataset_version INTEGER NOT NULL,
    dataset_bundle  INTEGER NOT NULL,
    promote         INTEGER NOT NULL,
    overruled       INTEGER NOT NULL DEFAULT 0,
    created_at      INTEGER NOT NULL,
    started_at      INTEGER,
    finished_at     INTEGER,
    idempotency_key TEXT,
    fingerprint     TEXT,
    error           TEXT,
    spec            TEXT NOT NULL
);
CREATE INDEX jobs_by_status ON jobs (status, ordinal);
CREATE UNIQUE INDEX jobs_by_idempotency_key ON jobs (idempotency_key) WHERE idempotency_key IS NOT NULL;

-- A model exists while it has a version. live_version is 0 until one is promoted.
CREATE TABLE models (
    name          TEXT PRIMARY KEY,
    live_version  INTEGER NOT NULL,
    last_version  INTEGER NOT NULL,
    unused_number INTEGER NOT NULL,          -- No version has had a cluster with this number or a higher one.
    renames       INTEGER NOT NULL DEFAULT 0 -- Counts the changes to its group_names.
);

-- What users call a model's clusters or segments, in all of its versions.
CREATE TABLE group_names (
    model  TEXT NOT NULL REFERENCES models (name) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    name   TEXT NOT NULL,
    PRIMARY KEY (model, number)
);

CREATE TABLE model_versions (
    bundle          INTEGER PRIMARY KEY REFERENCES bundles (id),
    model           TEXT NOT NULL REFERENCES models (name),
    version         INTEGER NOT NULL,
    algorithm       TEXT NOT NULL,
    dataset         TEXT NOT NULL,
    dataset_version INTEGER NOT NULL,
    dataset_origin  INTEGER NOT NULL,
    created_at      INTEGER NOT NULL,
    spec            TEXT NOT NULL,
    report          TEXT NOT NULL,
    UNIQUE (model, version)
);

-- `events` and `models` are JSON, as the user gave them. `pending` and `dropped` count deliveries.
CREATE TABLE webhooks (
    id         TEXT PRIMARY KEY,
    created_at INTEGER NOT NULL,
    pending    INTEGER NOT NULL DEFAULT 0,
    dropped    INTEGER NOT NULL DEFAULT 0,
    warned_at  INTEGER NOT NULL DEFAULT 0, -- When the log last told of dropped deliveries.
    secret     TEXT NOT NULL,
    url        TEXT NOT NULL,
    events     TEXT NOT NULL,
    models     TEXT
);

-- Who wants what. An empty model stands for all.
CREATE TABLE subscriptions (
    event   TEXT NOT NULL,
    model   TEXT NOT NULL,
    webhook TEXT NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    PRIMARY KEY (event, model, webhook)
);

-- The outbox and its log. While an attempt is under way, due_at is the end of its lease.
CREATE TABLE deliveries (
    ordinal     INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    webhook     TEXT NOT NULL REFERENCES webhooks (id) ON DELETE CASCADE,
    event       TEXT NOT NULL,
    model       TEXT NOT NULL,
    status      TEXT NOT NULL CHECK (status IN ('pending', 'delivered', 'failed', 'dropped')),
    attempts    INTEGER NOT NULL DEFAULT 0,
    leased      INTEGER NOT NULL DEFAULT 0,
    created_at  INTEGER NOT NULL,
    due_at      INTEGER,
    finished_at INTEGER,
    http_status INTEGER,
    error       TEXT
);
CREATE INDEX deliveries_by_webhook ON deliveries (webhook, finished_at, ordinal);
CREATE INDEX deliveries_due ON deliveries (webhook, due_at, ordinal) WHERE due_at IS NOT NULL;

-- Only a pending delivery has one. It stands apart so that counting an attempt does not rewrite it.
CREATE TABLE delivery_bodies (
    delivery INTEGER PRIMARY KEY REFERENCES deliveries (ordinal) ON DELETE CASCADE,
    body     BLOB NOT NULL
);
