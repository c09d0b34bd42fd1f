"""What holds for every syntax of text: recognition, budgets, encodings and damaged input."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from extractor import reduce
from extractor.agents.calls import parse_command
from extractor.core.output import Output
from extractor.core.tokens import estimate
from extractor.engine import syntax_of
from tests.support import FIXTURES, ROOT, failed_run, fixture

KINDS = {
    "diffs/git-diff-lock-file": "diff",
    "diffs/git-log-p": "diff",
    "markup/junit": "xml",
    "markup/page": "html",
    "trees/npm-ls": "lines",
    "trees/terraform-plan": "lines",
    "prose/runbook": "prose",
    "search/find": "lines",
    "search/grep-context": "lines",
    "search/grep-rn": "lines",
    "search/ls-lR": "lines",
    "source/python": "source",
    "source/python-numbered": "source",
    "source/typescript": "source",
    "tables/dpkg": "lines",
    "tables/orders-csv": "table",
    "tables/ps": "table",
    "tables/psql": "table",
}
COMMANDS = {"trees/terraform-plan": "terraform plan"}  # it looks like source code
FILES = {
    "go": "func Step{n}(c *Cart) error {{\n\tif c.Total > {n} {{\n\t\treturn ErrFull\n\t}}\n\treturn nil\n}}\n\n",
    "rust": "pub fn step_{n}(cart: &Cart) -> u32 {{\n    let total = cart.total();\n    total + {n}\n}}\n\n",
    "c": "static int\nstep_{n}(struct cart *c)\n{{\n\tlog_error(c);\n\treturn c->total;\n}}\n\n",
    "java": "    public int step{n}(Cart cart) {{\n        throw new IllegalStateException();\n    }}\n\n",
    "shell": 'step_{n}() {{\n  mkdir -p "$out"\n  if [ -f "$1" ]; then\n    echo "ERROR: {n}"\n  fi\n}}\n',
    "yaml": "job{n}:\n  image: python\n  script:\n    - pytest -q tests\n  retries: {n}\n",
    "toml": '[tool.step{n}]\nname = "step"\nretries = {n}\n\n',
    "html": '<div class="row">\n  <a href="/item/{n}">Item {n}</a>\n</div>\n',
    "css": ".item-{n} {{\n  color: red;\n  margin: {n}px;\n}}\n",
    "sql": "CREATE TABLE step_{n} (\n  id integer PRIMARY KEY,\n  name text NOT NULL\n);\n",
    "constants": "LIMIT_{n} = {n}\n",
    "markdown": "## Step {n}\n\nRun the installer again and wait until it is done.\n\n```\nmake install\n```\n\n",
    "chinese": "第{n}节介绍如何配置数据库连接，以及出现问题时应当怎样处理。\n\n",
    "russian": "В разделе {n} описано, как настроить подключение к базе данных.\n\n",
}
LOG_LINES = [
    "Processing record {n} of the import, and all is well.",
    "{n}: worker finished its job",
    "level=info msg=served path=/cart/{n} status=200",
    "ts={n} event=served status=200",
    "step {n}: loss=0.{n}, lr=0.001,",
    "progress: {n}",
    "Compiling part{n}.c",
    "copying src/file{n}.py -> build/lib;",
    "    should add item {n} to the cart of a guest",
    "2026-03-04 12:00:07,{n},INFO,served",
    "12:00:07 | INFO | shop.cart:add:{n} | served",
    "src/cart.py:{n}:1: E302 expected 2 blank lines",
    "src/cart.c:{n}: warning: unused variable",
    "./cart.go:{n}:2: undefined: total",
    "tests/test_cart.py::test_case_{n}",
    "INFO  worker  served  request{n}",
    "main.serve(0x{n})\n\t/src/shop/main.go:{n} +0x1d",
    "     # ./spec/cart_spec.rb:{n}:in `block in <top>'",
    "#{n} [build 3/9] RUN make",
]


def kind(text, command=""):
    return syntax_of(Output(text if isinstance(text, bytes) else text.encode()), parse_command(command))


def repeated(form, count=150):
    return "".join(form.format(n=number) for number in range(1, count + 1))


@pytest.mark.parametrize("name", KINDS)
def test_fixtures_are_recognised_bare_and_wrapped(name):
    command = COMMANDS.get(name, "")
    assert kind(fixture(name), command) == KINDS[name]
    wrapped = b"<returncode>0</returncode>\n<output>\n" + fixture(name) + b"</output>"
    assert kind(wrapped, command) in ({"table", "lines"} if KINDS[name] == "table" else {KINDS[name]})


@pytest.mark.parametrize("path", sorted(FIXTURES.glob("logs/*.txt")), ids=lambda path: path.stem)
def test_logs_are_logs_whatever_the_command(path):
    assert {kind(path.read_bytes(), command) for command in ("", "make test", "cat build.log")} == {"lines"}


@pytest.mark.parametrize("line", LOG_LINES)
def test_a_log_that_resembles_a_file_is_no_file(line):
    assert kind(repeated(line + "\n", 400)) in ("lines", "table")


def test_a_failure_that_quotes_much_source_is_a_log():
    head, _, tail = failed_run(0).partition(">")
    assert kind(head + fixture("source/python").decode() * 3 + ">" + tail) == "lines"


@pytest.mark.parametrize("name", ["diffs/git-log-p", "tables/ps", "search/find", "search/grep-rn"])
def test_a_run_that_prints_another_kind_and_fails_is_a_log(name):
    assert kind(b"Running the checks\n" + fixture(name) + failed_run(0).encode()) == "lines"


@pytest.mark.parametrize("numbering", ["{1}", "{:6}\t{}", "{:6}→{}", "{}:{}", "{}: {}", "{:4} | {}"])
@pytest.mark.parametrize("language", FILES)
def test_a_file_or_a_slice_of_it_is_no_log(language, numbering):
    lines = [numbering.format(*pair) for pair in enumerate(repeated(FILES[language]).split("\n"), 1)]
    for part in (lines, ["Here is the file:", *lines[37:140]]):
        assert kind("\n".join(part)) in ("source", "prose", "xml", "html")


def test_our_own_modules_are_source():
    paths = [path for path in (ROOT / "extractor").rglob("*.py") if path.stat().st_size > 2500]
    assert paths
    assert [path for path in paths if kind(path.read_bytes()) not in ("source", "prose")] == []


@pytest.mark.parametrize("budget", [120, 300, 700])
@pytest.mark.parametrize("name", KINDS)
def test_budgets_hold(name, budget):
    result = reduce(fixture(name), budget=budget, goal="cart total")
    assert result.handle
    assert budget / 4 < estimate(result.text) <= budget * 1.08


@pytest.mark.parametrize("name", KINDS)
def test_crlf_and_a_bom_change_nothing(name):
    data = fixture(name)
    plain, windows = (reduce(form, budget=400).text for form in (data, b"\xef\xbb\xbf" + data.replace(b"\n", b"\r\n")))
    assert windows.replace(b"\r", b"").split(b"\n")[:-2] == plain.split(b"\n")[:-2]


@settings(max_examples=60)
@given(
    st.sampled_from(sorted(KINDS)),
    st.lists(st.tuples(st.integers(0, 3000), st.integers(0, 200), st.binary(max_size=8)), max_size=5),
    st.none() | st.integers(1, 900),
    st.text(max_size=20),
)
def test_damaged_outputs_are_reduced_or_declined(name, damage, budget, goal):
    data = fixture(name)[:9000]
    for start, length, filler in damage:
        data = data[:start] + filler + data[start + length :]
    reason = reduce(data, budget=budget, goal=goal).reason or ""
    assert "proof failed" not in reason
    assert "Error" not in reason


RUNS = {
    "curl -sv localhost/users": "*   Trying 127.0.0.1:80...\n* Connected to localhost port 80\n> GET /users HTTP/1.1\n"
    + "< HTTP/1.1 200 OK\n<\n[\n"
    + repeated('  {{\n    "id": {n},\n    "role": "member"\n  }},\n', 600),
    "gdb -batch -ex 'bt full' shop": "Program received signal SIGSEGV, Segmentation fault.\n"
    + repeated(
        "#{n}  0x0000555555556a36 in walk (item=0x10) at shop.c:97\n        next = 0x0\n        size = 0\n", 300
    ),
    "python -X importtime shop.py": "import time: self [us] | cumulative | imported package\n"
    + repeated("import time:       {n:4} |       {n:4} |   shop.part{n}\n", 700),
}


@pytest.mark.parametrize("command", RUNS)
def test_a_run_that_looks_like_code_is_reduced(command):
    for result in reduce(RUNS[command], command=command), reduce(RUNS[command]):
        assert result.tokens_after < 0.7 * result.tokens_before


def test_settings_that_a_command_prints_are_no_source():
    assert kind(repeated("net.core.limit_{n} = {n}\n"), "sysctl -a") == "lines"
