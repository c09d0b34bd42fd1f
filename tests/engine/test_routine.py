import pytest

from extractor.core.outcome import outcome_of
from extractor.core.output import Output
from extractor.engine.readers.lines import Lines
from extractor.engine.routine import NEWS as NO_ROUTINE
from extractor.engine.routine import sorts_of

ROUTINE = [
    "tests/test_cart.py::test_error_{n} PASSED                         [ 12%]",
    "test_error_{n} (shop.tests.CartTests) ... ok",
    "test cart::adds_{n} ... ok",
    "    ✓ rejects a failed payment {n} (3 ms)",
    "--- PASS: TestCart{n} (0.00s)",
    "ok {n} - adds a mug",
    "[       OK ] Cart.Adds{n} (0 ms)",
    "17: [       OK ] Cart.Adds{n} (0 ms)",
    "t/case_{n}.sh exit=0",
    "   Compiling shop-{n} v0.4.6",
    "[ 42%] Building C object CMakeFiles/app.dir/m{n}.c.o",
    "[{n}/90] gcc -O2 -Werror -c src/m.c -o m.o",
    "Get:{n} http://deb.example.com stable/main amd64 tree 2.1 [52 kB]",
    "2026-03-01T10:00:00Z [INFO] Downloading from central: https://example.com/{n}.pom",
    "npm http fetch GET 200 https://example.com/p{n} 31ms (cache miss)",
]
NEWS = [
    "BenchmarkSort/n={n}   1000   492.3 ns/op",
    "ok  \texample.com/shop/p{n}\t0.02s\tcoverage: 36.4% of statements",
    "host{n} latency=20.5 ok",
    "not ok {n} - adds a mug",
    "ok {n} - adds a mug # SKIP no database",
    "t/case_{n}.sh exit=1",
    "shard {n}: 3 failed, 9 passed",
    "Downloading p{n}.tar.gz failed",
    "checking consistency... notes{n}.rst: WARNING: document is in no toctree",
    "Checking orders{n}.csv: 12 rows without a price",
    "npm http fetch GET 404 https://example.com/p{n} 31ms",
    "Removing build/{n}.txt",
    "✓ dist/chunk{n}.js 14.2 kB",
    "{n}" + "0123456789abcdef" * 4,
    "epoch {n} loss=0.25",
]


def news(text):
    output = Output(text.encode())
    sorts = sorts_of(Lines(output), outcome_of(output))
    return [line.decode() for line, sort in zip(output.lines(), sorts, strict=True) if sort == NO_ROUTINE]


def many(form, count=20):
    return "".join(form.format(n=n) + "\n" for n in range(count))


@pytest.mark.parametrize("form", ROUTINE)
def test_known_forms_are_routine(form):
    assert news(many(form)) == []


@pytest.mark.parametrize("form", NEWS)
def test_results_and_trouble_are_news_however_many_there_are(form):
    assert len(news(many(form))) == 20


def test_a_few_lines_are_no_routine():
    assert len(news(many("Installing shop-{n}", 3))) == 3


def test_an_announcement_stays_only_above_news():
    text = many("=== RUN   TestA/{n}") + "    a_test.go:3: got 41\n" + many("--- PASS: TestA/{n} (0.00s)")
    assert news(text) == ["=== RUN   TestA/19", "    a_test.go:3: got 41"]


def test_library_frames_go_but_for_the_one_that_raised():
    frames = many('  File "/v/site-packages/db/m{n}.py", line 1, in run\n    step({n})', 3)
    kept = news(f'Traceback:\n  File "app.py", line 9, in main\n    save()\n{frames}KeyError: 1\n')
    assert kept[1:] == ['  File "app.py", line 9, in main', "    save()", *frames.splitlines()[-2:], "KeyError: 1"]
    frames = many("    at run (/app/node_modules/db/m{n}.js:1:2)", 3)
    kept = news(f"Error: closed\n{frames}    at save (app.js:9:1)\n")
    assert kept == ["Error: closed", frames.splitlines()[0], "    at save (app.js:9:1)"]


def test_a_repeated_block_goes_but_for_its_error():
    block = many("  step {n} of opening the connection to the orders database", 4) + "TimeoutError: no answer\n"
    assert news(f"first test\n{block}second test\n{block}")[-2:] == ["second test", "TimeoutError: no answer"]


def test_a_projects_own_deprecation_is_news_once():
    own, library = (
        "app/a{n}.py:4: DeprecationWarning: use get()",
        "  /v/site-packages/b.py:{n}: DeprecationWarning: old",
    )
    assert news(many(own) + many(library)) == [own.format(n=0)]
