"""An MCP server with two tools: `expand` for text that was cut, and `reduce` for a file that is too long to read."""

import os
from functools import partial
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from extractor.core.limits import LARGEST_OUTPUT, TOO_LARGE
from extractor.errors import ExtractorError
from extractor.excerpt import Question
from extractor.filters.blank import NOTHING
from extractor.gateway.tool import ARGUMENTS, DESCRIPTION, handle_expand, sendable
from extractor.reducer import Reducer
from extractor.trigger import BINARY_REACH
from extractor.version import __version__

_ROUTE = "expand(handle={handle}, lines=A-B)"


def server(reducer: Reducer, root: str | None = None) -> MCPServer:
    """`reduce` reads files only under a `root`: a host's rules on what its agent may read do not reach into here."""
    served = MCPServer("extractor", version=__version__, log_level="WARNING")
    tool = partial(served.tool, annotations=ToolAnnotations(read_only_hint=True), structured_output=False)

    @tool(description=DESCRIPTION)
    def expand(
        handle: Annotated[str, _about("handle")],
        lines: Annotated[str | int | None, _about("lines")] = None,
        grep: Annotated[str, _about("grep")] = "",
        context: Annotated[int | None, _about("context")] = None,
        goal: Annotated[str, _about("goal")] = "",
        filter: Annotated[str, _about("filter")] = "",
        rewrite: Annotated[bool, _about("rewrite")] = False,
        budget: Annotated[int | None, _about("budget")] = None,
    ) -> str:
        question = Question(lines, grep, context, goal, filter, rewrite, budget)
        return sendable(handle_expand({"handle": handle, **question._asdict()}, reducer))

    @tool()
    def reduce(
        path: Annotated[str, Field(description=f"A file under {root}. Give this or text." if root else "Off.")] = "",
        text: str = "",
        goal: Annotated[str, Field(description="What you want to know.")] = "",
        command: Annotated[str, Field(description="What produced it.")] = "",
        budget: Annotated[int | None, Field(description="The most tokens to return.")] = None,
    ) -> list[str]:
        """Read only the evidence in a long log, JSON document or other output. Every cut is marked, and expandable."""
        if bool(path) == bool(text):
            raise ToolError("give either path or text")
        try:
            result = reducer.reduce(text or _read(path, root), goal, command, budget, route=_ROUTE)
        except (ExtractorError, OSError) as error:
            raise ToolError(str(error)) from None
        # Or the agent would take what is kept for the answer. It is a block of its own, so that JSON stays JSON.
        notes = [f"Note: {result.reason}"] if NOTHING in (result.reason or "") else []
        return [sendable(result.text), *notes]

    return served


def _read(path: str, root: str | None) -> bytes:
    if not root:
        raise ToolError("this server reads no files unless the user starts it with --root FOLDER; give text")
    root = os.path.realpath(root)
    real = os.path.realpath(os.path.join(root, path))
    if not real.startswith(os.path.join(root, "")) or not os.path.isfile(real):
        raise ToolError(f"{path} is not a file under {root}")
    if os.path.getsize(real) > LARGEST_OUTPUT:
        raise ToolError(TOO_LARGE)
    with open(real, "rb") as file:
        data = file.read()
    if b"\0" in data[:BINARY_REACH]:
        raise ToolError(f"{path} is binary or UTF-16")
    return data


def _about(argument: str) -> Any:
    return Field(description=ARGUMENTS[argument][1])
