"""Arrow data on its way into DuckDB and out of it, held so that it can be let go at any time."""

import threading

import pyarrow as pa

from ngramdb import errors

BATCH_ROWS = 122_880  # DuckDB gives a thread one Arrow batch at a time.


class Loan:
    """Arrow data that can be taken back: DuckDB holds what is registered until the commit."""

    def __init__(self, rows: pa.Table | pa.RecordBatchReader) -> None:
        if getattr(rows, "num_rows", 0) > BATCH_ROWS:
            rows = rows.from_batches(rows.to_batches(BATCH_ROWS))
        self.rows = rows
        self.__arrow_c_schema__ = rows.schema.__arrow_c_schema__

    def __arrow_c_stream__(self, requested_schema: object = None) -> object:
        return self.rows.__arrow_c_stream__(requested_schema)

    def take_back(self) -> None:
        """Let go of the rows, so that their memory can be freed before the commit."""
        del self.rows


class OpenResult:
    """A result that is being read. One thread may close it while another is reading."""

    def __init__(self, reader: pa.RecordBatchReader) -> None:
        self.schema = reader.schema
        self._reader: pa.RecordBatchReader | None = reader
        self._reading = threading.Lock()

    def next_batch(self) -> pa.RecordBatch | None:
        """The next rows, or None after the last."""
        with self._reading:
            if self._reader is None:
                raise errors.CancelledError("the call has ended.")
            return next(self._reader, None)

    def close(self) -> None:
        with self._reading:
            if self._reader is not None:
                self._reader.close()
                self._reader = None
