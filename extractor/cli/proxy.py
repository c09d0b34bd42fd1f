"""`extractor proxy`: its options, turned into the proxy's settings."""

import os
from argparse import REMAINDER, ArgumentParser, BooleanOptionalAction, Namespace
from tempfile import TemporaryDirectory

from extractor.cli.options import MODELS
from extractor.core.limits import TRIGGER
from extractor.errors import UsageError
from extractor.gateway.policy import CHOICES, MODEL_WAIT, Policy
from extractor.integrations.proxy.settings import PROVIDERS, Settings, is_loopback, is_plain

PORT = 8787  # guess: one that is seldom taken


def configure(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on (default: 127.0.0.1)")
    add("--port", metavar="N", type=int, help=f"the port; 0 picks a free one (default: {PORT}, or 0 with an agent)")
    add("--observe", action="store_true", help="only measure what would be saved; forward requests unchanged")
    add("agent", metavar="-- AGENT...", nargs=REMAINDER, help="run this command through the proxy, then stop")

    add = parser.add_argument_group("where requests go", "The default is each provider's own API.").add_argument
    add("--anthropic-url", metavar="URL", help="forward requests for Anthropic's API to this URL")
    add("--openai-url", metavar="URL", help="forward requests for OpenAI's API to this URL")
    add("--gemini-url", metavar="URL", help="forward requests for Gemini's API to this URL")

    add = parser.add_argument_group("what is reduced").add_argument
    add("--include", metavar="TOOL", action="append", default=[], help="reduce only this tool or command; repeatable")
    add("--exclude", metavar="TOOL", action="append", default=[], help="never reduce this tool or command; repeatable")
    add("--budget", metavar="N", type=int, help="reduce each output to at most N tokens")
    add("--min-output", metavar="N", type=int, help=f"don't reduce outputs under N tokens (default: {TRIGGER})")
    add("--min-request", metavar="N", type=int, default=0, help="leave outputs whole until the request has N tokens")
    add(
        "--repeats",
        choices=CHOICES["repeats"],
        default="results",
        help="where to cut lines that the model has already seen. results: in tool results (the default). "
        "all: in messages too",
    )
    add(
        "--shell-route",
        action=BooleanOptionalAction,
        help="say whether the agent's shell can reach this store. If so, markers tell the agent to run "
        "`extractor expand` (default: yes with an AGENT, or with a local store and a loopback --host)",
    )

    add = parser.add_argument_group("long conversations").add_argument
    add(
        "--history",
        choices=CHOICES["history"],
        default="keep",
        help="prune: reduce old outputs further; summarize: also replace the oldest turns by a summary (default: keep)",
    )
    add("--context-limit", metavar="N", type=int, help="prune or summarize a request that has over N tokens")
    add("--cache", action="store_true", help="add prompt cache breakpoints to a Claude request that has none")

    add = parser.add_argument_group("the model that writes filters", "None is called unless you name one.").add_argument
    add("--model", help=f"incoming (the request's own model and key), incoming:NAME, {MODELS}")
    add(
        "--model-wait",
        metavar="SECONDS",
        type=float,
        help=f"how long a request waits for the model (default: {MODEL_WAIT})",
    )
    add("--spend-cap", metavar="DOLLARS", type=float, help="the most to spend on the model in a day (default: 1)")


def run(arguments: Namespace) -> int:
    agent = arguments.agent
    if agent[:1] == ["--"]:
        agent = agent[1:]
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
    port = arguments.port
    if port is None:
        port = 0 if for_agent else PORT
    if not 0 <= port < 2**16:
        raise UsageError(f"the port must be from 0 to 65535, not {port}")
    if arguments.spend_cap is not None and not arguments.spend_cap >= 0:
        raise UsageError(f"the spending cap must be 0 or more dollars, not {arguments.spend_cap}")
    policy = Policy(*(getattr(arguments, field) for field in Policy._fields))
    if policy.shell_route is None:  # a caller from elsewhere has no way into this machine's store
        local = is_loopback(arguments.host) and "://" not in os.environ.get("EXTRACTOR_STORE", "")
        policy = policy._replace(shell_route=for_agent or local)
    model = os.environ.get("EXTRACTOR_MODEL", "") if arguments.model is None else arguments.model
    policy.check(model or None)
    upstreams = _upstreams(arguments)
    return Settings(upstreams, arguments.host, port, policy, None, model, arguments.spend_cap, arguments.observe)


def _upstreams(arguments: Namespace) -> dict[str, str]:
    """The base URL for each provider. Once one is named, no key goes to a default one."""
    named = {}
    for provider in PROVIDERS:
        url = getattr(arguments, f"{provider}_url")
        if url is None:
            continue
        if not is_plain(url):
            raise UsageError("an upstream is http(s)://HOST[:PORT][/PATH], with no password and no query")
        named[provider] = url.rstrip("/")
    return named or dict(PROVIDERS)
