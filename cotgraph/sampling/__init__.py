"""Asking a model for rollouts, and for continuations of their prefixes."""
