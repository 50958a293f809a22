"""What a graph or a study shows: the `Finding` record, the searches that give it, and its words."""
