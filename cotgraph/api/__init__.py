"""The public API, on which the command line and the dashboard are built."""
