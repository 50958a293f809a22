"""Pictures: a scene says what one shows, and both the screen and a file are drawn from it."""
