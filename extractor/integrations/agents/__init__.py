"""The agents that `extractor proxy -- AGENT` and `extractor setup AGENT` know. A new one is a module and a row."""

from pathlib import Path, PurePath
from typing import Protocol

from extractor.agents.hosts import Host
from extractor.integrations.agents import claude, codex, gemini, opencode
from extractor.integrations.agents.session import Session


class Agent(Protocol):
    HOST: Host
    BYPASS: str  # why its requests may not have come to the proxy

    def point(self, session: Session) -> None:
        """Changes the session's arguments and environment so that the agent uses the proxy."""

    def files(self, is_wanted: bool) -> dict[Path, str]:
        """The text of each file with extractor set up, or without it. An empty text is no file."""


AGENTS: dict[str, Agent] = {agent.HOST.name: agent for agent in list[Agent]([claude, codex, opencode, gemini])}


def agent_of(program: str) -> Agent | None:
    return AGENTS.get(PurePath(program).stem.lower())
