"""What agents send: their tool calls, what their hosts put around an output, and their request formats."""
