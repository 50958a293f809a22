"""A stored graph or study as a file that other programs read."""
