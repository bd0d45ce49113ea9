"""The code that the README and the book's pages show does what they say."""

import re
import shlex

import pytest

from lpc_helpers.report.chapters import PACKAGE
from lpc_helpers.run.cli import main
from lpc_helpers.tools.tool import Tool

README = (PACKAGE.parent / "README.md").read_text(encoding="utf-8")
TABLES = PACKAGE.parent / "benchmarks" / "tables"
FILES_PAGE = (PACKAGE.parent / "book" / "your_files.md").read_text(encoding="utf-8")


def run_python(page):
    scope = {}
    exec("\n".join(re.findall(r"```python\n(.*?)```", page, re.S)), scope)
    return scope


def test_the_readmes_python_prints_an_interval_that_holds_and_suspects(capsys):
    scope = run_python(README)
    printed = capsys.readouterr().out
    lower, upper = map(float, re.search(r"lower=([\d.]+), upper=([\d.]+)", printed).groups())
    assert lower <= (scope["label"] != scope["truth"]).mean() <= upper
    assert "p_wrong" in printed


def test_the_example_of_a_saved_model_predicts(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    scope = run_python((PACKAGE.parent / "book" / "saved_models.md").read_text(encoding="utf-8"))
    assert (scope["predicted"] == scope["y"]).mean() > 0.8


def test_the_example_of_text_predicts_what_it_says():
    assert run_python(FILES_PAGE)["predicted"].tolist() == ["billing", "delivery"]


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


def cells(table):
    return [[cell.strip() for cell in line.split("|")[1:-1]] for line in table.splitlines()]


def measured(name, column, *words):
    """A column of a benchmark's table, in the lines that have all these words."""
    header, _, *lines = cells((TABLES / f"{name}.md").read_text(encoding="utf-8"))
    chosen = [line for line in lines if all(word in " | ".join(line) for word in words)]
    return [line[header.index(column)] for line in chosen]


def test_the_readmes_times_are_those_of_the_benchmarks():
    leads = [*map(int, measured("speed_cvxpy", "times faster"))]
    model = ["letter"], ["768, 10"], ["news"], ["magic", "boosting"], ["magic", "logistic"]
    solver = ["large mixture"], ["letter", "26 | 0.3"], ["100 classes, random"]
    expected = [
        *(measured("model_speed", "ratio", *words) for words in model),
        [f"1/{max(leads)} to 1/{min(leads)}"],
        *(measured("speed_logistic", "ratio", *words) for words in solver),
    ]
    _, _, *lines = cells(re.search(r"\| Ours .*?(?=\n\n)", README, re.S)[0])
    assert [line[-1:] for line in lines] == expected


def test_the_readmes_make_targets_exist():
    targets = re.findall(r"^(\w+):", (PACKAGE.parent / "Makefile").read_text(), re.M)
    assert {"book", "test"} <= set(re.findall(r"^make (\w+)", README, re.M)) <= set(targets)
