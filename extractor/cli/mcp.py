"""`extractor mcp`: an MCP server on standard input and output, our own or another that is wrapped."""

from argparse import REMAINDER, ArgumentParser, Namespace
from importlib.util import find_spec

from extractor.errors import UsageError
from extractor.reducer import Reducer


def configure(parser: ArgumentParser) -> None:
    parser.add_argument("--root", metavar="FOLDER", help="let `reduce` read the files in this folder")
    parser.add_argument("--lazy-schemas", action="store_true", help="list SERVER's tools briefly, and add tool_schema")
    parser.add_argument("server", metavar="-- SERVER...", nargs=REMAINDER, help="run this, and reduce its results")


def run(arguments: Namespace) -> int:
    command = arguments.server[arguments.server[:1] == ["--"] :]
    if (command and arguments.root) or (arguments.lazy_schemas and not command):
        raise UsageError("--lazy-schemas goes with a SERVER, and --root with none")
    if not find_spec("mcp"):
        raise UsageError("this needs the [mcp] extra: pip install 'mcp>=2.4'")
    if command:
        from extractor.integrations.mcp.relay import relay

        return relay(command, Reducer(), arguments.lazy_schemas)
    from extractor.integrations.mcp.server import server

    server(Reducer(), arguments.root).run()
    return 0
