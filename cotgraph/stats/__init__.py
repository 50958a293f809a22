"""Exact tests, intervals and permutation searches. Arrays go in and come out, and no words."""
