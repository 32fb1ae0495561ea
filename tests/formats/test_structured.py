"""Formats with no reader are never counted as prose."""

import pytest

from ngramdb import InputError, NgramdbError
from tests.corpora import write


@pytest.mark.parametrize("suffix", ["tmx", "smi", "tex", "ipynb", "TextGrid", "warc.gz"])
def test_a_structured_file_with_no_reader_is_refused_by_name(db, foxes, caplog, suffix):
    path = write(f"texts/a.{suffix}", "<markup> red fox")
    for use in (lambda: db.ingest("c", path), lambda: foxes.model().perplexity(path)):
        with pytest.raises(InputError, match=r"(?s)ngramdb does not read.*end its name in \.txt"):
            use()
    with pytest.raises(NgramdbError, match=f"a.{suffix}"):
        foxes.model().filter(path, max_perplexity=1e9)
    write("texts/b.txt", "grey owl")
    assert db.ingest("c", "texts").tokens == 2 and f"Passed over 'texts/a.{suffix}'" in caplog.text
