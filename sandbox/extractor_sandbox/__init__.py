"""Runs an untrusted Python program on a text, with no files, network, environment, clock or randomness.

`runner` hands the job to a `worker` process, which restates the program in Monty's `dialect`, loads the code under
`inside/` before it, and answers its long regex jobs from `patterns`.
"""

from extractor_sandbox.job import Failed, Fault, Kept
from extractor_sandbox.runner import run, start

__all__ = ["Failed", "Fault", "Kept", "run", "start"]
