"""What every other part shares: records, arrays, the filter, settings, tables and the disk cache."""
