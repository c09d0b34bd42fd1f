"""Restates ordinary Python in the subset that Monty runs. The names it brings in are defined under inside/.

This is a convenience, not a defence: whatever comes out of it is as untrusted as what went in.
"""

import ast
import math
import re
import warnings
from functools import lru_cache
from typing import NamedTuple

from extractor_sandbox.job import Failed

_SHIMMED_MODULES = {"re", "heapq", "io", "operator", "string"}
_SHIMMED_METHODS = {"splitlines", "translate", "union", "sub", "subn", "findall", "finditer"}
_SEARCHES = {"search", "match", "fullmatch"}
_MOST_ARGUMENTS = {"groups": 0, "update": 1} | dict.fromkeys(_SEARCHES, 1)  # that Monty's own method takes
# These take all of an iterator before anything else runs, so it may as well be a list.
_DRAINS = {"list", "tuple", "set", "frozenset", "dict", "sorted", "sum", "max", "min", "join", "Counter"}
_WRAPPERS = {"range", "len", "enumerate", "zip", "reversed", "min", "max"}
_EFFECTS = {"next", "add", "append", "extend", "insert", "pop", "popleft", "remove", "discard", "update", "setdefault"}
_METHODS = _SEARCHES | {name for kind in (str, list, dict, set) for name in dir(kind) if not name.startswith("_")}


class Restated(NamedTuple):
    source: str
    names: frozenset[str]  # of the variables and functions that the filter uses
    uses_data: bool  # it reads the INPUT as JSON, through DATA


@lru_cache(maxsize=64)
def restate(program: str) -> Restated:
    try:
        with warnings.catch_warnings(action="ignore"):  # "\d" outside a raw string
            tree = ast.parse(program)
        names = frozenset(node.id for node in ast.walk(tree) if isinstance(node, ast.Name))
        source = ast.unparse(ast.fix_missing_locations(_Restater(tree).visit(tree)))
    except SyntaxError as error:
        place = f"line {error.lineno}, `{(error.text or '').strip()[:200]}`"
        raise Failed("syntax", f"it is not valid Python: {error.msg} in {place}") from None
    except (ValueError, RecursionError, MemoryError) as error:
        raise Failed("syntax", f"it can't be parsed: {error}") from None
    if "LINES" in names:
        source = f"LINES = list(_lines())\n{source}"
    uses_data = "DATA" in names and not _sets_data_itself(program)
    if uses_data:
        source = f"DATA = json.loads(INPUT)\n{source}"
    return Restated(source, names, uses_data)


def _sets_data_itself(program: str) -> bool:
    """Whether its first line with DATA is an assignment that does not read it, as in a filter older than DATA."""
    for line in program.split("\n"):
        code = line.partition("#")[0]
        if re.search(r"\bDATA\b", code):
            return bool(re.match(r"\s*DATA\s*=(?!.*\bDATA\b)", code))
    return False


def may_see_line_ends(restated: str) -> bool:
    """Whether a text that the filter searches could end in LF, before which Monty's `$` does not match."""
    return bool(re.search(r"INPUT(?!\.splitlines\(\))|\\n(?!'\.join)|\b(?:json|pick|rows|chr|GOAL)\b", restated))


def _expression(source: str) -> ast.expr:
    return ast.parse(source, mode="eval").body


def _call(name: str, *arguments: ast.expr) -> ast.Call:
    return ast.Call(_expression(name), list(arguments), [])


def _yields(node: ast.AST) -> bool:
    """Whether it has a `yield` of its own, and not only in a function that it defines."""
    if isinstance(node, ast.Yield | ast.YieldFrom):
        return True
    children = ast.iter_child_nodes(node)
    return any(_yields(child) for child in children if not isinstance(child, ast.FunctionDef | ast.Lambda))


def _statements(lines: list[str]) -> list[ast.stmt]:
    return ast.parse("\n".join(lines)).body


def _lazy(node: ast.GeneratorExp) -> str:
    """The source of an iterator that computes each item only when it is asked for."""
    items = f"[{ast.unparse(node.elt)}]"
    for clause in reversed(node.generators):
        tests = "".join(f" if ({ast.unparse(test)})" for test in clause.ifs)
        step = f"[{items} for {ast.unparse(clause.target)} in [_item]{tests}]"
        items = f"_flat(_flat(_map(lambda _item: {step}, ({ast.unparse(clause.iter)}))))"
    return items


def _name(node: ast.AST) -> str | None:
    return getattr(node, "id", None) or getattr(node, "attr", None)


def _parses_date(node: ast.Attribute) -> bool:
    return node.attr == "fromisoformat" and _name(node.value) == "date"


