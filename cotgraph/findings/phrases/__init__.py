"""Phrases: a few words in a row that rollouts of many problems use, counted by their letters."""
