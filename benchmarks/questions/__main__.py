"""Can a model that sees a reduced result and `expand --help` answer a question with one call?

`python -m benchmarks.questions prompts FOLDER` writes NN.md for each question.
`python -m benchmarks.questions score FOLDER` runs the command in each reply NN.md there, and scores what it prints.
"""

import argparse
import json
import lzma
import os
import re
import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.goals import LARGE
from benchmarks.questions import QUESTIONS, Answer, Question
from extractor import Reducer
from extractor.core.tokens import estimate

LONGEST_ANSWER = 2500  # limit, in tokens
LONGEST_NUMBER = 100  # limit, in tokens: in a longer answer a number may stand by chance
PROMPT = """\
You are an agent with a shell. You ran `{command}`, and its large output was reduced to this:

~~~
{reduced}
~~~

`extractor expand --help` prints:

~~~
{help}
~~~

Question: {question}

Reply with exactly one `extractor expand` command, in a fenced code block, whose output answers the question.
It gets no standard input, and you may use no pipe, redirection or other program. You get no second try.
"""


def output_of(question: Question) -> str:
    return lzma.decompress((LARGE / f"{question.fixture}.txt.xz").read_bytes()).decode()


def expand(arguments: list[str], store: str) -> subprocess.CompletedProcess[str]:
    command = [sys.executable, "-m", "extractor", "expand", *arguments]
    environment = {"PATH": os.defpath, "EXTRACTOR_STORE": store, "COLUMNS": "120"}
    return subprocess.run(command, env=environment, input="", capture_output=True, encoding="utf-8", check=False)


def prompt(question: Question, store: str) -> str:
    """This also stores the output."""
    entries = json.loads((LARGE / "manifest.json").read_bytes())
    command = next(entry["command"] for entry in entries if entry["name"] == f"large/{question.fixture}")
    reduced = Reducer(store, "", programs="").reduce(output_of(question), command=command).text
    manual = expand(["--help"], store).stdout
    return PROMPT.format(command=command, reduced=reduced.rstrip(), help=manual.rstrip(), question=question.text)


def is_answered(printed: str, answer: Answer) -> bool:
    tokens = estimate(printed.encode())
    if isinstance(answer, list):
        return tokens <= LONGEST_ANSWER and all(re.search(rf"{re.escape(name)}(?!\d)", printed) for name in answer)
    numbers = re.findall(r"\d+(?:\.\d+)?" if tokens <= LONGEST_NUMBER else r"\[kept (\d+)/\d+ lines", printed)
    return tokens <= LONGEST_ANSWER and any(abs(float(number) - answer) < 0.006 for number in numbers)


def fault(question: Question, reply: str, store: str) -> str:
    """Why the reply does not answer the question; or "" if it does. No shell is run, and no program but ours."""
    blocks = re.findall(r"(?ms)^```\w*\n(.*?)^```", reply)
    try:
        words = [word for word in shlex.split(blocks[-1] if blocks else reply) if word != "\n"]
    except ValueError as error:
        return str(error)
    if words[:2] != ["extractor", "expand"]:
        return "not an expand command"
    done, answer = expand(words[2:], store), question.answer(output_of(question))
    return "" if is_answered(done.stdout, answer) else f"wanted {answer}, got {(done.stdout + done.stderr)[-300:]!r}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["prompts", "score"])
    parser.add_argument("folder", type=Path)
    arguments, answered = parser.parse_args(), 0
    arguments.folder.mkdir(exist_ok=True)
    with TemporaryDirectory() as store:
        for number, question in enumerate(QUESTIONS, 1):
            path, text = arguments.folder / f"{number:02}.md", prompt(question, store)
            if arguments.action == "prompts":
                path.write_text(text, encoding="utf-8")
                continue
            why = fault(question, path.read_text(encoding="utf-8"), store) if path.exists() else "no reply"
            answered += not why
            print(f"{number:02} {why or 'answered'}")
    if arguments.action == "score":
        print(f"{answered} of {len(QUESTIONS)} answered with one call")


if __name__ == "__main__":
    main()
