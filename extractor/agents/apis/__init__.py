"""Where each request format keeps tool calls and their results. One module each, listed in `formats`. No policy."""
