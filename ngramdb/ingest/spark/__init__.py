"""The same counting on Apache Spark."""
