"""What a study shows across its problems."""
