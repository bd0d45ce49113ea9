"""The commands of each how-to page run as they are written, on its invented files."""

import json
import re
import runpy
from pathlib import Path

import pandas as pd
import pytest

from lpc_helpers.report.chapters import PACKAGE
from lpc_helpers.run.cli import main

HOW_TO = PACKAGE.parent / "book" / "how_to"
EXAMPLES = runpy.run_path(str(HOW_TO / "examples.py"))


def label_in_label_studio(text, truth):
    exec(re.search(r"```python\n(.*?)```", text, re.S)[1], {})
    tasks = json.loads(Path("tasks.json").read_text())
    assert all(name in tasks[0] for name in re.findall(r'value="\$(\w+)"', text))
    control = re.search(r'<Choices name="(\w+)"', text)[1]
    answers = [EXAMPLES["annotation"](1, control, truth[int(task["row"]) - 2]) for task in tasks]
    export = [{"data": t, "annotations": [a]} for t, a in zip(tasks, answers, strict=True)]
    Path("checked.json").write_text(json.dumps(export))


@pytest.mark.parametrize("page", EXAMPLES["PAGES"], ids=lambda page: page.__name__)
def test_the_commands_measure_from_every_verdict(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    truth, (first, *later) = page(), EXAMPLES["commands"](page)
    assert main(first) == 0 and later
    sheet = pd.read_excel(f"{first[-1]}/to_check.xlsx")
    sheet["verdict"] = truth[sheet["row"] - 2].to_numpy()
    sheet.to_csv(f"{first[-1]}/verdicts.csv", index=False)
    if "```xml" in (text := (HOW_TO / f"{page.__name__}.md").read_text(encoding="utf-8")):
        label_in_label_studio(text, truth)
    for command in later:
        assert main(command) == 0
        summary = json.loads(Path(command[-1], "summary.json").read_text())
        assert summary["checks"]["drawn"] == len(sheet)
    assert all(Path(name).exists() for name in re.findall(r"`([re]\d/[\w.]+)`", text))
