"""No module needs itself by way of others, not even through an import that is made late."""

import ast
from graphlib import TopologicalSorter

from helpers import ROOT


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text())):
        if isinstance(node, ast.ImportFrom):
            yield node.module
            yield from (f"{node.module}.{alias.name}" for alias in node.names)


def test_imports_make_no_circle():
    graph = {
        ".".join(path.relative_to(ROOT).with_suffix("").parts): set(imported_by(path))
        for path in ROOT.glob("spamnb/**/*.py")
    }
    order = [*TopologicalSorter(graph).static_order()]  # it raises on a circle, and names it
    assert order.index("spamnb.bayes.counts") < order.index("spamnb.cli.classify")
