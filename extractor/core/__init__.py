"""The values that every part shares: an output, its call, its outcome, the size limits and the result."""
