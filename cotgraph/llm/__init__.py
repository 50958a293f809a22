"""Models and their caches: the embedder, the entailment model and the chat client."""
