"""Long runs, on a clock that the test moves."""

import random
from types import SimpleNamespace

import pytest

from extractor import Reducer
from extractor.core.options import Options
from extractor.core.tokens import estimate
from extractor.integrations import live

ERROR = "src/cart.c:17:5: error: 'totl' undeclared (first use in this function)"
BUILD = [f"[{n}/3600] Compiling src/module_{n}/unit_{n}.c -o unit.o" for n in range(3600)]
WORDS = ["".join(random.Random(n).sample("abcdefghiklmnoprstu", 3 + n % 6)) for n in range(500)]
NOISY = ["ERROR " * (n % 9 == 0) + " ".join(random.Random(n).sample(WORDS, 8)) for n in range(3600)]


@pytest.fixture
def shown(monkeypatch, capsys):
    def run(lines, seconds):
        now = 1.0
        monkeypatch.setattr(live, "time", SimpleNamespace(monotonic=lambda: now))

        def chunks():
            nonlocal now
            for line in [*lines[:1800], ERROR, *lines[1800:], "make: *** [all] Error 2"]:
                now += seconds / len(lines)
                yield f"{line}\n".encode()

        live.Live(Reducer(), Options(), pytest.fail, in_parts=True).show(chunks())
        return capsys.readouterr().out

    return run


def test_a_minutes_build_fits_what_any_host_lets_through(shown):
    text = shown(BUILD, 60)
    assert ERROR in text and len(text) < 10_000


@pytest.mark.parametrize(
    ("lines", "seconds"), [(BUILD, 3600), (NOISY, 60), (NOISY, 600)], ids=["slow", "noisy", "both"]
)
def test_a_long_run_stays_under_the_ceiling(shown, lines, seconds):
    text = shown(lines, seconds)
    assert ERROR in text and "make: ***" in text and estimate(text.encode()) < 22_500


def test_a_store_that_fails_loses_nothing(shown, store_folder):
    store_folder.touch()
    assert len(shown(BUILD, 60).splitlines()) == len(BUILD) + 2
