"""Measure how much logic some folders hold, and how densely it is written.

Logic is counted as the expressions and statements of the syntax tree, so joining or splitting lines doesn't change it.
"""

import argparse
import ast
from pathlib import Path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path, metavar="FOLDER")
    nodes = 0
    lines = 0
    for folder in parser.parse_args().folders:
        for path in folder.rglob("*.py"):
            source = path.read_text(encoding="utf-8")
            nodes += len([node for node in ast.walk(ast.parse(source)) if isinstance(node, (ast.expr, ast.stmt))])
            lines += len([line for line in source.split("\n") if line.strip()])
    if not lines:
        parser.error("these folders hold no Python code")
    print(f"{nodes:,} syntax nodes in {lines:,} lines that are not blank: {nodes / lines:.1f} a line")


if __name__ == "__main__":
    main()
