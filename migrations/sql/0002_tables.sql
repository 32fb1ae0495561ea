CREATE TABLE _revision AS SELECT uuid()::TEXT AS id;

ALTER TABLE _spectra ADD COLUMN dropped BOOLEAN;

CREATE TABLE _dropped (
    corpus INTEGER,
    n INTEGER,
    w1 INTEGER, w2 INTEGER, w3 INTEGER, w4 INTEGER, w5 INTEGER,
    w6 INTEGER, w7 INTEGER, w8 INTEGER, w9 INTEGER,
    types BIGINT,
    count BIGINT,
    continuation BIGINT
);

ALTER TABLE _sentences ADD COLUMN block INTEGER;

UPDATE _sentences s
SET block = (d.earlier + s.position) // 4096
FROM (
    SELECT corpus, id, sum(sentences) OVER (PARTITION BY corpus ORDER BY id) - sentences AS earlier
    FROM _documents
) d
WHERE d.corpus = s.corpus AND d.id = s.document;

-- Grouping and sorting in one query would take more memory.
CREATE TEMP TABLE unsorted AS SELECT DISTINCT corpus, unnest(ids) AS word, block FROM _sentences;
CREATE TABLE _uses AS FROM unsorted ORDER BY ALL;
DROP TABLE unsorted;

CREATE TABLE _lengths AS
SELECT corpus, len(ids) AS tokens, count(*) AS sentences FROM _sentences GROUP BY ALL;
