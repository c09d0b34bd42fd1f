import re

import pytest

from extractor import reduce
from tests.support import fixture

VENDORED = [f"./node_modules/package{n}/lib/file{m}.js\n" for n in range(200) for m in range(5)]
OURS = ["./package.json\n", "./src/cart.js\n", "./src/index.js\n", "./tests/cart.test.js\n"]


@pytest.mark.parametrize("budget", [None, 300])
def test_a_crowded_folder_does_not_hide_the_others(budget):
    text = reduce("".join(VENDORED + OURS), budget=budget).text
    assert all(line in text for line in [*OURS, VENDORED[0]])


@pytest.mark.parametrize("budget", [150, 600])
def test_every_entry_is_shown_or_counted(budget):
    data = fixture("search/find")
    text = reduce(data, budget=budget).text
    counted = sum(map(int, re.findall(rb"(?m)^\[cut [\d-]+: (\d+) ", text)))
    assert counted > 0
    for first, last, count in re.findall(rb"(?m)^\[cut (\d+)-(\d+): (\d+) in", text):
        assert int(count) == int(last) - int(first) + 1


def test_the_goal_picks_entries():
    assert "package177/lib/file3.js" in reduce("".join(VENDORED + OURS), goal="package177", budget=300).text


def test_an_entry_of_ls_keeps_the_heading_of_its_folder():
    folders = [f"./part{n}:\n" + "".join(f"file{n}x{m}.py\n" for m in range(30)) for n in range(40)]
    text = reduce("\n".join(folders), goal="file31x17", budget=200).text
    assert re.findall(r"part(\d+):", text.partition("file31x17.py")[0])[-1] == "31"


@pytest.mark.parametrize(("usual", "rare"), [(" M ", " D "), ("\tmodified:   ", "\tdeleted:    ")])
def test_a_rare_status_is_kept(usual, rare):
    lines = [(rare if n == 503 else usual) + path[2:] for n, path in enumerate(VENDORED)]
    assert lines[503] in reduce("".join(lines), budget=200).text


@pytest.mark.parametrize("form", [" 2148305   4 -rw-r--r--   1 me  me   93 Jan  2 08:16 {}\n", " {:50} |  12 ++--\n"])
def test_paths_among_other_columns_are_taken_by_folder(form):
    text = reduce("".join(form.format(path.strip()) for path in VENDORED + OURS), budget=400).text
    assert "./src/cart.js" in text and " folders]" in text


def test_every_name_stays_while_it_fits():
    data = fixture("search/find")
    text = reduce(data).text
    assert re.findall(rb"(?m)/([^/\n]+)$", text.rpartition(b"[kept")[0]) == re.findall(rb"(?m)/([^/\n]+)$", data)
    assert len(text) < len(data) * 0.6


def test_du_keeps_the_largest_and_the_top_folders():
    rows = [f"{'1.5G' if n == 1234 else f'{n % 90}K'}\t./lib/part{n // 30}/sub{n}\n" for n in range(3000)]
    text = reduce("".join([*rows[:1500], "4K\t./docs\n", *rows[1500:], "1.7G\t./lib\n1.7G\t.\n"])).text
    assert all(part in text for part in ("1.5G\t", "sub1234", "4K\t./docs\n", "1.7G\t.\n"))


def test_each_section_of_many_settings_is_shown():
    lines = [f"net.eth{n}.option{m} = {m}\n" for n in range(60) for m in range(30)]
    text = "".join(["abi.calls = 1\n", *lines, "vm.swappiness = 60\n"])
    assert all(part in reduce(text).text for part in ("abi.calls = 1", "net.eth41.option0", "vm.swappiness = 60"))
    assert reduce(text, goal="swappiness").text.count(" = ") < 10


def test_every_top_level_entry_is_shown():
    top = [f"./note{n}.md\n" for n in range(40)]
    text = reduce("".join([".\n", *VENDORED, *top])).text
    assert all(line[1:] in text for line in top)


def test_truncated_matches_of_a_pattern_all_stay():
    found = "".join(f"app{n}/sub/test_view_{n}.py\n" for n in range(150)) + "(Results are truncated.)\n"
    text = reduce(found, command="find . -name 'test_*'").text
    assert all(f"test_view_{n}.py" in text for n in range(150))


def test_a_tree_that_the_host_truncated_gives_its_shape():
    folders = [f"./app{n}:\n" + "".join(f"view_{n}_{m}.py\n" for m in range(6)) for n in range(50)]
    listed = "\n".join([".:", *(f"app{n}" for n in range(50)), "", *folders])
    assert reduce(listed, command="ls -R").text == listed
    text = reduce(listed + "... [4000 lines truncated] ...\n", command="ls -R").text
    assert "[4000 lines truncated]" in text and "\napp7\n" in text and len(text) < len(listed) / 2
