"""A format's code is loaded only when a file of that format comes up."""

import subprocess
import sys

import pytest

from ngramdb.formats.reader import Reader
from ngramdb.formats.registry import FORMATS
from tests.corpora import write

READ_ONE_FILE = """
import sys
from ngramdb.formats.registry import reader_for
from ngramdb.text.input import Input

[file] = Input("a.txt").files(None)
assert list(reader_for(file).text(file)) == ["red fox"]
print(*sys.modules)
"""


@pytest.mark.parametrize("suffix", FORMATS)
def test_each_extension_leads_to_a_reader(suffix):
    assert isinstance(FORMATS[suffix].reader, Reader)


def test_plain_text_is_read_without_loading_another_format():
    write("a.txt", "red fox")
    loaded = subprocess.check_output([sys.executable, "-c", READ_ONE_FILE], text=True).split()
    others = {each.location.partition(":")[0] for each in FORMATS.values()}
    assert "ngramdb.formats.plain_text" in loaded
    assert others.isdisjoint(loaded)
