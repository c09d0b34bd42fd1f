"""Imports point one way, also those inside functions."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent


def name_of(path):
    parts = path.relative_to(ROOT).with_suffix("").parts
    return ".".join(parts[parts[0] != "extractor" :]).removesuffix(".__init__")


TREES = {
    name_of(path): ast.parse(path.read_bytes())
    for folder in ("extractor", "sandbox/extractor_sandbox", "verify/extractor_verify")
    for path in (ROOT / folder).rglob("*.py")
}


def imported(node):
    """The full name of all that the code imports when it runs."""
    if isinstance(node, ast.Import):
        yield from (alias.name for alias in node.names)
    elif isinstance(node, ast.ImportFrom):
        assert not node.level, "imports are absolute"
        yield from (f"{node.module}.{alias.name}" for alias in node.names)
    is_for_types = isinstance(node, ast.If) and ast.unparse(node.test).endswith("TYPE_CHECKING")
    for child in node.orelse if is_for_types else ast.iter_child_nodes(node):
        yield from imported(child)


def module_of(name):
    return name if name in TREES or not name else module_of(name.rpartition(".")[0])


IMPORTS = {name: set(map(module_of, imported(tree))) - {"", name} for name, tree in TREES.items()}


def test_no_imports_form_a_circle():
    TopologicalSorter(IMPORTS).prepare()