class _Restater(ast.NodeTransformer):
    def __init__(self, tree: ast.AST) -> None:
        nodes = list(ast.walk(tree))
        calls = [node for node in nodes if isinstance(node, ast.Call)]
        self.in_generator = False
        # For each first argument, the name of the function that takes it.
        self.taker = {call.args[0]: _name(call.func) for call in calls if call.args}
        # The names that are used in any other way than in a call whose result is taken whole.
        drained = {call.func for call in calls if self._is_drained(call)}
        self.loose = {_name(node) for node in nodes if node not in drained}
        # The functions whose calls may change something.
        self.effects = _EFFECTS | {node.name for node in nodes if isinstance(node, ast.FunctionDef)}
        self.shimmed = set(_SHIMMED_METHODS)
        if "compile" in map(_name, nodes):  # `split` may then be a pattern's
            self.shimmed.add("split")

    def _needs_shim(self, method: str, call: ast.Call) -> bool:
        """Whether our version of the method is called. A search of one line, the hot path, stays Monty's own."""
        if method in _SEARCHES and any(ast.unparse(argument) == "INPUT" for argument in call.args):
            return True
        arguments = len(call.args) + len(call.keywords)
        return method in self.shimmed or arguments > _MOST_ARGUMENTS.get(method, math.inf)

    def _is_drained(self, node: ast.expr) -> bool:
        return self.taker.get(node) in _DRAINS

    def visit_Import(self, node: ast.Import) -> list[ast.stmt]:
        lines = []
        for alias in node.names:
            if alias.name in _SHIMMED_MODULES:
                lines.append(f"{alias.asname or alias.name} = _modules[{alias.name!r}]")
            else:
                lines.append(f"import {ast.unparse(alias)}")
        return _statements(lines)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> list[ast.stmt]:
        if node.module == "__future__":
            return [ast.Pass()]
        lines = []
        for alias in node.names:
            name = alias.asname or alias.name
            if node.module in _SHIMMED_MODULES:
                lines.append(f"{name} = _modules[{node.module!r}].{alias.name}")
            elif alias.name == "OrderedDict":
                lines.append(f"{name} = dict")
            else:
                lines.append(ast.unparse(ast.ImportFrom(node.module, [alias], node.level)))
        return _statements(lines)

    def visit_Delete(self, node: ast.Delete) -> list[ast.stmt]:
        lines = []
        for target in map(self.visit, node.targets):
            if not isinstance(target, ast.Subscript):
                lines.append(f"{ast.unparse(target)} = None")
            elif isinstance(target.slice, ast.Slice):
                lines.append(f"{ast.unparse(target)} = []")
            else:
                lines.append(f"({ast.unparse(target.value)}).pop(({ast.unparse(target.slice)}))")
        return _statements(lines)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> ast.expr:
        """Monty makes a list of it. Where that could show, each clause becomes a lazy step, which is slower."""
        taker = self.taker.get(node)
        parts = list(ast.walk(node))
        if taker in ("any", "all") and any(isinstance(part, ast.NamedExpr) for part in parts):
            raise Failed("syntax", f"`:=` within {taker}() can't be run here: write a loop")
        has_effects = not self.effects.isdisjoint(map(_name, parts))
        is_pure = taker in ("any", "all", "next") and not has_effects and len(node.generators) == 1
        source = node.generators[0].iter
        names = {part.id for part in ast.walk(source) if isinstance(part, ast.Name)}
        self.generic_visit(node)
        if self._is_drained(node):
            return node
        if not is_pure:
            return _expression(_lazy(node))
        # A list will do, unless making it would use up an iterator.
        checks = [f"isinstance({name}, _SETTLED)" for name in sorted(names - _WRAPPERS)]
        is_safe = " and ".join(checks) or "True"
        return _expression(f"_iter({ast.unparse(node)}) if {is_safe} else {_lazy(node)}")

    def visit_FunctionDef(self, node: ast.FunctionDef) -> ast.stmt:
        """A generator runs to its end at once, so it is refused unless Python would do the same."""
        outer = self.in_generator
        self.in_generator = _yields(node)
        if self.in_generator and (node.name in self.loose or node.decorator_list):
            raise Failed("syntax", f"a generator can't be paused here: write each call as list({node.name}(...))")
        if self.in_generator:
            node.body = [*ast.parse("_yielded = []").body, *node.body, ast.Return(None)]
        self.generic_visit(node)
        self.in_generator = outer
        return node

    def visit_Return(self, node: ast.Return) -> ast.AST:
        return ast.Return(_expression("_yielded")) if self.in_generator else self.generic_visit(node)

    def visit_Yield(self, node: ast.Yield) -> ast.expr:
        return _call("_yielded.append", self.visit(node.value or ast.Constant(None)))

    def visit_YieldFrom(self, node: ast.YieldFrom) -> ast.expr:
        return _call("_yielded.extend", self.visit(node.value))

    def visit_Call(self, node: ast.Call) -> ast.AST:
        method = node.func
        if ast.unparse(method) in ("exit", "sys.exit", "SystemExit"):
            return _call("_exit")
        if not isinstance(method, ast.Attribute) or ast.unparse(method.value) == "str" or _parses_date(method):
            return self.generic_visit(node)
        node.func = self.visit(method.value)  # keeps visit_Attribute off a method that is being called
        self.generic_visit(node)
        owner = method.value = node.func
        if ast.unparse(owner) != "re" and self._needs_shim(method.attr, node):
            return ast.Call(_expression(f"_method_{method.attr}"), [owner, *node.args], node.keywords)
        node.func = method
        return node

    def visit_Attribute(self, node: ast.Attribute) -> ast.expr:
        """Monty has no `counts.get` or `str.strip` as a value, and no `date.fromisoformat` at all."""
        if _parses_date(node):
            return _expression("_date_fromisoformat")
        self.generic_visit(node)
        if node.attr not in _METHODS or not isinstance(node.ctx, ast.Load):
            return node
        if node.attr == "maketrans":
            return _expression("_maketrans")
        unbound = _expression(f"lambda owner, *rest, **named: owner.{node.attr}(*rest, **named)")
        if ast.unparse(node.value) == "str":
            return unbound
        return _call("_bound", node.value, ast.Constant(node.attr), unbound)
