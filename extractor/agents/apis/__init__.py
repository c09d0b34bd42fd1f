"""Where each request format keeps tool calls and their results.

Each format has one module, which is listed in `formats`. Nothing here decides what to cut."""
