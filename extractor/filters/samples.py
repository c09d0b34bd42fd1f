"""Checks a team's filters against saved outputs.

The samples of NAME.py are the files NAME/*.txt. Beside each, a file *.kept may hold the text that the filter must keep.
That text is the filter's and the guard's alone, so it does not change when the built-in writer does.
"""

from collections.abc import Iterator, Sequence
from difflib import unified_diff
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from extractor import pipeline
from extractor.core.call import Call
from extractor.core.options import Options
from extractor.core.proposal import Declined
from extractor.filters import matching, reuse
from extractor.filters.entry import Entry, read_folder

_MOST_DIFFERENCES = 20  # limit: lines of a diff


class Check(NamedTuple):
    name: str  # of the sample, or of the filter if none was run
    remark: str
    has_failed: bool = False
    differences: Sequence[str] = ()


def check_folder(folder: str, update: bool) -> Iterator[Check]:
    """The result of each filter on each of its samples. `update` saves what is kept as the expected text."""
    for entry in read_folder(folder):
        paths = sorted(Path(folder, entry.name).with_suffix("").glob("*.txt"))
        if entry.syntax_error:
            yield Check(entry.name, f"it is not valid Python: {entry.syntax_error}", has_failed=True)
        elif not paths:
            yield Check(entry.name, f"not run, as it has no samples in {entry.name.removesuffix('.py')}/*.txt")
        else:
            yield from (_check(entry, path, update) for path in paths)


def _check(entry: Entry, path: Path, update: bool) -> Check:
    name = f"{path.parent.name}/{path.name}"
    # A sample counts as the output of the filter's own command.
    call = Call(command=entry.command, programs=(*entry.declared("PROGRAMS"), *entry.programs.split()))
    job = pipeline.judge(path.read_bytes(), Options(entry.goal, call, rewrite=entry.rewrite))
    if matching.fit(entry._replace(command="*" if entry.command else ""), job) not in ("own", "sign"):
        return Check(name, "the filter would not be chosen: none of its signs is there", has_failed=True)
    answer = reuse.write(job, entry)
    if isinstance(answer, Declined):
        return Check(name, answer.reason, has_failed=True)
    kept = answer.rewritten or b"".join(job.output.text[start:end] for start, end in answer.spans)
    expected = path.with_suffix(".kept")
    if update:
        expected.write_bytes(kept)
    sizes = f"kept {len(kept):,} of {len(job.output.text):,} bytes"
    if not expected.exists():
        return Check(name, f"{sizes}; --update saves them as expected")
    if differences := _differences(expected.read_bytes().replace(b"\r\n", b"\n"), kept):
        return Check(name, f"what is kept differs from {expected.name}", has_failed=True, differences=differences)
    return Check(name, f"{sizes}, as expected")


def _differences(expected: bytes, kept: bytes) -> list[str]:
    old = expected.decode(errors="backslashreplace").split("\n")
    new = kept.decode(errors="backslashreplace").split("\n")
    return list(islice(unified_diff(old, new, "expected", "kept", n=0, lineterm=""), _MOST_DIFFERENCES))
