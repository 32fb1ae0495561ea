"""Write the scores of a context's followers into a row that has a column for each word."""

from cython.cimports.ngramdb.kernels.machine import FloatColumn, Int32s, Size, WritableFloats


def scatter(
    row: WritableFloats, columns: Int32s, words: Int32s, log10: FloatColumn, weight: float
) -> None:
    """Give each of the `words` its `log10` plus the `weight`, in the `row`.

    `columns` has each word's place in the row, or a negative number if it has none.
    """
    each: Size
    for each in range(len(words)):
        word: Size = words[each]
        if 0 <= word < len(columns) and columns[word] >= 0:
            row[columns[word]] = log10[each] + weight
