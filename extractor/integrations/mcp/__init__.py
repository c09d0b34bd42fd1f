"""MCP over stdio: our own `server`, and a `relay` that wraps another server and reduces its tool results."""
