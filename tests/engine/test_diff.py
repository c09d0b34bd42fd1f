import re

import pytest

from extractor import reduce
from tests.support import fixture


def change(path, removed, added, git=True):
    header = f"diff --git a/{path} b/{path}\n" * git + f"--- a/{path}\n+++ b/{path}\n"
    body = "".join([*(f"-{line}\n" for line in removed), *(f"+{line}\n" for line in added)])
    return f"{header}@@ -1,{len(removed) + 1} +1,{len(added) + 1} @@\n import os\n{body}"


LARGE = [f"value_{n} = compute({n})" for n in range(900)]


@pytest.mark.parametrize("budget", [None, 1500])
def test_a_lock_file_goes_first_and_every_file_is_named(budget):
    data = fixture("diffs/git-diff-lock-file")
    text = reduce(data, budget=budget).text
    assert all(title in text for title in re.findall(rb"(?m)^diff .*", data))
    assert b"+export const half = (props: Props) => (props.price ?? 0) / 2;" in text
    assert b"integrity" not in text


@pytest.mark.parametrize("git", [True, False])
@pytest.mark.parametrize("budget", [None, 200])
def test_a_small_change_outlasts_a_large_one(budget, git):
    text = reduce(change("big.py", [], LARGE, git) + change("small.py", ["a = 1"], ["a = 2"], git), budget=budget).text
    assert "-a = 1\n+a = 2\n" in text
    assert "b/big.py" in text


def test_the_goal_reaches_into_a_generated_file():
    data = change("poetry.lock", [], LARGE) + change("small.py", ["a = 1"], ["a = 2"])
    assert "+value_612 = compute(612)" in reduce(data, goal="value_612").text


def test_files_that_do_not_fit_are_counted():
    text = reduce("".join(change(f"part{n}.py", ["a = 1"], ["a = 2"]) for n in range(200)), budget=300).text
    assert text.count("diff --git") + sum(map(int, re.findall(r": (\d+) files?", text))) == 200


def test_a_change_of_line_ending_stays_visible():
    data = change("yarn.lock", [], LARGE) + change("run.bat", ["echo hi"], ["echo hi\r"])
    assert "-echo hi\n+echo hi\r\n" in reduce(data).text


def test_a_diff_with_no_options_keeps_its_small_change():
    data = "0a1,900\n" + "".join(f"> {line}\n" for line in LARGE) + "7c907\n< a = 1\n---\n> a = 2\n9d908\n< b\n"
    text = reduce(data, budget=600).text
    assert "7c907\n< a = 1\n" in text and "> a = 2\n" in text


def test_a_log_of_commits_keeps_each_subject_with_its_hash_and_counts_the_rest():
    commits = [f"commit {n + 1:040x}\nAuthor: A <a@b.test>\nDate:   Mon\n\n    Add step {n}\n\n" for n in range(200)]
    text = reduce("".join(commits), goal="step 77", budget=400).text
    assert f"commit {78:040x}\n" in text and "    Add step 77\n" in text
    assert text.count("commit 0") + sum(map(int, re.findall(r": (\d+) commit", text))) == 200


def test_a_diff_to_review_keeps_every_changed_line():
    context = "".join(f" unchanged_{n} = compute({n})\n" for n in range(3))
    hunks = [f"@@ -{n},7 +{n},7 @@\n{context}-limit = {n}\n+limit = {n + 1}\n{context}" for n in range(300)]
    result = reduce("diff --git a/a.py b/a.py\n--- a/a.py\n+++ b/a.py\n" + "".join(hunks))
    assert result.handle
    assert all(f"-limit = {n}\n+limit = {n + 1}\n" in result.text for n in range(300))


def test_a_long_history_keeps_every_subject():
    body = "    Because the old way was slow, and nobody could say what it was for.\n" * 8
    commits = [
        f"commit {7**40 + n:040x}\nAuthor: A <a@b.test>\nDate:   Mon\n\n    Add step {n}\n\n{body}\n" for n in range(60)
    ]
    result = reduce("".join(commits), command="git log")
    assert result.handle and all(f"    Add step {n}\n" in result.text for n in range(60))


def test_a_goal_keeps_the_file_that_it_names_and_counts_the_others():
    data = "".join(change(f"part{n}.py", [f"a = {n}"], ["a = 0"]) for n in range(100))
    text = reduce(data, goal="What changed in part42.py?").text
    assert "-a = 42\n+a = 0\n" in text and text.count("diff --git") == 1
    assert ": 42 files]" in text


def test_the_files_that_a_history_lists_are_not_taken_for_commits():
    commit = "commit {:040x}\nAuthor: A <a@example.com>\nDate:   Mon May 4 2026\n\n    Mend case {}\n\n"
    history = "".join(commit.format(7919**9 * n, n) + "commands/run.py\ndiffusion.py\n\n" for n in range(1, 501))
    text = reduce(history, budget=500).text
    assert text.count("\ncommit ") + 1 + sum(map(int, re.findall(r"(\d+) commits?\b", text))) == 500
    assert "files" not in text
