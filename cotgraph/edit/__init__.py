"""A user's own labels: tags, properties, theme names, and what a language model adds."""
