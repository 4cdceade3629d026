"""The manual's Python examples run, and the type information is true."""

import doctest
import os
import re
import subprocess
import sys

import pytest

import write_types
from conftest import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def beside_fixtures(tmp_path, monkeypatch):
    (tmp_path / "fixtures").symlink_to(ROOT / "fixtures")
    monkeypatch.chdir(tmp_path)


def test_the_manuals_sessions_print_what_it_shows():
    sessions = "\n".join(blocks(ROOT / "docs" / "python.md", "pycon"))
    examples = doctest.DocTestParser().get_doctest(sessions, {}, "docs/python.md", None, 0)
    failed, attempted = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples)
    assert (failed, attempted > 20) == (0, True)


def test_the_scripts_that_import_fsel_run():
    for script in (block for page in PAGES for block in blocks(page, "python") if "import fsel" in block):
        assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0, script


def test_the_generated_types_are_current():
    path = ROOT / "src" / "python" / "fsel" / "_types.pyi"
    if "FSEL_UPDATE_DOCS" in os.environ:
        path.write_text(write_types.stub())
    assert path.read_text() == write_types.stub(), "_types.pyi is stale; see its first line"


def test_a_type_checker_knows_the_keywords_and_the_fields():
    lines = [
        "import fsel",
        "result = fsel.select('a.csv', 'y', criterion='cmim', k=3, keep=['a'], validate=True)",
        "names: list[str] = result.selected",
        "score: float = result.validation.held_out if result.validation else 0",
        "rows: int = fsel.inspect('a.csv').rows",
        "fsel.Selector(k=3).fit([[1]], [1]).result_.stop.size + 1",
        "fsel.select('a.csv', critrion='cmim')  # wrong",
        "fsel.Selector(k='3')  # wrong",
        "result.steps[0].scor  # wrong",
    ]
    report = subprocess.run(
        [sys.executable, "-m", "mypy", "--strict", "-c", "\n".join(lines)], capture_output=True, text=True, check=False
    )
    found = {int(number) for number in re.findall(r"^<string>:(\d+): error", report.stdout, re.MULTILINE)}
    assert found == {number for number, line in enumerate(lines, 1) if line.endswith("wrong")}, report.stdout
