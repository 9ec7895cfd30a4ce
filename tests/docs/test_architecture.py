"""The files and functions that docs/architecture.md names are there."""

import ast
import re
import tomllib

import pytest

from tests.conftest import ROOT

PACKAGE = ROOT / "src" / "memgraph"
PAGE = (ROOT / "docs" / "architecture.md").read_text("utf-8")
PATHS = re.findall(r"`([\w/]+(?:\.py|/))`", PAGE)
FUNCTIONS = re.findall(r"`([\w.]+)`\s+in\s+`([\w/]+\.py)`", PAGE)


def definitions(node):
    kinds = ast.ClassDef | ast.FunctionDef
    return {own.name: own for own in node.body if isinstance(own, kinds)}


def test_every_path_exists():
    assert PATHS and [path for path in PATHS if not (PACKAGE / path).exists()] == []


def test_every_step_of_the_trace_names_a_function():
    steps = re.findall(r"(?m)^\d+\. ", PAGE.partition("## The graphs")[0])
    assert len(FUNCTIONS) >= len(steps) > 0


@pytest.mark.parametrize(("name", "path"), FUNCTIONS)
def test_each_function_is_in_its_file(name, path):
    node = ast.parse((PACKAGE / path).read_text("utf-8"))
    for part in name.split("."):
        assert part in definitions(node)
        node = definitions(node)[part]


def test_the_table_has_the_layers_that_are_enforced_in_their_order():
    settings = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))
    contract = settings["tool"]["importlinter"]["contracts"][0]
    enforced = re.findall(r"\w+", " ".join(contract["layers"]))
    table = PAGE.partition("## The layers")[2].partition("\n## ")[0]
    first_cells = " ".join(re.findall(r"(?m)^\| ([^|]+)", table))
    assert re.findall(r"`(\w+)", first_cells) == enforced
