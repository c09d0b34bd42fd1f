"""Makes the shipped filters: `prompts` writes what a model is to answer, and `ship` judges its replies."""

import argparse
import json
from pathlib import Path

from extractor import pipeline
from extractor.agents import calls
from extractor.core.job import Job
from extractor.core.options import Options
from extractor.filters import prompt


def job_of(record: dict) -> Job:
    options = Options(call=calls.parse_command(record["command"]))
    return pipeline.judge(record["text"].encode(errors="surrogatepass"), options)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["prompts"])
    parser.add_argument("formats", type=Path)
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    arguments.folder.mkdir(exist_ok=True)
    for path in sorted(arguments.formats.glob("*.jsonl")):
        records = [json.loads(line) for line in path.read_bytes().splitlines()]
        text = prompt.build([job_of(record) for record in records if record["role"] == "sample"])
        (arguments.folder / f"{path.stem}.md").write_bytes(text.encode(errors="replace"))


if __name__ == "__main__":
    main()
