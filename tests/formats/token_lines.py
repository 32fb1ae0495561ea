"""For the tests of CoNLL and vertical files."""

import json


def fields_of(db, name):
    """Each document's fields as they are stored, in the order of the documents' names."""
    rows = db.sql("SELECT metadata FROM documents WHERE corpus = ? ORDER BY document", [name])
    return [json.loads(each) for each in rows.metadata]
