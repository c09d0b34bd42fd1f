"""The manual's recipes, with the real frameworks and a scripted model.

They run if FRAMEWORKS_BIN names the bin folder of an environment that has the frameworks and this package.
"""

import json
import os
import re
import subprocess
from pathlib import Path

import pytest

from tests.integrations import provider as scripted
from tests.support import ROOT, failed_run

BIN = Path(os.environ.get("FRAMEWORKS_BIN", ""))
pytestmark = pytest.mark.skipif(not BIN.name, reason="FRAMEWORKS_BIN is not set")

TOOL = f'def run_tests() -> str:\n    "Run the tests."\n    return {failed_run()!r}\n'
# What comes before each recipe, and after it.
AROUND = {
    "openai-agents": (
        "import agents; agents.set_default_openai_api('chat_completions')\n"
        "model, tools = 'm', [agents.function_tool(run_tests)]",
        "print(agents.Runner.run_sync(agent, 'Fix it.', run_config=config).final_output)",
    ),
    "LangChain": (
        "model, tools = 'openai:m', [run_tests]",
        "print(agent.invoke({'messages': ['Fix it.']})['messages'][-1].content)",
    ),
    "pydantic-ai": ("model, tools = 'openai-chat:m', [run_tests]", "print(agent.run_sync('Fix it.').output)"),
}


def run_then_expand(exchange):
    outputs = [message["content"] for message in json.loads(exchange.body)["messages"] if message["role"] == "tool"]
    if len(outputs) == 2:
        exchange.answer(scripted.completion({"content": "Done."}))
        return
    name, arguments = "run_tests", {}
    if outputs:
        name, handle = re.search(r"rest: (\w+)\(handle=(\w+)", outputs[0]).groups()
        arguments = {"handle": handle, "lines": "1-250"}
    call = {"id": name, "type": "function", "function": {"name": name, "arguments": json.dumps(arguments)}}
    exchange.answer(scripted.completion({"content": None, "tool_calls": [call]}))


@pytest.mark.parametrize("name", AROUND)
def test_the_model_gets_a_reduced_result_and_expands_part_of_it(name, provider, tmp_path, store_folder):
    manual = (ROOT / "docs/integrations.md").read_text(encoding="utf-8")
    recipe = re.search(rf"(?s)### {name}\n.*?```python\n(.*?)```", manual)[1]
    (tmp_path / "recipe.py").write_text("\n".join([TOOL, AROUND[name][0], recipe, AROUND[name][1]]))
    provider.script = run_then_expand
    environment = {
        "HOME": str(tmp_path),
        "EXTRACTOR_STORE": str(store_folder),
        "OPENAI_BASE_URL": f"{provider.url}/v1",
        "OPENAI_API_KEY": "dummy-key",
        "OPENAI_AGENTS_DISABLE_TRACING": "1",
        "LANGSMITH_TRACING": "false",
    }
    done = subprocess.run([BIN / "python", "recipe.py"], env=environment, cwd=tmp_path, capture_output=True, text=True)
    assert done.stdout.endswith("Done.\n"), done.stderr
    _, second, third = (json.loads(seen.body)["messages"] for seen in provider.seen)
    assert scripted.is_reduced_run(second[-1]["content"])
    assert third[: len(second)] == second
    assert third[-1]["content"].splitlines() == failed_run().splitlines()[:250]
