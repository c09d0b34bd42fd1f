"""The proxy as a process: it serves until it is stopped, or for as long as one agent runs."""

import asyncio
import json
import os
import shutil
import signal
import sys
from pathlib import Path
from subprocess import Popen
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from extractor.errors import UsageError, say
from extractor.integrations import child, installation, user_hooks
from extractor.integrations.agents import agent_of
from extractor.integrations.agents.session import Session
from extractor.integrations.proxy.incoming import is_incoming
from extractor.integrations.proxy.metrics import Metrics
from extractor.integrations.proxy.server import serving
from extractor.integrations.proxy.settings import PROVIDERS, Settings, is_loopback, is_plain, target
from extractor.integrations.shells import POLICY

_SWITCH = 0.0005  # guess: seconds that a stream waits, each time, for a thread that is reducing
_BYPASS = "it may take its base URL from its settings, and not from the environment"
# By provider, the variables in which SDKs take a base URL, and the path that it ends in.
_VARIABLES = {
    "anthropic": (("ANTHROPIC_BASE_URL", "ANTHROPIC_API_BASE"), ""),
    "openai": (("OPENAI_BASE_URL", "OPENAI_API_BASE"), "/v1"),
    "gemini": (("GOOGLE_GEMINI_BASE_URL",), ""),
}


def launch(settings: Settings, command: list[str]) -> int:
    """Serves until the command ends or, with no command, until a signal comes. Returns the exit status."""
    environment = child.environment()
    os.environ["PYTHONSAFEPATH"] = "1"  # or the worker process would import from the agent's project
    sys.setswitchinterval(_SWITCH)
    agent = agent_of(command[0]) if command else None
    # Nobody else may ask for a saved copy, and no hook of the user's has seen one.
    if agent and is_loopback(settings.host) and not user_hooks.any_in_command(command):
        settings = settings._replace(agent=agent.HOST)
    metrics = Metrics(settings.observe)
    status = asyncio.run(_main(settings, metrics, command, environment))
    was_started = command and status not in (126, 127)
    if was_started and not metrics.totals["requests"]:
        cause = agent.BYPASS if agent else _BYPASS
        say(f"no request came from {command[0]}. If it called a model, it went round the proxy: {cause}")
    else:
        say(metrics.summary())
    return status


async def _main(settings: Settings, metrics: Metrics, command: list[str], environment: dict[str, str]) -> int:
    async with serving(settings, metrics) as port:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(settings.host, settings.host)
        url = f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
        _refuse_a_loop(url, settings)
        if command:
            return await _run(command, environment, url, settings)
        return await _serve(url, settings)


def _refuse_a_loop(url: str, settings: Settings) -> None:
    for upstream in map(urlsplit, settings.upstreams.values()):
        if is_loopback(upstream.hostname) and upstream.port == urlsplit(url).port:
            raise UsageError("the upstream is the proxy itself")


async def _serve(url: str, settings: Settings) -> int:
    stopped = asyncio.Event()
    loop = asyncio.get_running_loop()

    def stop(number: int, _frame: object) -> None:
        if stopped.is_set():  # the second signal does not wait for open streams
            os._exit(128 + number)
        loop.call_soon_threadsafe(stopped.set)

    for number in signal.SIGINT, signal.SIGTERM:
        signal.signal(number, stop)
    upstreams = " and ".join(settings.upstreams.values())
    say(f"{'observing' if settings.observe else 'listening'} on {url} for {upstreams}")
    await stopped.wait()
    return 0


async def _run(command: list[str], environment: dict[str, str], url: str, settings: Settings) -> int:
    def via(provider: str, theirs: str | None, version: str) -> str | None:
        """Each base URL gets a path of its own on the proxy, so that a key goes only where the agent would send it."""
        base = settings.upstreams.get(provider)
        if base and (base != PROVIDERS[provider] or not theirs):  # an option outranks the agent's own
            theirs = target(provider, base, f"{version}/")[:-1] if version else base.removesuffix("/v1")
        if not theirs or not is_plain(theirs):
            return None
        if theirs == PROVIDERS["anthropic"]:  # behind any other URL, Claude Code would send every tool at once
            session.environment.setdefault("ENABLE_TOOL_SEARCH", "true")
        name = f"via/{len(settings.upstreams)}"
        base = theirs.rstrip("/")
        ending = "/v1" if urlsplit(base).path.endswith("/v1") else ""  # some clients look for it
        settings.upstreams[name] = base.removesuffix(ending)
        return f"{url}/{name}{ending}"

    with TemporaryDirectory(prefix="extractor-", ignore_cleanup_errors=True) as folder:
        session = Session(list(command), _completed(environment, url, settings), Path(folder), via, settings.observe)
        if not shutil.which(command[0]) and not os.path.exists(command[0]):
            return child.not_started(command, FileNotFoundError(2, os.strerror(2)))
        if agent := agent_of(command[0]):
            agent.point(session)
        else:
            _point_any(session)
        _refuse_a_loop(url, settings)
        try:
            process = child.with_signals(lambda: Popen(child.located(session.command), env=session.environment))
        except OSError as error:
            return child.not_started(command, error)
        return child.status_of(await asyncio.to_thread(process.wait))


def _point_any(session: Session) -> None:
    """Points an agent that we don't know at the proxy, through the variables that the SDKs read."""
    for provider, (names, version) in _VARIABLES.items():
        theirs = next(filter(None, map(session.environment.get, names)), None)
        if url := session.via(provider, theirs, version):
            session.environment |= dict.fromkeys(names, url)


def _completed(environment: dict[str, str], url: str, settings: Settings) -> dict[str, str]:
    """The agent's environment, in which it reaches the proxy and `extractor expand` finds the same store."""
    changed = dict(environment)
    if not settings.observe:
        policy = settings.policy
        changed[POLICY] = json.dumps({"include": policy.include, "exclude": policy.exclude, "budget": policy.budget})
    if is_incoming(changed.get("EXTRACTOR_MODEL")):  # it means nothing to the commands that the agent runs
        del changed["EXTRACTOR_MODEL"]
    exempt = environment.get("no_proxy") or environment.get("NO_PROXY")
    if exempt != "*":
        changed["NO_PROXY"] = changed["no_proxy"] = ",".join(filter(None, [exempt, urlsplit(url).hostname]))
    store = environment.get("EXTRACTOR_STORE")
    if store and "://" not in store:
        changed["EXTRACTOR_STORE"] = os.path.abspath(os.path.expanduser(store))  # the agent may change folder
    if not shutil.which("extractor"):
        changed["PATH"] = environment.get("PATH", os.defpath) + os.pathsep + installation.scripts()
    return changed
