"""Predicting where a rollout will end from a prefix of it, and scoring such predictions."""
