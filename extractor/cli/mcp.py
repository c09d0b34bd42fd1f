"""`extractor mcp`: an MCP server on standard input and output, our own or another that is wrapped."""

from argparse import REMAINDER, ArgumentParser, Namespace
from importlib.util import find_spec

from extractor.errors import UsageError
from extractor.integrations.child import after_dashes
from extractor.reducer import Reducer


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--model", metavar="NAME", help="have this model write filters for large results: claude, codex, PROVIDER:NAME")
    add("--root", metavar="FOLDER", help="with no SERVER: let the reduce tool read the files in this folder")
    add(
        "--lazy-schemas",
        action="store_true",
        help="list SERVER's tools briefly, and add a tool, tool_schema, that returns a full schema",
    )
    add(
        "--no-expand",
        action="store_true",
        help="don't add the expand tool. Less is then cut, since the agent can't get it back",
    )
    add("server", metavar="-- SERVER...", nargs=REMAINDER, help="start this stdio server, and reduce its results")


def run(arguments: Namespace) -> int:
    command = after_dashes(arguments.server)
    if command and arguments.root:
        raise UsageError("--root can't be used with a SERVER")
    if not command and (arguments.lazy_schemas or arguments.no_expand):
        raise UsageError("--lazy-schemas and --no-expand need a SERVER")
    if not find_spec("mcp"):
        raise UsageError("this needs the [mcp] extra: pip install 'mcp>=2.4'")
    reducer = Reducer(model=arguments.model)
    if command:
        from extractor.integrations.mcp.relay import relay

        return relay(command, reducer, arguments.lazy_schemas, has_expand=not arguments.no_expand)
    from extractor.integrations.mcp.server import server

    server(reducer, arguments.root).run()
    return 0
