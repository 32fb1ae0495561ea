import numpy as np
import pyarrow as pa
import pytest

from ngramdb.runtime.arrays import sorted_by


@pytest.mark.parametrize("rows", [0, 1, 500])
@pytest.mark.parametrize("highest", [5, 2**31 - 1])
def test_rows_sort_as_tuples_do_however_large_the_ids(rows, highest):
    ids = np.random.default_rng(0).choice(np.array([-1, 0, 1, highest], np.int32), (4, rows))
    table = pa.table(dict(zip("abcd", ids, strict=True)))
    expected = sorted(table.to_pylist(), key=lambda row: [row[name] for name in "bcda"])
    assert sorted_by(table, list("bcda")).to_pylist() == expected
