ALTER TABLE _documents ADD COLUMN fingerprint UBIGINT;
ALTER TABLE _documents ADD COLUMN sheet TEXT;

ALTER TABLE _corpora ADD COLUMN tagger TEXT;
ALTER TABLE _sentences ADD COLUMN xpos INTEGER[];
ALTER TABLE _sentences ADD COLUMN feats INTEGER[];
ALTER TABLE _sentences ADD COLUMN deprel INTEGER[];
CREATE TABLE _xpos_tags (corpus INTEGER, id INTEGER, word TEXT);
CREATE TABLE _features (corpus INTEGER, id INTEGER, word TEXT);
CREATE TABLE _relations (corpus INTEGER, id INTEGER, word TEXT);

UPDATE _documents d
SET fingerprint = s.fingerprint
FROM (
    SELECT corpus, document, bit_xor(hash(hash(position, ids))) AS fingerprint
    FROM _sentences
    GROUP BY ALL
) s
WHERE s.corpus = d.corpus AND s.document = d.id;

-- Format 0002 knew an upload by the scratch folder that it had waited in.
UPDATE _sources
SET path = regexp_replace(path, '^.*\.ngramdb-scratch-[^/\\]*[/\\][0-9a-f]{32}[/\\]', 'upload:/')
WHERE contains(path, '.ngramdb-scratch-');

-- Format 0002 stored a cell such as 1.125 as a number, and might still read it as 1125 beside 2,5.
-- A number is now never read again, so such a cell becomes the text that it was.
UPDATE _documents d
SET metadata = regexp_replace(metadata, '([^\\]":)(-?[1-9]\d?\d?\.\d{3})\b', '\1"\2"', 'g')
WHERE corpus IN (SELECT corpus FROM _documents WHERE regexp_matches(metadata, '"-?[\d.]+,\d+"'))
AND regexp_matches(metadata, '":-?\d+\.\d{3}\b')
AND NOT EXISTS (
    FROM _sources s
    WHERE s.corpus = d.corpus AND s.id = d.source
    AND regexp_matches(s.name, '(?i)\.(jsonl?|ndjson|parquet|xls[xm])(\.\w+)?$')
);
