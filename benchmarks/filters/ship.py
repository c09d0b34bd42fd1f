"""Makes the shipped filters. FORMATS holds NAME.jsonl: outputs with their needs, as "sample" or as "check".

prompts FORMATS FOLDER   write FOLDER/NAME.md: what `extractor learn` prints for the samples
ship FORMATS FOLDER      judge the replies FOLDER/NAME.md, and replace the shipped filters by those that pass

A filter passes if, on a check, which its author never saw, it returns a fifth fewer tokens than the built-in writer.
It may lose no need that that writer keeps: in any check or sample, with a new section added to a check, or when it is
forced on the checks of the other formats.
"""

import argparse
import json
import lzma
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from benchmarks.corpus import Case, missing, print_header, print_row
from extractor import pipeline
from extractor.agents import calls
from extractor.core.job import Job, Writer
from extractor.core.options import Options
from extractor.core.proposal import Declined, Proposal
from extractor.core.tokens import estimate
from extractor.filters import author, matching, prompt, reuse, shipped
from extractor.filters.entry import Entry

FIXTURES = Path(__file__).parents[2] / "fixtures" / "formats"
LEAST_GAIN = 0.2
SECTION = [
    "Stock check for the Leeds depot",
    "  bolts in bay 4 were counted twice",
    "    reorder(level=12, supplier='Hartley')",
    "BenchmarkPick-8    41234    2871 ns/op",
    "| depot | 71% |",
]
_HANDLE = "x" + "123456789" * 2


class Trial(NamedTuple):
    sizes: list[tuple[int, int]]  # for each check, the tokens of the built-in writer's result and of the filter's
    lost: list[list[str]]  # needs that the built-in writer keeps and the filter does not

    @property
    def gain(self) -> float:
        """The share of tokens saved on the check where it gains most."""
        return max(1 - ours / builtin for builtin, ours in self.sizes)

    @property
    def passes(self) -> bool:
        return not self.lost and self.gain >= LEAST_GAIN


def read_records(path: Path) -> list[Case]:
    data = lzma.decompress(path.read_bytes()) if path.suffix == ".xz" else path.read_bytes()
    return [json.loads(line) for line in data.splitlines()]


def job_of(case: Case) -> Job:
    options = Options(call=calls.parse_command(case["command"]))
    return pipeline.judge(case["text"].encode(errors="surrogatepass"), options)


def result_of(case: Case, writer: Writer | None) -> str:
    job = job_of(case)
    return pipeline.reduce(job.output.data, job.options, _HANDLE, writer).text.decode(errors="replace")


def about(entry: Entry) -> dict[str, list[str]]:
    return {"programs": entry.declared("PROGRAMS"), "signs": entry.declared("SIGNS")}


def trial(entry: Entry, cases: Sequence[Case]) -> Trial:
    index, sizes, lost = {"": about(entry)}, [], []

    def writer(job: Job) -> Proposal | Declined:
        chosen = shipped.chosen(index, job.output.text, job.options)
        return reuse.write(job, entry) if chosen and matching.fit(entry, job) != "none" else Declined()

    for case in cases:
        theirs, result = result_of(case, None), result_of(case, writer)
        lost += [need for need in missing(case, result) if need not in missing(case, theirs)]
        if case["role"] == "check":
            sizes.append((estimate(theirs.encode()), estimate(result.encode())))
    return Trial(sizes, lost)


def with_section(case: Case) -> Iterator[Case]:
    """The output with lines that no filter has seen: at its start, at two places within it, and at its end."""
    lines = case["text"].split("\n")
    for at in 0, len(lines) // 3, len(lines) * 2 // 3, len(lines):
        yield case | {"text": "\n".join([*lines[:at], *SECTION, *lines[at:]]), "needs": [SECTION, *case["needs"]]}


def lost_when_forced(entry: Entry, cases: Iterable[Case]) -> Iterator[tuple[str, list[str]]]:
    """Each need, with its case, that the built-in writer keeps and this filter loses, chosen or not."""
    for case in cases:
        if lacking := missing(case, result_of(case, lambda job: reuse.write(job, entry))):
            yield from ((case["id"], need) for need in lacking if need not in missing(case, result_of(case, None)))


