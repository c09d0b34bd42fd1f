"""What is particular to each CI system. A new one is one more record."""

from typing import NamedTuple


class System(NamedTuple):
    name: str
    failure: bytes  # how the line starts by which it says that a job failed; a number that follows must not be 0
    error: bytes = b""  # opens each line in which it reports an error; what follows the last is its clean-up
    script: tuple[bytes, bytes] | None = None  # the lines between which it echoes a step's script
    settings: tuple[bytes, ...] = ()  # an echo has a line that opens with one of these
    stamp: bytes = b""  # a pattern for the time with which it starts every line
    steps: bytes = b""  # what it prints at the start of a step
    signs: tuple[bytes, ...] = ()  # what only it prints; a server's own timestamps may look the same, and they stay


SYSTEMS = (
    System(
        "GitHub Actions",
        b"##[error]Process completed with exit code ",
        error=b"##[error]",
        steps=b"##[group]",
        script=(b"##[group]Run ", b"##[endgroup]"),
        settings=(b"shell: ", b"with:"),
        stamp=rb"\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z(?: |(?=\r?\n))",  # Azure Pipelines' too
        signs=(b"Z ##[", b"Z \n", b"Z \r\n"),  # a command, or a stamp on an empty line
    ),
    System("GitHub Actions, as a browser shows it", b"Error: Process completed with exit code "),
    System("GitLab", b"ERROR: Job failed: exit code ", steps=b"section_start:"),
    System("CircleCI", b"Exited with code exit status "),
    System("Travis CI", b"Done. Your build exited with ", steps=b"travis_fold:start:"),
    System("Jenkins", b"Finished: FAILURE", steps=b"[Pipeline] "),
)
