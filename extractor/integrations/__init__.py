"""Where agents live: the proxy, a LiteLLM callback, MCP, and each agent's hook or shell."""
