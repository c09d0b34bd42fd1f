"""What the scorers share: the data folder, exact token counts, how evidence is matched, and a scratch store."""

import argparse
import json
import lzma
import os
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from statistics import mean
from typing import Any

Case = dict[str, Any]

FIXTURES = Path(__file__).parents[1] / "fixtures"
IGNORED = re.compile(
    r"\x1b\[[0-9;?]*[ -/]*[@-~]|\x1b\][^\x07\n]*\x07|\x1b\(B|\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7}Z|##\[\w+\]"
)
BLANK = dict.fromkeys([*range(33), 0x85, 0xA0, 0xFEFF])


def parser_for(description: str | None, *, needs_data: bool = True) -> argparse.ArgumentParser:
    """A parser with the option --data."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=_data_folder, required=needs_data, metavar="FOLDER", help="see README.md")
    return parser


def scorer_parser(description: str | None, corpus: str) -> argparse.ArgumentParser:
    """A parser with the options --data and --corpus. `chosen_cases` reads what they name."""
    parser = parser_for(description, needs_data=False)
    about = f"a .jsonl.xz file to score, or the name of one in the data folder (default: {corpus})"
    parser.add_argument("--corpus", default=corpus, metavar="FILE", help=about)
    return parser


def chosen_cases(options: argparse.Namespace) -> list[Case]:
    if options.corpus.endswith(".xz"):
        return read_jsonl(Path(options.corpus))
    if options.data is None:
        raise SystemExit("give --data FOLDER, or a .jsonl.xz file as --corpus")
    return read_cases(options.data, options.corpus)


def _data_folder(name: str) -> Path:
    folder = Path(name).resolve()
    if not folder.is_dir():
        raise argparse.ArgumentTypeError(f"{name} is not a folder")
    os.environ["TIKTOKEN_CACHE_DIR"] = str(folder / "tiktoken")
    return folder


def read_cases(folder: Path, name: str) -> list[Case]:
    return read_jsonl(folder / f"{name}.jsonl.xz")


def read_jsonl(path: Path) -> list[Case]:
    if not path.is_file():
        raise SystemExit(f"{path} is missing; benchmarks/README.md describes it")
    with lzma.open(path, "rt", encoding="utf-8", newline="\n") as rows:
        return [json.loads(row) for row in rows]


def read_fixtures() -> dict[str, Case]:
    """The fixtures by name, each with its text, command and evidence."""
    return {
        entry["name"]: {
            "text": (FIXTURES / f"{entry['name']}.txt").read_bytes().decode(),
            "command": entry["command"],
            "evidence": [[comparable(text)] for text in entry.get("evidence", [])],
        }
        for entry in json.loads((FIXTURES / "manifest.json").read_bytes())
    }


@contextmanager
def scratch_store() -> Iterator[Path]:
    """Yields an empty folder that is the default store meanwhile. The user's EXTRACTOR_ variables are unset."""
    before = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("EXTRACTOR_")}
    with tempfile.TemporaryDirectory() as folder:
        os.environ["EXTRACTOR_STORE"] = folder
        try:
            yield Path(folder)
        finally:
            del os.environ["EXTRACTOR_STORE"]
            os.environ.update(before)


@cache
def _encoder() -> Callable[[str], list[int]]:
    import tiktoken  # not at the top, where it would count towards a peer's start-up time

    return tiktoken.get_encoding("o200k_base").encode_ordinary


def tokens(text: str) -> int:
    return len(_encoder()(text))


def that_fit(pieces: Iterable[str], budget: int) -> list[str]:
    """The first pieces that fit the budget, when each is on a line of its own."""
    kept = []
    for piece in pieces:
        budget -= tokens(piece + "\n")
        if budget < 0:
            break
        kept.append(piece)
    return kept


def comparable(text: str) -> str:
    """The text without colours, CI timestamps and white space, so that every method is scored the same way."""
    return IGNORED.sub("", text).translate(BLANK)


def recall(case: Case, result: str) -> float:
    """The share of the case's evidence that the result shows."""
    shown = comparable(result)
    return mean(any(form in shown for form in forms) for forms in case["evidence"])


def missing(case: Case, result: str) -> list[list[str]]:
    """The needs that a result lacks. A need is some strings that must stand in that order."""
    shown = comparable(result)

    def holds(need: list[str]) -> bool:
        rest = shown
        for part in filter(None, map(comparable, need)):
            _, found, rest = rest.partition(part)
            if not found:
                return False
        return True

    return [need for need in case["needs"] if not holds(need)]


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(title: str, *columns: str) -> None:
    """Prints the start of a Markdown table."""
    print(f"\n{title}\n")
    print_row(*columns)
    print("|" + "---|" * len(columns))
