"""Making graphs and studies, and whatever is added to them later."""
