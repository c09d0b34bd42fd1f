"""An MCP server with two tools: `expand` for text that was cut, and `reduce` for a file that is too long to read."""

import os
from typing import Annotated

from mcp.server import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import Field

from extractor import __version__
from extractor.core.limits import LARGEST_OUTPUT, TOO_LARGE
from extractor.errors import ExtractorError
from extractor.filters.blank import NOTHING
from extractor.gateway.tool import handle_expand
from extractor.reducer import Reducer

_ROUTE = "expand(handle={handle}, lines=A-B)"


def server(reducer: Reducer, root: str) -> MCPServer:
    """`reduce` reads files under `root` only: a host's rules on what its agent may read do not reach into here."""
    served = MCPServer("extractor", version=__version__, log_level="WARNING")
    tool = served.tool(annotations=ToolAnnotations(read_only_hint=True), structured_output=False)

    @tool
    def expand(
        handle: Annotated[str, Field(description="From the result's last marker.")],
        lines: Annotated[str | int | None, Field(description="A range such as 10-80, counted from 1.")] = None,
        grep: Annotated[str, Field(description="A regular expression; matches come with line numbers.")] = "",
    ) -> str:
        """Get back text that was cut from an earlier result. With neither lines nor grep you get everything."""
        return _text(handle_expand({"handle": handle, "lines": lines, "grep": grep}, reducer))

    @tool
    def reduce(
        path: Annotated[str, Field(description="A file in the project. Give this or text.")] = "",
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
        return [_text(result.text), *notes]

    return served


def _read(path: str, root: str) -> bytes:
    root = os.path.realpath(root)
    real = os.path.realpath(os.path.join(root, path))
    if not real.startswith(os.path.join(root, "")) or not os.path.isfile(real):
        raise ToolError(f"{path} is not a file under {root}")
    if os.path.getsize(real) > LARGEST_OUTPUT:
        raise ToolError(TOO_LARGE)
    with open(real, "rb") as file:
        data = file.read()
    if b"\0" in data[:8192]:
        raise ToolError(f"{path} is binary or UTF-16")
    return data


def _text(part: str | bytes) -> str:
    """MCP carries only valid Unicode."""
    return (part.encode(errors="replace") if isinstance(part, str) else part).decode(errors="replace")
