"""Report what broke a build. Needs one record of a list of CI runs, and a few lines of a long log."""

from random import Random

from benchmarks.trial.task import Outcome, Record, Task, find
from benchmarks.trial.tasks.made_up import digits, email, people

API = "https://api.example.com/repos/acme/ledger"
FIRST_BROKEN = 19
AREAS = ["accounts", "currency", "export", "journal", "periods", "reports", "tax", "users"]
CHECKS = ["create", "update", "delete", "list", "validate", "permissions", "rounding", "history"]
BROKEN_TEST = "tests/test_periods.py::test_close_leap_february"
FAILURE = f"""\
=================================== FAILURES ===================================
___________________________ test_close_leap_february ___________________________

    def test_close_leap_february():
>       assert close_period(2028, 2).days == 29

tests/test_periods.py:88:
ledger/periods.py:41: in close_period
    last = date(year, month, DAYS[month] + extra)
E   ValueError: day is out of range for month
=========================== short test summary info ============================
FAILED {BROKEN_TEST}
======================== 1 failed, 320 passed in 48.12s ========================
##[error]Process completed with exit code 1."""


def _run(random: Random, number: int, author: str) -> Record:
    run_id = 90_441_000 + number * 173
    sha = digits(random, 40)
    branch = f"{random.choice(AREAS)}-cleanup" if number % 3 == 2 else "main"
    has_failed = number >= FIRST_BROKEN if branch == "main" else number in (5, 17)
    title = f"{random.choice(['Simplify', 'Speed up', 'Refactor'])} {random.choice(AREAS)}"
    links = {f"{part}_url": f"{API}/actions/runs/{run_id}/{part}" for part in ("jobs", "logs", "artifacts", "rerun")}
    return {
        "id": run_id,
        "name": "CI",
        "node_id": "WFR_" + digits(random, 20),
        "head_branch": branch,
        "head_sha": sha,
        "display_title": title,
        "run_number": 1400 + number,
        "event": "push",
        "status": "completed",
        "conclusion": "failure" if has_failed else "success",
        "pull_requests": [],
        "created_at": f"2026-09-{14 + number // 8}T{9 + number % 8:02}:{random.randint(10, 59)}:00Z",
        "run_attempt": 1,
        **links,
        "head_commit": {"id": sha, "message": title, "author": {"name": author, "email": email(author)}},
        "repository": {"id": 55_120, "full_name": "acme/ledger", "private": True, "url": API},
    }


_random = Random("broken build")
_authors = people(_random, 6)
RUNS = [_run(_random, number, _random.choice(_authors)) for number in range(28)]


def list_workflow_runs() -> Record:
    """List the latest CI runs of the repository, newest first."""
    return {"total_count": len(RUNS), "workflow_runs": RUNS[::-1]}


def get_run_log(run_id: int) -> str:
    """Get the log of a CI run."""
    run = find(RUNS, "id", run_id)
    random = Random(run_id)
    lines = ["##[group]Run actions/checkout@v4", f"HEAD is now at {run['head_sha'][:7]} {run['display_title']}"]
    lines += ["##[endgroup]", "##[group]Run pip install -r requirements.txt"]
    for area in AREAS:
        for part in "core", "client", "types":
            lines.append(f"Collecting acme-{area}-{part}")
            lines.append(f"  Downloading acme_{area}_{part}-2.1-py3-none-any.whl ({random.randint(9, 900)} kB)")
    lines += ["WARNING: Retrying after connection broken by 'ReadTimeoutError'", "##[endgroup]", "Run pytest -v"]
    tests = [f"tests/test_{area}.py::test_{what}[{case}]" for area in AREAS for what in CHECKS for case in range(5)]
    results = [f"{test} PASSED" for test in tests]
    if run["conclusion"] == "failure":
        results.insert(190, f"{BROKEN_TEST} FAILED")
        results += FAILURE.split("\n")
    else:
        results.append("============================= 320 passed in 47.80s =============================")
    lines += [*results, "Post job cleanup.", "Cleaning up orphan processes"]
    minute = run["created_at"][:17]
    log = ""
    for number, line in enumerate(lines):
        second, tenth = divmod(number, 8)
        log += f"{minute}{second:02}.{tenth}{random.randint(0, 999_999):06}Z {line}\n"
    return log


def create_issue(title: str, body: str) -> Record:
    """Open an issue in the repository."""
    return {"number": 612, "state": "open", "title": title}


def check(outcome: Outcome) -> str:
    issues = outcome.arguments(create_issue)
    if len(issues) != 1:
        return f"opened {len(issues)} issues"
    commit = RUNS[FIRST_BROKEN]["head_commit"]
    facts = commit["id"][:7], commit["author"]["name"], "test_close_leap_february", "day is out of range"
    lacking = [fact for fact in facts if fact not in issues[0]["title"] + issues[0]["body"]]
    return f"the issue lacks {lacking}" if lacking else ""


TASK = Task(
    "CI on main has been red for a while. Open an issue that gives the commit where it started, that commit's author, "
    "the test that fails and its error message.",
    [list_workflow_runs, get_run_log, create_issue],
    check,
)
