"""What tool schemas on demand save, beside the same server unwrapped and wrapped with its schemas whole.

python -m benchmarks.tool_schemas -- SERVER...

Counts the tokens of what a host sends to the model for each tool: its name, description and input schema. The cost is
for a conversation with a prompt cache, in which the model fetches the schemas of the largest tools, each in a turn of
its own. No model runs, so this does not show whether one chooses its tools as well from short descriptions.
"""

import argparse
import asyncio
import json
import os
import sys
from tempfile import TemporaryDirectory

from mcp import Client, StdioServerParameters

from extractor.core.tokens import exact

TURNS = 30
FETCHED = 0, 1, 3  # numbers of schemas that the model fetches
READ, WRITE = 0.1, 1.25  # of the input price, for cached tokens
TURN = 1500  # what one more turn is worth, in tokens at the input price


async def sizes(command: list[str], store: str) -> tuple[int, int, list[int]]:
    """The number of tools, the tokens of their list, and those of each answer of `tool_schema`, largest first."""
    environment = {"PATH": os.environ["PATH"], "HOME": store, "EXTRACTOR_STORE": store}
    async with Client(StdioServerParameters(command=command[0], args=command[1:], env=environment)) as client:
        page = await client.list_tools()
        tools = page.tools
        while page.next_cursor:
            page = await client.list_tools(cursor=page.next_cursor)
            tools += page.tools
        shown = json.dumps(
            [{"name": t.name, "description": t.description, "input_schema": t.input_schema} for t in tools]
        )
        names = [tool.name for tool in tools[:-2]] if "--lazy-schemas" in command else []
        answers = [(await client.call_tool("tool_schema", {"name": name})).content[0] for name in names]
    fetched = [exact(answer.text.encode()) for answer in answers if answer.type == "text"]
    return len(tools), exact(shown.encode()), sorted(fetched, reverse=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("server", nargs="+", metavar="SERVER", help="the command that starts an MCP server")
    server = parser.parse_args().server
    wrapper = [sys.executable, "-m", "extractor", "mcp"]
    arms = {"unwrapped": server, "wrapped": [*wrapper, "--", *server]}
    arms["on demand"] = [*wrapper, "--lazy-schemas", "--", *server]
    print(f"{'':10} tools tokens   cost of {TURNS} turns with {', '.join(map(str, FETCHED))} schemas fetched")
    for name, command in arms.items():
        with TemporaryDirectory() as store:
            count, listed, answers = asyncio.run(sizes(command, store))
        held = WRITE + READ * (TURNS - 1)
        costs = [listed * held + sum(size * held + TURN for size in answers[:some]) for some in FETCHED]
        print(f"{name:10} {count:5} {listed:6}", *(f"{cost:8.0f}" for cost in costs))


if __name__ == "__main__":
    main()
