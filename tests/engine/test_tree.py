import re

import pytest

from extractor import reduce, reduce_request
from tests.support import fixture


def pods(count=60):
    def pod(n):
        state = "waiting:\n          reason: CrashLoopBackOff" if n == 41 else "running:\n          since: today"
        variables = "".join(f"    - name: SETTING_{letter}\n      value: plain\n" for letter in "ABCDEFGHIJKL")
        return (
            f"- apiVersion: v1\n  metadata:\n    name: web-{n}\n  spec:\n    env:\n{variables}    host: node-{n}\n"
            f"    probe:\n      failureThreshold: 3\n  status:\n    app:\n      state:\n        {state}\n"
            f"    phase: {'Pending' if n == 13 else 'Running'}\n"
        )

    return "apiVersion: v1\nitems:\n" + "".join(map(pod, range(count))) + "kind: List\n"


def snapshot():
    items = [
        f'    - listitem [ref=e{n}0]:\n      - link "{"Walnut" if n == 170 else "Plain"} kettle {n}" [ref=e{n}1]:\n'
        f'        - /url: /p/{n}\n      - text: €{n}.99\n      - button "Add to basket" [ref=e{n}2]\n'
        for n in range(200)
    ]
    return "- main [ref=e1]:\n  - list [ref=e2]:\n" + "".join(items) + '  - button "Next page" [ref=e3]\n', items


def test_a_list_of_resources_names_each_and_shows_bad_and_rare_states_under_their_names():
    result = reduce(pods(), command="kubectl get pods -o yaml")
    assert result.tokens_after < result.tokens_before / 2
    assert re.findall(r"name: web-(\d+)", result.text) == list(map(str, range(60)))
    for state, name in ("CrashLoopBackOff", "41"), ("Pending", "13"):
        assert re.findall(r"name: web-(\d+)", result.text.partition(state)[0])[-1] == name


@pytest.mark.parametrize("command", [None, "cat pods.yaml"])
def test_yaml_that_may_be_a_file_is_whole(command):
    assert reduce(pods(), command=command).text == pods()


def test_a_dependency_tree_keeps_every_top_level_entry():
    data = fixture("trees/npm-ls").decode()
    result = reduce(data, command="npm ls --all", budget=2500)
    assert result.handle
    assert all(line in result.text for line in re.findall(r"(?m)^[├└].*\n", data))


def test_a_goal_gives_each_match_under_its_branch():
    text = reduce(fixture("trees/npm-ls").decode(), goal="Who needs isexe?").text
    assert "└─┬ which@6.0.1\n  └── isexe@4.0.0\n" in text
    assert len(text) < 3000


@pytest.mark.parametrize("budget", [None, 1000])
def test_what_a_plan_destroys_or_replaces_always_shows(budget):
    text = reduce(fixture("trees/terraform-plan").decode(), command="terraform plan", budget=budget).text
    assert "queue_17 will be destroyed" in text and "queue_29 must be replaced" in text
    assert "Plan: 1 to add" in text or budget


def test_the_conversation_picks_a_product_and_its_button_stays_with_it():
    page, items = snapshot()
    turns = [
        {"role": "user", "content": "Add the walnut kettle to the basket."},
        {
            "role": "assistant",
            "content": [{"type": "tool_use", "id": "a", "name": "Bash", "input": {"command": "./snapshot"}}],
        },
        {"role": "user", "content": [{"type": "tool_result", "tool_use_id": "a", "content": page}]},
    ]
    text = reduce_request({"model": "claude", "messages": turns})["messages"][-1]["content"][0]["content"]
    assert len(text) < len(page) / 2
    assert items[170] in text and "Next page" in text
    assert all(items[int(n)] in text for n in re.findall(r'basket" \[ref=e(\d+)2\]', text))
