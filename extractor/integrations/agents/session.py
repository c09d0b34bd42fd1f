"""One run of an agent behind the proxy: what an agent's module may read and change."""

import os
import shutil
import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path


@dataclass
class Session:
    command: list[str]
    environment: dict[str, str]
    folder: Path  # private, and removed when the agent ends
    # Returns the proxy's URL for the agent to use, or None to leave it alone. It takes a provider, the base URL that
    # the agent has for it if any, and the path that the agent expects the provider's own URL to end in.
    via: Callable[[str, str | None, str], str | None]
    only_observes: bool

    def values(self, *options: str) -> list[str]:
        """The values that the command gives to these options."""
        return [value for _, value in self._found(options)]

    def take(self, *options: str) -> list[str]:
        """The values of these options, which are taken out of the command."""
        found = self._found(options)
        for words, _ in reversed(found):
            del self.command[words]
        return [value for _, value in found]

    def add(self, *words: str) -> None:
        """Puts options first in the command."""
        self.command[1:1] = words

    def printed(self, words: list[str], folder: str | None = None, **variables: str) -> tuple[str, str]:
        """What the agent prints on stdout and stderr for a subcommand that only reports. Raises OSError."""
        program = shutil.which(self.command[0]) or self.command[0]
        command = [os.path.abspath(program), *words]
        environment = self.environment | variables
        done = subprocess.run(command, cwd=folder, env=environment, input="", capture_output=True, encoding="utf-8")
        return done.stdout, done.stderr

    def _found(self, options: tuple[str, ...]) -> list[tuple[slice, str]]:
        """For each use of these options, its place in the command and its value."""
        found = []
        for at, word in enumerate(self.command):
            if word == "--":
                break
            name, equals, value = word.partition("=")
            if name in options and equals:
                found.append((slice(at, at + 1), value))
            elif name in options and at + 1 < len(self.command):
                found.append((slice(at, at + 2), self.command[at + 1]))
        return found
