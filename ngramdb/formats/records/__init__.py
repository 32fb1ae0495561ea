"""Formats that hold records: tables, workbooks and JSON."""
