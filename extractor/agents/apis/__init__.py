"""Where each request format keeps tool calls and their results."""
