import pytest

from extractor import reduce
from tests.support import failed_run, fixture

DEFINITIONS = {
    "python": "@cached\ndef {name}(\n    cart,\n):\n    total = cart.total\n\n    return total * {n}\n",
    "go": "// Kept for callers.\nfunc (c *Cart) {name}() int {{\n\ttotal := c.total\n\treturn total * {n}\n}}\n",
    "rust": "pub fn {name}(cart: &Cart) -> u32 {{\n    let total = cart.total;\n    total * {n}\n}}\n",
    "c": "int {name}(struct cart *c)\n{{\n\tint total = c->total;\n#ifdef X\n\treturn total * {n};\n#endif\n}}\n",
    "java": "    public int {name}(Cart cart) {{\n        int sum = cart.total;\n        return sum * {n};\n    }}\n",
    "javascript": "const {name} = (cart) => {{\n  const total = cart.total;\n  return total * {n};\n}};\n",
    "ruby": "def {name}(cart)\n  total = cart.total\n  return total * {n}\nend\n",
    "yaml": "{name}:\n  image: python\n  env:\n    total: {n}\n",
    "toml": '[{name}]\nimage = "python"\ntotal = {n}\n',
}


@pytest.mark.parametrize("name", ["source/python", "source/python-numbered", "source/typescript"])
def test_source_is_unchanged_by_default(name):
    result = reduce(fixture(name))
    assert (result.text, result.handle) == (fixture(name), None)
    assert "source code" in result.reason


@pytest.mark.parametrize("budget", [None, 400])
@pytest.mark.parametrize("language", DEFINITIONS)
def test_the_named_definition_is_whole(language, budget):
    form = DEFINITIONS[language]
    parts = [form.format(name="applyCoupon" if n == 70 else f"step{n}", n=n) for n in range(120)]
    text = reduce("\n".join(parts), goal="apply_coupon is wrong", budget=budget).text
    assert parts[70] in text
    assert len(text) < 1600


def test_a_method_keeps_its_class_and_its_line_numbers():
    data = fixture("source/python-numbered")
    text = reduce(data, goal="release_expired frees too little", budget=400).text
    lines = data.split(b"\n")
    first = next(index for index, line in enumerate(lines) if b"def release_expired" in line)
    assert b"\n".join(lines[first : first + 5]) in text
    assert b"\tclass Warehouse:" in text


def test_a_budget_alone_gives_the_skeleton():
    text = reduce(fixture("source/typescript"), budget=400).text
    assert b"export class ShopClient {" in text
    assert b"export function spreadDiscount(" in text


def test_a_definition_too_long_to_fit_keeps_its_signature_and_the_lines_that_match():
    body = [f"    value_{n} = compute({n})\n" for n in range(400)]
    body[250] = "    deadline = now + timeout\n"
    text = reduce("def run(now):\n" + "".join(body), goal="the timeout is ignored", budget=200).text
    assert "def run(now):" in text
    assert "".join(body[249:252]) in text


def test_the_goal_is_found_in_a_huge_file():
    parts = [f"def step_{n}(cart):\n    return cart.total + {n}\n\n" for n in range(12_000)]
    assert parts[11_000].strip() in reduce("".join(parts), goal="step_11000", budget=300).text


def test_a_goal_that_matches_nothing_cuts_nothing():
    assert reduce(fixture("source/python"), goal="zebra").handle is None


def test_a_file_that_is_printed_beside_a_run_stays_exact():
    source = fixture("source/python")
    for data in source + failed_run(3000).encode(), failed_run(3000).encode() + source:
        result = reduce(data, command="cat warehouse.py; pytest -v")
        assert source in result.text
        assert result.tokens_after < result.tokens_before / 4


@pytest.mark.parametrize("command", [None, "cat steps.py"])
def test_past_the_ceiling_a_file_is_outlined(command):
    body = "".join(f"    value_{n} = compute(cart, {n})\n" for n in range(60))
    result = reduce("".join(f"def step_{n}(cart):\n{body}\n" for n in range(100)), command=command)
    assert all(f"def step_{n}(cart):" in result.text for n in range(100))
    assert result.tokens_after < 5000


def test_a_goal_finds_a_definition_in_a_blamed_file():
    lines = fixture("source/python").decode().splitlines()
    blame = [f"{n // 50:08x} (Dev 2026-03-04 12:00:07 +0000 {n + 1:3}) {line}\n" for n, line in enumerate(lines)]
    first = next(index for index, line in enumerate(lines) if "def release_expired" in line)
    text = reduce("".join(blame), goal="Who wrote release_expired?", budget=800).text
    assert all(line in text for line in lines[first : first + 5])


def test_a_bug_report_finds_its_function_in_a_wrapped_file():
    parts = [DEFINITIONS["python"].format(name="apply_coupon" if n == 70 else f"step{n}", n=n) for n in range(120)]
    wrapped = "<returncode>0</returncode>\n<output>\n" + "\n".join(parts) + "</output>"
    report = "A coupon is applied twice\n\nAdd a mug to the cart and enter a code. The total is too low."
    assert parts[70] in reduce(wrapped, goal=report, command="cat cart.py", budget=400).text


def test_within_a_budget_a_report_in_xml_keeps_its_rare_lines():
    cases = [f'  <testcase classname="Cart" name="t_{n}" time="0.0{n % 9}"/>\n' for n in range(400)]
    cases[222] = '  <testcase name="total">\n    <failure message="expected 3 but was 4"/>\n  </testcase>\n'
    assert "expected 3 but was 4" in reduce(f"<testsuite>\n{''.join(cases)}</testsuite>\n", budget=200).text
