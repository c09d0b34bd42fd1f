"""The ways to connect an agent: the proxy, a LiteLLM callback, MCP, and each agent's hook or shell."""
