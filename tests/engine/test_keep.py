import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from extractor import pipeline
from extractor.agents.calls import parse_command
from extractor.core.limits import Limit
from extractor.core.options import Options
from extractor.kinds.keep import all_of, best_of, counted


def job_for(text, room=4000, command=""):
    job = pipeline.judge(text.encode(), Options(call=parse_command(command)))
    return job._replace(limit=Limit(room, room, room), pinned=())


def shown(job, proposal):
    result = pipeline.prove(job, proposal, "x1")
    assert "proof" not in (result.reason or "")
    return result.text.decode()


def folded(text, **settings):
    job = job_for(text, **settings)
    return shown(job, all_of(job, range(len(job.output))))


def unfolded_paths(lines):
    """What a reader makes of a folded list of paths."""
    above = ""
    for line in lines:
        if line.startswith("…/"):
            line = above.rpartition("/")[0] + line[1:]
        elif line.startswith("…:"):
            line = above.partition(":")[0] + line[1:]
        yield (above := line)


NAMES = st.sampled_from(["src", "warehouse", "inventory_service", "módulo", "v1.2", "a"])


@given(st.lists(st.tuples(st.lists(NAMES, min_size=2, max_size=5), st.integers(1, 4)), min_size=10, max_size=40))
def test_a_reader_can_restore_every_folded_path(folders):
    lines = [
        f"{'/'.join(folder)}/file_{number}.py:{row}"
        for folder, files in folders
        for number in range(files)
        for row in range(1, 5)
    ]
    result = folded("\n".join(lines) + "\n", room=50_000).splitlines()
    assert list(unfolded_paths(line for line in result if not line.startswith("[kept"))) == lines


def test_a_message_is_folded_only_if_its_code_last_had_the_same():
    types = ["tuple", "tuple", "list", "list", "tuple"] * 20
    text = "".join(f"src/shop/cart.py:{n}:9: UP006 Use `{t}` for this type annotation\n" for n, t in enumerate(types))
    result = folded(text)
    assert "\n…:1:9: UP006 …\n…:2:9: UP006 Use `list` for this type annotation\n…:3:9: UP006 …\n" in result
    assert "… is as above" in result


def test_a_message_is_spelled_out_after_a_long_line_gave_its_code_another():
    lines = [f"src/shop/cart.py:{n}:9: UP006 Use `tuple` for this type annotation\n" for n in range(100)]
    lines[50] = "src/shop/cart.py:50:9: UP006 Use " + "one type or another " * 60 + "\n"
    assert lines[50] + lines[51] + "…:52:9: UP006 …\n" in folded("".join(lines))


def test_values_and_small_outputs_are_not_folded():
    rows = "".join(f"{n:>6}   {n * 37 % 1000:>8}   64 B/op   1 allocs/op\n" for n in range(150))
    small = "".join(f"src/shop/warehouse/cart.py:{n}: the same message again\n" for n in range(20))
    assert folded(rows) == rows
    assert folded(small) == small


def test_what_is_read_from_a_file_stays_exact():
    text = "".join(f"src/shop/warehouse/file_{n}.py\n" for n in range(300))
    assert "…" in folded(text)
    assert folded(text, command="cat MANIFEST; make") == text


def test_equal_lines_are_counted():
    text = "start\n" + "waiting for the database to accept connections\n" * 400 + "end\n"
    assert "connections\n[cut 3-401: the line above, repeated]\nend\n" in folded(text)


def test_no_marker_costs_more_than_it_saves():
    job = job_for("first\n\nsecond\n" + "a line that is long enough to be worth a marker\n" * 30 + "last\n")
    assert shown(job, all_of(job, [0, 2, 33])).startswith("first\n\nsecond\n[cut 4-33]\nlast\n")


def test_too_much_is_refused():
    job = job_for("".join(f"{n * 7919} {n * 104729}\n" for n in range(3000)))
    assert all_of(job, range(3000)) is None


@pytest.mark.parametrize("room", [60, 300, 2000])
def test_records_are_kept_whole_and_within_the_limit(room):
    job = job_for("".join(f"order {n}\n  total {n * 31}\n  state open\n" for n in range(900)), room)
    result = shown(job, best_of(job, (range(first, first + 3) for first in range(0, 2700, 30))))
    assert result.count("order") == result.count("total") == result.count("state") > 0
    assert pipeline.estimate(re.sub(r"\[kept.*", "", result).encode()) <= room * 1.05


def test_counts():
    assert counted("aabbbcde") == "3 b, 2 a, 1 c, 2 others"
    assert counted([]) == ""