def checks_of(cases: Iterable[Case]) -> list[Case]:
    return [case for case in cases if case["role"] == "check"]


def entry_of(cases: Sequence[Case], reply: str, model: str) -> Entry | Declined:
    samples = [case for case in cases if case["role"] == "sample"]
    draft = author.tried([job_of(case) for case in samples], reply, model)
    if isinstance(draft, Declined):
        return draft
    versions = ", ".join(dict.fromkeys(str(case["version"]) for case in samples))
    tool = f"{' '.join(draft.entry.declared('FORMAT'))} ({versions})"
    return draft.entry._replace(tool=tool, programs="", shape="", state="shipped")


def write_prompts(formats: Path, folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    for path in sorted(formats.glob("*.jsonl")):
        jobs = [job_of(case) for case in read_records(path) if case["role"] == "sample"]
        (folder / f"{path.stem}.md").write_bytes(prompt.build(jobs).encode(errors="replace"))


def judged(formats: Path, replies: Path, model: str) -> dict[Path, Entry]:
    """The filters that pass, by their records' file. Prints a row for each reply."""
    passed, records = {}, {path: read_records(path) for path in sorted(formats.glob("*.jsonl*"))}
    print_header(
        "Replies, on the outputs that their authors never saw", "Format", "Built-in", "Filter", "Best gain", ""
    )
    for path, cases in records.items():
        if not (reply := replies / f"{_name(path)}.md").exists():
            continue
        entry = entry_of(cases, reply.read_text("utf-8"), model)
        if isinstance(entry, Declined):
            print_row(_name(path), "", "", "", entry.reason[:150])
            continue
        found = trial(entry, cases)
        verdict = "ships" if found.passes else f"loses {found.lost[0]}"[:150] if found.lost else "gains too little"
        longer = (longer for case in checks_of(cases) for longer in with_section(case))
        foreign = (case for other in records if other != path for case in checks_of(records[other]))
        if found.passes and (harm := next(lost_when_forced(entry, chain(longer, foreign)), None)):
            verdict = f"forced, loses {harm}"[:150]
        print_row(_name(path), *map(sum, zip(*found.sizes, strict=True)), f"{found.gain:.0%}", verdict)
        if verdict == "ships":
            passed[path] = entry
    return passed


def ship(passed: dict[Path, Entry]) -> None:
    folder, records = Path(shipped.FOLDER), {_name(path): read_records(path) for path in passed}
    FIXTURES.mkdir(exist_ok=True)
    for old in [*folder.glob("*.txt"), *FIXTURES.glob("*.jsonl.xz")]:
        old.unlink()
    rows = []
    for name, entry in zip(records, passed.values(), strict=True):
        (folder / f"{name}.txt").write_bytes(entry.as_file().encode())
        lines = "".join(json.dumps(case) + "\n" for case in records[name])
        (FIXTURES / f"{name}.jsonl.xz").write_bytes(lzma.compress(lines.encode()))
        rows.append(f"{json.dumps(name)}: {json.dumps(about(entry))}")
    (folder / "index.json").write_bytes(("{\n" + ",\n".join(rows) + "\n}\n").encode())


def _name(path: Path) -> str:
    return path.name.partition(".jsonl")[0]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("action", choices=["prompts", "ship"])
    parser.add_argument("formats", metavar="FORMATS", type=Path)
    parser.add_argument("folder", metavar="FOLDER", type=Path)
    parser.add_argument("--model", metavar="NAME", default="a language model", help="that wrote the replies")
    parser.add_argument("--dry-run", action="store_true", help="only print the table")
    arguments = parser.parse_args()
    if arguments.action == "prompts":
        write_prompts(arguments.formats, arguments.folder)
        return
    passed = judged(arguments.formats, arguments.folder, arguments.model)
    print(f"\n{len(passed)} pass.")
    if passed and not arguments.dry_run:
        ship(passed)


if __name__ == "__main__":
    main()
