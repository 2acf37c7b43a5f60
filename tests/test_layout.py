"""Imports point one way, so that a robot needs neither the trainer nor the simulator."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
THE_FOUR = {"goalie_sim", "goalie_perception", "goalie_policy", "goalie_drive"}
MAY_IMPORT = {
    "goalie_core": set(),
    **{package: {"goalie_core"} for package in THE_FOUR},
    "goalie_learning": {"goalie_core", *THE_FOUR},
}


@pytest.mark.parametrize("folder", sorted((ROOT / "src").iterdir()), ids=lambda path: path.name)
def test_a_package_imports_only_those_below_it_and_declares_them(folder):
    source = "\n".join(path.read_text() for path in (folder / folder.name).rglob("*.py"))
    imported = set(re.findall(r"^\s*(?:from|import) (goalie\w*)", source, re.MULTILINE))
    declared = set(re.findall(r"depend>(goalie\w*)<", (folder / "package.xml").read_text()))
    assert imported - {folder.name} == declared <= MAY_IMPORT[folder.name]


def test_the_top_package_has_no_loose_modules():
    assert {path.name for path in (ROOT / "goalie").glob("*.py")} == {"__init__.py", "__main__.py"}


def test_tests_do_not_import_benchmarks_and_nothing_else_imports_either():
    def importers(names, *folders):
        pattern = re.compile(rf"^\s*(from|import) ({names})\b", re.MULTILINE)
        files = (path for folder in folders for path in (ROOT / folder).rglob("*.py"))
        return [path.name for path in files if pattern.search(path.read_text())]

    assert "conftest.py" in importers("tests", "tests")
    assert not importers("benchmarks", "tests") + importers("benchmarks|tests", "goalie", "src")
