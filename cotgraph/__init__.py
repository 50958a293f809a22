"""Global chain-of-thought analysis."""
