"""Tests of cause, which pay a model to continue rollouts."""
