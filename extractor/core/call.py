"""What was run, and what for. `extractor.agents.calls` makes one from a tool's name and arguments."""

from typing import Literal, NamedTuple

# "message" is words written for the agent, such as a sub-agent's report. "expand" fetches text that we cut.
Purpose = Literal["run", "search", "read", "edit", "message", "expand"]


class Call(NamedTuple):
    tool: str = ""  # empty for a bare command, or when the call is not known
    command: str = ""  # the shell command, or another tool's name and short arguments
    purpose: Purpose = "run"
    programs: tuple[str, ...] = ()  # those that may have printed, without wrappers: `pytest` for `uv run pytest`
    reads: tuple[str, ...] = ()  # the files whose text it prints, also beside a run
    writes: str = ""  # text that names the files which it changes
    narrowed: bool = False  # the agent said how much it wants, as with `tail` or `LIMIT`
    exempt: bool = False  # EXTRACTOR_OFF=1 stands before the command
    is_shell: bool = True  # False for another tool's call, whose output the agent can't pipe. True if it is not known

    @property
    def name(self) -> str:
        """The last program, or else the tool. It has no arguments, which may hold secrets."""
        return (self.programs[-1] if self.programs else self.tool)[:40]
