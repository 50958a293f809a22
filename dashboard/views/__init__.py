"""One file for each view. A view calls the API and draws."""
