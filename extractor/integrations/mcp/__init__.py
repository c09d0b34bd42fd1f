"""MCP over stdio: our own `server`, and a `relay` that stands before any other and reduces its tool results."""
