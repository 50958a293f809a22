"""Building graphs, and changing stored ones."""
