"""Which syntax is each text taken for? Files must not be taken for logs, nor logs for anything else.

    python -m benchmarks.recognition --data FOLDER --texts FOLDER... [--seed N] [--misses]

--data holds logs.jsonl.xz. --texts are searched for source files and documents. Each is tried whole, as a
slice, numbered and wrapped, with no command to help. Another seed draws other files and slices.
"""

import argparse
import json
import lzma
import os
import random
from collections import Counter, defaultdict
from pathlib import Path

from extractor.core.call import Call
from extractor.core.output import Output
from extractor.engine import syntax_of

SUFFIXES = ".py .js .ts .go .rs .c .h .java .rb .php .lua .pm .sh .yaml .toml .html .xml .css .sql .md .rst .pod"
FILE_SYNTAXES = ["source", "prose", "xml", "html"]
SMALLEST = 2500  # bytes; about the trigger
NUMBERINGS = ["{:6}\t{}", "{:6}→{}", "{}: {}", "{}:{}", "{:4} | {}"]


def sliced(text, chance):
    lines = text.split("\n")
    start = chance.randrange(max(1, len(lines) - 100))
    return "\n".join(lines[start : start + chance.choice([80, 150, 300])])


def files(folders, chance, count):
    paths = defaultdict(list)
    for path in sorted(Path(root, name) for folder in folders for root, _, names in os.walk(folder) for name in names):
        if path.suffix in SUFFIXES.split() and path.is_file() and SMALLEST < path.stat().st_size < 400_000:
            paths[path.suffix].append(path)
    for suffix, found in sorted(paths.items()):
        for path in chance.sample(found, min(len(found), count)):
            text, form = path.read_bytes().decode(errors="replace"), chance.choice(NUMBERINGS)
            numbered = "\n".join(form.format(*pair) for pair in enumerate(text.split("\n"), 1))
            yield f"{suffix} whole", path, text
            yield f"{suffix} slice", path, f"<returncode>0</returncode>\n<output>\n{sliced(text, chance)}\n</output>"
            yield f"{suffix} numbered", path, f"Here is the file:\n{sliced(numbered, chance)}"


def logs(data, chance):
    with lzma.open(data / "logs.jsonl.xz", "rt", encoding="utf-8", newline="\n") as rows:
        for case in map(json.loads, rows):
            yield "log whole", case["id"], case["text"]
            yield "log tail", case["id"], "\n".join(case["text"].split("\n")[-150:])
            yield "log slice", case["id"], sliced(case["text"], chance)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, required=True)
    parser.add_argument("--texts", type=Path, nargs="+", required=True)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--misses", action="store_true", help="list each text that was taken for something else")
    args = parser.parse_args()
    chance, found = random.Random(args.seed), defaultdict(Counter)
    for group, name, text in [*files(args.texts, chance, 100), *logs(args.data, chance)]:
        if len(text) >= SMALLEST:
            kind = syntax_of(Output(text.encode(errors="replace")), Call())
            found[group][kind] += 1
            if not group.startswith("log"):
                found["all files " + group.split()[1]][kind] += 1
            if args.misses and kind not in (["lines"] if group.startswith("log") else FILE_SYNTAXES):
                print(group, name, kind)
    for group, kinds in sorted(found.items()):
        print(f"{group:20} {dict(kinds.most_common())}")


if __name__ == "__main__":
    main()
