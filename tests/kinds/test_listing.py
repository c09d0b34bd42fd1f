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


@pytest.mark.parametrize("budget", [None, 150, 600])
def test_every_entry_is_shown_or_counted(budget):
    data = fixture("search/find")
    text = reduce(data, budget=budget).text
    counted = sum(map(int, re.findall(rb"(?m)^\[cut [\d-]+: (\d+) ", text)))
    assert counted > 0
    assert counted + len(re.findall(rb"(?m)^node_modules", text)) == data.count(b"\n")


def test_the_goal_picks_entries():
    assert "package177/lib/file3.js" in reduce("".join(VENDORED + OURS), goal="package177", budget=300).text


def test_an_entry_of_ls_keeps_the_heading_of_its_folder():
    folders = [f"./part{n}:\n" + "".join(f"file{n}x{m}.py\n" for m in range(30)) for n in range(40)]
    text = reduce("\n".join(folders), goal="file31x17", budget=200).text
    assert re.findall(r"part(\d+):", text.partition("file31x17.py")[0])[-1] == "31"


def test_an_entry_of_a_tree_keeps_the_folders_above_it():
    lines = [".\n"]
    for n in range(40):
        lines += [f"├── part{n}\n", f"│   └── lib{n}\n", *(f"│       ├── file{n}x{m}.py\n" for m in range(20))]
    text = reduce("".join(lines) + "\n80 directories, 800 files\n", goal="file31x17", budget=250).text
    assert all(part in text for part in ("├── part31\n", "└── lib31\n", "file31x17.py", "80 directories, 800 files"))


@pytest.mark.parametrize(("usual", "rare"), [(" M ", " D "), ("\tmodified:   ", "\tdeleted:    ")])
def test_a_rare_status_is_kept(usual, rare):
    lines = [(rare if n == 503 else usual) + path[2:] for n, path in enumerate(VENDORED)]
    assert lines[503] in reduce("".join(lines), budget=200).text


@pytest.mark.parametrize("form", [" 2148305   4 -rw-r--r--   1 me  me   93 Jan  2 08:16 {}\n", " {:50} |  12 ++--\n"])
def test_paths_among_other_columns_are_taken_by_folder(form):
    text = reduce("".join(form.format(path.strip()) for path in VENDORED + OURS), budget=400).text
    assert "./src/cart.js" in text and " folders]" in text


def test_sorted_names_are_a_listing():
    names = sorted(
        f"{tool}-{part}{n}\n" for tool in ("git", "pg", "x86") for part in ("add", "dump") for n in range(99)
    )
    assert "more in this folder]" in reduce("".join(names), budget=100).text
