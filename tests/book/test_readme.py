"""The code that the README and the book's pages show does what they say."""

import re
import runpy
import shlex

import nbformat
import pytest

from lpc_helpers.report.chapters import PACKAGE, chapter_paths
from lpc_helpers.run.cli import main
from lpc_helpers.tools.tool import Tool

README = (PACKAGE.parent / "README.md").read_text(encoding="utf-8")
TABLES = PACKAGE.parent / "benchmarks" / "tables"


def page(name):
    return (PACKAGE.parent / "book" / f"{name}.md").read_text(encoding="utf-8")


def run_python(text):
    scope = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", text, re.S)), scope)
    return scope


def test_the_readmes_python_prints_an_interval_that_holds_and_suspects(capsys):
    scope = run_python(README)
    printed = capsys.readouterr().out
    lower, upper = map(float, re.search(r"lower=([\d.]+), upper=([\d.]+)", printed).groups())
    assert lower <= (scope["label"] != scope["truth"]).mean() <= upper
    assert "p_wrong" in printed


def test_the_first_page_shows_the_readmes_python():
    assert re.search(r"```python\n.*?```", README, re.S)[0] in page("introduction")


@pytest.mark.parametrize(("name", "verdicts"), [("your_data", 200), ("evaluate", 300)])
def test_the_python_that_opens_a_tools_chapter_runs_as_pasted(name, verdicts):
    scope = run_python(nbformat.read(chapter_paths()[name], as_version=4).cells[0].source)
    assert scope["report"].summary["checks"]["drawn"] == verdicts


def test_the_example_of_a_saved_model_predicts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = run_python(page("saved_models"))
    assert (scope["predicted"] == scope["y"]).mean() > 0.8


def test_the_example_of_text_predicts_what_it_says():
    assert run_python(page("how_to/texts"))["predicted"].tolist() == ["billing", "delivery"]


@pytest.mark.parametrize("command", re.findall(r"^\S*lpc-run (.*)$", README, re.M))
def test_the_readmes_commands_are_accepted(command, tmp_path, monkeypatch):
    def accepted(tool):
        raise SystemExit("accepted")

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(Tool, "__post_init__", accepted)
    for name in re.findall(r"-p (?:data|checked|model) (\S+)", command):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    with pytest.raises(SystemExit, match="accepted"):
        main(shlex.split(command))


def test_the_summary_of_the_benchmarks_follows_from_their_tables():
    summary = runpy.run_path(str(TABLES.parent / "summary.py"))["summary"]()
    assert (TABLES / "summary.md").read_text(encoding="utf-8") == summary
    assert summary in README


def test_the_readmes_make_targets_exist():
    targets = re.findall(r"^(\w+):", (PACKAGE.parent / "Makefile").read_text(), re.M)
    assert {"book", "test"} <= set(re.findall(r"^make (\w+)", README, re.M)) <= set(targets)
