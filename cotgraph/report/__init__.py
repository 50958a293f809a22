"""HTML: the parts that the dashboard shares with a report, and the report itself."""
