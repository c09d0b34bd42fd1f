"""`extractor proxy`: its options, turned into the proxy's settings."""

import os
from argparse import REMAINDER, ArgumentParser, BooleanOptionalAction, Namespace
from tempfile import TemporaryDirectory

from extractor.core.limits import TRIGGER
from extractor.errors import UsageError
from extractor.gateway.policy import CHOICES, Policy
from extractor.integrations.proxy.settings import PROVIDERS, Settings, is_loopback, is_plain

PORT = 8787  # guess: one that is seldom taken


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: loopback)")
    add("--port", metavar="N", type=int, help=f"0 for any free one (default: {PORT}, or any for an agent)")
    add("--anthropic-url", metavar="URL", help="the upstream for Anthropic's API")
    add("--openai-url", metavar="URL", help="the upstream for OpenAI's API")
    add("--gemini-url", metavar="URL", help="the upstream for Gemini's API; with none of these, the providers' own")
    add("--observe", action="store_true", help="measure what would be saved, and change nothing")
    add("--history", choices=CHOICES["history"], default="keep", help="whether old outputs and turns shrink too")
    add("--cache", action="store_true", help="put cache breakpoints in a request that has none")
    add("--repeats", choices=CHOICES["repeats"], default="results", help="all also cuts repeats from messages")
    add("--context-limit", metavar="N", type=int, help="prune before a request outgrows this many tokens")
    add("--include", metavar="TOOL", action="append", default=[], help="reduce only these tools (names or patterns)")
    add("--exclude", metavar="TOOL", action="append", default=[], help="never reduce these tools or commands")
    add("--budget", metavar="N", type=int, help="most tokens for one output")
    add("--min-output", metavar="N", type=int, help=f"the trigger, in tokens (default: {TRIGGER}, or the budget)")
    add("--min-request", metavar="N", type=int, default=0, help="leave outputs whole until a request has N tokens")
    add("--shell-route", action=BooleanOptionalAction, help="whether `extractor expand` works in the agent's shell")
    add("--model", metavar="PROVIDER:NAME", help="have this model write filters in the background")
    add("--model-wait", metavar="SECONDS", type=float, help="the longest that a request waits for that model")
    add("--spend-cap", metavar="DOLLARS", type=float, default=1.0, help="for that model, a day (default: 1)")
    add("agent", metavar="-- AGENT...", nargs=REMAINDER, help="run this, pointed at the proxy, and stop when it ends")


def run(arguments: Namespace) -> int:
    agent = arguments.agent[arguments.agent[:1] == ["--"] :]
    settings = _settings(arguments, bool(agent))
    try:
        from extractor.integrations.proxy.launch import launch
    except ModuleNotFoundError:
        raise UsageError("the proxy needs the [proxy] extra: pip install aiohttp backports.zstd brotli") from None
    if not settings.observe:
        return launch(settings, agent)
    # What was never sent must not be replayed by a later run, nor counted as saved.
    with TemporaryDirectory(prefix="extractor-observe-", ignore_cleanup_errors=True) as folder:
        return launch(settings._replace(store=folder), agent)


def _settings(arguments: Namespace, for_agent: bool) -> Settings:
    port = (0 if for_agent else PORT) if arguments.port is None else arguments.port
    if not 0 <= port < 2**16:
        raise UsageError(f"the port must be from 0 to 65535, not {port}")
    if not arguments.spend_cap >= 0:
        raise UsageError(f"the spending cap must be 0 or more dollars, not {arguments.spend_cap}")
    policy = Policy(*(getattr(arguments, field) for field in Policy._fields))
    if policy.shell_route is None:  # a caller from elsewhere has no way into this machine's store
        local = is_loopback(arguments.host) and "://" not in os.environ.get("EXTRACTOR_STORE", "")
        policy = policy._replace(shell_route=for_agent or local)
    policy.check(arguments.model or os.environ.get("EXTRACTOR_MODEL") or None)
    named = {provider: url for provider in PROVIDERS if (url := getattr(arguments, f"{provider}_url")) is not None}
    if not all(map(is_plain, named.values())):
        raise UsageError("an upstream is http(s)://HOST[:PORT][/PATH], with no password and no query")
    # Once an upstream is named, no key goes to a default one.
    upstreams = {provider: url.rstrip("/") for provider, url in (named or PROVIDERS).items()}
    model, spend_cap = arguments.model, arguments.spend_cap
    return Settings(upstreams, arguments.host, port, policy, None, model, spend_cap, arguments.observe)
