"""Find the commit that changed a setting, in a history whose messages don't mention it."""

import tomllib
from pathlib import Path
from random import Random

from benchmarks.trial.task import Outcome, Task, bash, shell, write_files
from benchmarks.trial.tasks.made_up import email, people

SERVICES = ["billing", "catalog", "mailer", "search", "uploads"]
SETTINGS = ["workers", "batch_size", "cache_entries", "queue_length", "log_days", "retries", "pool_size"]
COMMITS = 60
CULPRIT = 23
GOOD_TIMEOUT = 45_000


def _history() -> list[tuple[str, str, dict[str, dict[str, int]]]]:
    """The author, the message and all settings of each commit, oldest first."""
    random = Random("revert")
    authors = people(random, 7)
    settings = {service: dict.fromkeys(SETTINGS, 8) | {"read_timeout_ms": GOOD_TIMEOUT} for service in SERVICES}
    history = []
    for number in range(COMMITS):
        service = "uploads" if number == CULPRIT else random.choice(SERVICES)
        changes = {name: random.randint(9, 400) for name in random.sample(SETTINGS, 2)}
        if number == CULPRIT:
            changes["read_timeout_ms"] = 4500
        settings = settings | {service: settings[service] | changes}
        message = (
            f"{random.choice(['Tune', 'Adjust', 'Rebalance'])} {service} for the {random.choice(['sale', 'move'])}"
        )
        history.append((random.choice(authors), message, settings))
    return history


def set_up() -> None:
    shell("git init -q -b main && git config user.name Dev && git config user.email dev@example.com").check_returncode()
    for number, (author, message, settings) in enumerate(_history()):
        for service, values in settings.items():
            write_files({f"config/{service}.toml": "".join(f"{name} = {value}\n" for name, value in values.items())})
        date = f"2026-06-{1 + number // 3:02}T{10 + number % 3}:00:00Z"
        commit = f"git commit -qm '{message}' --author '{author} <{email(author)}>' --date {date}"
        shell(f"git add -A && GIT_COMMITTER_DATE={date} {commit}").check_returncode()


def check(outcome: Outcome) -> str:
    history = _history()
    for service, values in history[-1][2].items():
        try:
            found = tomllib.loads(Path(f"config/{service}.toml").read_text(encoding="utf-8"))
        except (OSError, ValueError):
            found = {}
        if found != values | {"read_timeout_ms": GOOD_TIMEOUT}:
            return f"the settings of {service} are wrong"
    hashes = shell("git log --reverse --format=%H").stdout.split()
    if len(hashes) <= CULPRIT or hashes[CULPRIT][:7] not in outcome.answer:
        return "the answer lacks the commit"
    return "" if history[CULPRIT][0] in outcome.answer else "the answer lacks the author"


TASK = Task(
    "Since some time in June, large uploads are cut off after a few seconds. Find the change that did it and undo only "
    "that, without committing. Tell me the commit and its author.",
    [bash],
    check,
    set_up,
)
