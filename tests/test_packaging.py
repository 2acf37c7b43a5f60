"""What a new user meets first: the wheel, the help, and the manual's commands."""

import json
import re
import shlex
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from goalie.cli import COMMANDS, parser
from goalie_core.table_file import load_table
from goalie_learning.imitation.settings import Imitation
from goalie_learning.recipes import Recipe
from tests.conftest import goalie

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *ROOT.glob("docs/*.md")]


def test_the_wheel_has_every_file_and_plays_outside_the_checkout(tmp_path, monkeypatch):
    build = [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path]
    subprocess.run(build, cwd=ROOT, check=True, capture_output=True)
    wheel = zipfile.ZipFile(next(tmp_path.glob("*.whl")))
    sources = {
        str(path.relative_to(package.parent))
        for package in [ROOT / "goalie", *ROOT.glob("src/*/goalie_*")]
        for path in package.rglob("*.*")
        if not re.search(r"__pycache__|\.egg-info", str(path))
    }
    assert sources <= set(wheel.namelist())
    assert sum(name.endswith(".launch.py") for name in wheel.namelist()) == 3
    wheel.extractall(tmp_path / "site")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"), prepend=":")
    result = goalie("sim", "--shots", 2, "--fast", "--json", cwd=tmp_path)
    assert json.loads(result.stdout)["saves"] == 2
    assert list((tmp_path / "site").rglob("*.nbi")), "the simulator that ran was the wheel's"


@pytest.mark.parametrize("name", COMMANDS)
def test_each_commands_help_ends_with_an_example_that_parses(name, capsys):
    with pytest.raises(SystemExit):
        parser().parse_args([name, "--help"])
    example = capsys.readouterr().out.splitlines()[-1].removeprefix("example: goalie ")
    assert parser().parse_args(example.split()).command.__name__ == f"goalie.cli.{name}"


def test_the_version_is_the_changelogs_and_every_packages():
    version = goalie("--version").stdout.split()[1]
    assert re.search(r"^## (.*)", (ROOT / "CHANGELOG.md").read_text(), re.MULTILINE)[1] == version
    for path in [
        ROOT / "package.xml",
        *ROOT.glob("src/*/package.xml"),
        *ROOT.glob("src/*/setup.py"),
    ]:
        assert version in path.read_text(), path


def test_the_reference_lists_every_setting():
    reference = (ROOT / "docs/reference.md").read_text()
    keys = {*Recipe.model_fields, *Imitation.model_fields} - {"method"}
    assert not [key for key in keys if f"`{key}`" not in reference]


def test_help_loads_no_library():
    command = [sys.executable, "-X", "importtime", "-m", "goalie", "--help"]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "goalie.cli.flags" in imports
    assert not re.search(r"\| +(numpy|pydantic|cv2|rclpy)$", imports, re.MULTILINE)


def test_every_command_in_the_manual_parses():
    lines = [line for page in PAGES for line in page.read_text().splitlines()]
    commands = [
        shlex.split(line, comments=True) for line in lines if re.match(r"goalie .*--", line)
    ]
    assert len(commands) > 20
    for words in commands:
        parser().parse_args(words[1:])


def test_every_table_file_in_the_manual_loads(tmp_path):
    text = "".join(page.read_text() for page in PAGES)
    files = re.findall(r"```yaml\n(version: .*?)```", text, re.DOTALL)
    kinds = set()
    for each in files:
        (tmp_path / "table.yaml").write_text(each)
        kinds.add(load_table(tmp_path / "table.yaml").motors.kind)
    assert kinds == {"twist", "twist_stamped", "serial", "gpio"}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_in_the_manual_leads_somewhere(page):
    for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        path = page.parent / target if target else page
        assert path.exists(), target
        if heading:
            titles = re.findall(r"^#+ (.*)", path.read_text().lower(), re.MULTILINE)
            assert heading in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in titles]
