"""Readers: each turns one format into rows that bear the product's own field names."""
