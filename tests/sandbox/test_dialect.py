"""Ordinary Python gives the same answer in the sandbox as in CPython."""

import json
import re

import pytest

from extractor_sandbox import Failed, run

PROGRAMS = [
    "x = next((n for n in [1, 2, 3] if n > 1), None), next((n for n in [] if n), 7)",
    "x = next(enumerate('a')), next(reversed([1, 2])), next(zip([1], [2])), dict(zip('a', 'b'))",
    "s, d = set(), {}\ns.update([1], [2])\nd.update({1: 2}, a=3)\nx = sorted(s), d",
    "g = (n for n in [1, 2])\nx = next(g), next(g)",
    "def g(n):\n  yield 1\n  if n:\n    return\n  yield from [2, 3]\nx = list(g(0)), list(g(1)), sum(g(0))",
    "it, x = iter(range(20)), []\nfor a in (n for n in it):\n  x.append(a)\n  next(it, None)",
    "it, x = iter('abcd'), []\nfor pair in enumerate(it):\n  x.append(pair)\n  next(it, None)",
    "l, x = [1, 2, 3], []\nfor (_, a), b in zip(enumerate(l), reversed(l)):\n  x += [a, b]\n  l[1] = 9",
    "s, x = set(), []\nfor a in (n for n in [1, 1, 2] if n not in s):\n  x.append(a)\n  s.add(a)",
    "it = iter([1, 2, 3, 4, 5])\nx = any(n > 1 for n in it), next(n for _, n in enumerate(it)), list(it)",
    "l = []\nx = any(l.append(n) or n for n in [1, 2]), l",
    "g = ((a, b) for a, c in [(1, 2), (3, 4)] if a for b in range(c) if b)\nx = next(g), list(g)",
    "x = any(re.search('b$', l) for l in ['a' * 6000 + 'b']), list(zip()), list(zip(*['ab', 'cd']))",
    "x = next((m[0] for l in ['a', 'a1'] if (m := re.search('[0-9]', l))), None)",
    "x = re.findall('[0-9]*', 'a1'), re.sub('b*', '_', 'ab'), re.split('^|a', 'a')",
    "def g():\n  def h():\n    return 5\n  yield h()\nx = list(g())",
    "d, l, n = {1: 2, 3: 4}, [1, 2, 3, 4], 1\ndel d[1], l[0], l[-1:], n\nx = d, l",
    "d = {'a': 2, 'b': 1}\nx = max(d, key=d.get), sorted(d, key=d.get)",
    "x = list(map(str.strip, [' a '])), sorted(['b', 'A'], key=str.lower), str.upper('a')",
    "x = []\nadd = x.append\nadd(1)",
    "x = list(filter(re.compile('a').search, ['a', 'b']))",
    "class A:\n  def __init__(self):\n    self.count = 0\na = A()\na.count += 1\nx = a.count",
    "from collections import namedtuple\nx = namedtuple('Row', 'index count')(1, 2).count",
    "from collections import Counter\nc = Counter(n for n in 'aab')\ndel c['b']\nx = max(c, key=c.get), len(c)",
    "from __future__ import annotations\nfrom collections import OrderedDict, deque\nx = list(OrderedDict(a=1))",
    "import heapq, math\nh = []\nfor n in 3, 1, 2:\n  heapq.heappush(h, n)\nx = heapq.heappop(h), heapq.nlargest(1, h)",
    "import heapq\nh = [1, 5, 2, 6, 7, 3]\nx = [heapq.heappop(h) for _ in range(4)], h, heapq.nlargest(-1, h)",
    "import heapq\nh = [n * 7 % 11 for n in range(20)]\nheapq.heapify(h)\nheapq.heappush(h, 1)\n"
    "x = heapq.heapreplace(h, 9), heapq.heappushpop(h, 4), heapq.heappushpop(h, -1), heapq.heappushpop([], 1), h",
    "p = re.compile('a$')\nx = [bool(p.search(l)) for l in 'a\\nb\\n'.splitlines(True)]",
    "x = re.compile(r'\\w', re.A).search('é'), re.compile('b*').split('ab'), 'a b c'.split(maxsplit=1)",
    "try:\n  x = re.compile('(')\nexcept re.error:\n  x = 'bad'",
    "x = [re.compile(p).findall('aabac', 1, 4) for p in ('a', '(a)b?', '(a)(b)?')]",
    "from operator import itemgetter\nx = sorted([(1, 2), (2, 1)], key=itemgetter(1))",
    "import csv, io\nx = list(csv.DictReader(io.StringIO('a,b\\n1,\"2,3\"\\n')))",
    "from datetime import date\nd = date.fromisoformat\nx = (d('2026-03-01') - date.fromisoformat('2026-02-01')).days",
    "import string\nx = 'a1b2'.translate(str.maketrans('a', 'c', string.digits))",
    "x = sorted({1}.union([2], {3})), 'a\\n\\nb\\n'.splitlines(), 'a\\nb'.splitlines(keepends=True)",
    "x = re.sub('a+', lambda m: str(len(m[0])), 'aabab'), re.compile('a').sub(lambda m: 'c', 'aba', 1)",
    "p = re.compile(r'(A)\\w{1,900}', re.I)\nx = p.match('ab')[1], p.search('c'), p.sub('', 'ab'), p.split('-ab')",
    "x = re.match(r'\\s*(\\S.*?)\\(\\d+,\\d+\\): (?:error|warning|info) (\\w+): ', 'f(1,2): info A: ').groups()",
    "x = re.subn('a', 'b', 'aa'), re.sub('(a)', r'\\1y\\t', 'a'), re.sub('(a)', r'\\1y', 'a', flags=re.I)",
    "import re as r\nfrom re import search, X\nx = r.compile('a b',r.X).match('ab')[0], search('a','a',X)[0]",
    "p = re.compile('(?P<n>a)(b)?')\nx = p.search('aca', 1).span('n'), p.match('ca', pos=1).groups('')",
    "x = re.search('(a)(b)?', 'a').groups('-'), next(re.finditer('a', 'ba')).start()",
    "x = f'{ {1: 2}.get(1):>3} {\"a\"!r}'",
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_same_answer_as_cpython(program):
    names = {"re": re, "json": json}
    exec(program, names)
    assert run(program + "\nOUTPUT = repr(x)", b"").decode() == repr(names["x"])


@pytest.mark.parametrize(
    ("program", "advice"),
    [
        ("def g(it):\n  yield from it\nit = iter('abcd')\nfor a in g(it):\n  next(it)", "list(g(...))"),
        ("def g():\n  yield 1\nh = g\nx = list(h())", "list(g(...))"),
        ("m = None\nx = any((m := n) for n in [1, 2])", "write a loop"),
    ],
)
def test_what_would_run_differently_is_refused(program, advice):
    with pytest.raises(Failed, match=re.escape(advice)):
        run(program + "\nOUTPUT = ''", b"")


@pytest.mark.parametrize("padding", [0, 6000], ids=["in Monty", "on the host"])
@pytest.mark.parametrize(
    "pattern", ["a$", r"(?a)\w+", r"(\d)(x)?", r"(?<=é)\d", "(?m)^b", r"(?i)B|\d", r"\w{1,300}a", "(?P<n>b)", "q*"]
)
def test_regex_helpers_agree_with_python_on_both_engines(pattern, padding):
    text = " " * padding + "é1 2x\nb ba\n"
    program = f"p = {pattern!r}\nOUTPUT = repr((re_sub(p, r'<\\g<0>>', INPUT), re_findall(p, INPUT), "
    program += "re_split(p, INPUT), re_match(p, INPUT), [m.span() for m in re.finditer(p, INPUT)]))"
    expected = (
        re.sub(pattern, r"<\g<0>>", text),
        re.findall(pattern, text),
        re.split(pattern, text),
        bool(re.search(pattern, text)),
        [match.span() for match in re.finditer(pattern, text)],
    )
    assert run(program, text.encode()).decode() == repr(expected)


@pytest.mark.parametrize("as_json", [False, True])
@pytest.mark.parametrize("pattern", [r"^\w+$", r"a\W", r"a\s", r"a\S+b", r"a\b", r"a\B", r"a[^\W\d]", r"a[]\s\w-]b"])
def test_classes_agree_with_python_on_rare_characters(pattern, as_json):
    lines = [f"a{one}b" for one in "x ²½\u0301\u093f\ufe0f\u200d\u203f\u24b6\x1c\x85\xa0é_-\U0001d167\U0001f130"]
    program = f"p = re.compile({pattern!r})\nlines = {'json.loads(INPUT)' if as_json else 'LINES'}\n"
    program += "found = [i for i, line in enumerate(lines) if p.search(line)]\n"
    program += f"OUTPUT = repr([found, {'found' if as_json else 'grep(p)'}, [len(p.sub('', line)) for line in lines]])"
    found = [index for index, line in enumerate(lines) if re.search(pattern, line)]
    expected = [found, found, [len(re.sub(pattern, "", line)) for line in lines]]
    assert run(program, (json.dumps(lines) if as_json else "\n".join(lines)).encode()).decode() == repr(expected)


def test_lookaround_on_a_whole_large_text():
    text = b"filler line\n" * 100_000 + b"an error\n"
    assert run("OUTPUT = re.compile(r'(?<!x)error(?!s)').search(INPUT)[0]", text) == b"error"


def test_only_lf_ends_a_line():
    text = "a\x0cb\u2028c\nd\n".encode()
    assert run("OUTPUT = INPUT.splitlines()[0]", text) == text[:-3]


@pytest.mark.parametrize("leave", ["exit()", "raise SystemExit(0)", "import sys\nsys.exit(0)"])
def test_a_program_may_leave_early(leave):
    assert run(f"OUTPUT = 'a'\n{leave}\nOUTPUT = 'b'", b"") == b"a"
