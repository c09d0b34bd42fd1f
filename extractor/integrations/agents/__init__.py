"""The agents that `extractor proxy -- AGENT` and `extractor setup AGENT` know. Each is one module."""

from pathlib import PurePath
from typing import Protocol, runtime_checkable

from extractor.agents.hosts import Host
from extractor.integrations.agents import claude, codex, copilot, gemini, opencode, pi, qwen
from extractor.integrations.agents.session import Session
from extractor.integrations.agents.settings import Files


class Agent(Protocol):
    HOST: Host
    BYPASS: str  # why its requests may not have come to the proxy

    def point(self, session: Session) -> None:
        """Changes the session's arguments and environment so that the agent uses the proxy."""


@runtime_checkable
class HookedAgent(Agent, Protocol):
    """An agent that `extractor setup` can set up."""

    def files(self, is_wanted: bool, model: str) -> Files:
        """The text of each file with extractor set up, or without it."""

    def notes(self, is_wanted: bool, model: str) -> list[str]:
        """What `setup` should tell the user once the files are written."""


_ALL: list[Agent] = [claude, codex, opencode, gemini, copilot, pi, qwen]
AGENTS = {agent.HOST.name: agent for agent in _ALL if isinstance(agent, HookedAgent)}


def agent_of(program: str) -> Agent | None:
    """The agent that a command starts; None if it is not one that we know."""
    name = PurePath(program).stem.lower()
    return next((agent for agent in _ALL if agent.HOST.name == name), None)
