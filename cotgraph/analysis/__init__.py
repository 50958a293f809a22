"""Findings from a stored graph or study: why, routes, leanings, differences and forks."""
