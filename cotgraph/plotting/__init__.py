"""Pictures: where nodes go, their colours, and figures for a paper."""
