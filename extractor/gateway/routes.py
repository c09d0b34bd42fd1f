"""How an agent gets cut text back, and how such text is known when it returns."""

import re
from collections.abc import Iterable

from extractor.agents import calls
from extractor.core.options import SHELL_ROUTE
from extractor.store.originals import handle_of


def expansion_key(text: str) -> str:
    """The store's key by which an expansion is known when it comes without its call, under `previous_response_id`."""
    return f"expansion:{handle_of(text.encode(errors='surrogatepass'))}"


def route(tools: Iterable[str], shell_reaches_store: bool) -> str:
    """How an agent with these tools gets cut text back. Empty if it has no way."""
    names = list(tools)
    for name in names:
        if re.fullmatch(r"(?:[\w.-]{0,60}extractor[\w.-]{0,60})?expand", name, re.ASCII):
            return f"{name}(handle={{handle}})"
    has_shell = any(map(calls.is_shell, names))
    return SHELL_ROUTE if has_shell and shell_reaches_store else ""
