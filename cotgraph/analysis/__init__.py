"""Statistics and prediction over a built graph."""
