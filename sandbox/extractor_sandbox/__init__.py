"""Runs an untrusted Python filter on a text, with no files, network, environment, clock or randomness.

`runner` hands the job to a `worker` process. The worker translates the filter into the Python that Monty can run
(`dialect`), and loads the helpers in `inside/` first. It runs the filter's long regex searches itself (`patterns`).
"""

from extractor_sandbox.job import Failed, Fault, Kept
from extractor_sandbox.runner import run, start

__all__ = ["Failed", "Fault", "Kept", "run", "start"]
