"""Imports point one way, also those inside functions."""

import ast
from graphlib import TopologicalSorter
from pathlib import Path

ROOT = Path(__file__).parent.parent
# From the top. A module imports from its own package, and from the layers below.
LAYERS = [
    ["__main__"],
    ["cli"],
    ["integrations", "reports"],
    ["extractor", "gateway.tool"],  # the public calls; the tool keeps the name under which users import it
    ["shortcuts"],
    ["reducer"],
    ["gateway", "excerpt"],
    ["answers"],
    ["filters"],
    ["pipeline"],
    ["pins", "trigger"],
    ["engine"],
    ["markers", "agents", "store"],
    ["core", "prices"],
    ["errors", "version", "extractor_sandbox", "extractor_verify"],
]
DEPTHS = {part: depth for depth, layer in enumerate(LAYERS) for part in layer}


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


def part_of(module):
    name = module.removeprefix("extractor.")
    return name if name in DEPTHS else name.partition(".")[0]


def test_imports_point_down():
    pairs = [(part_of(module), part_of(other), module, other) for module in IMPORTS for other in IMPORTS[module]]
    assert pairs
    assert [names for one, other, *names in pairs if one != other and DEPTHS[one] >= DEPTHS[other]] == []


def test_no_module_is_loaded_by_its_name():
    for module, tree in TREES.items():
        names = {getattr(node, field, None) for node in ast.walk(tree) for field in ("id", "attr", "name")}
        assert names.isdisjoint({"import_module", "__import__"}), module


def test_no_imports_form_a_circle():
    TopologicalSorter(IMPORTS).prepare()
