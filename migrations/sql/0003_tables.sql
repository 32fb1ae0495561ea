ALTER TABLE _documents ADD COLUMN fingerprint UBIGINT;
ALTER TABLE _documents ADD COLUMN sheet TEXT;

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
