"""The DuckDB file: its connection, schema, migrations and catalogue."""
