"""One module for each command. Each adds itself to the program in `register`."""
