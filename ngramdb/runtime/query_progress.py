"""Turn DuckDB's measure of a query's progress on or off, without letting it draw a bar."""

from contextlib import suppress

import duckdb


def track_query_progress(connection: duckdb.DuckDBPyConnection, wanted: bool) -> None:
    """Set whether `connection.query_progress()` follows the queries of `connection`."""
    # In Jupyter without ipywidgets, DuckDB refuses any change to these settings. Its bar is off
    # there already, so the only loss is that a long query reports no progress.
    with suppress(duckdb.InvalidInputException):
        if wanted:
            connection.execute("SET enable_progress_bar_print = false")
        connection.execute(f"SET enable_progress_bar = {wanted}")
