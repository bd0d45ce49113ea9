import re

import pytest
from bs4 import BeautifulSoup

from lpc_helpers.classifiers.blend import forest


@pytest.fixture(autouse=True, scope="module")
def few_trees():
    """On tables this small, growing trees would take most of the time. The chapters grow all."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(forest, "TREES", 20)
        yield


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def codes():
    """The codes of a tool's messages of one kind."""

    def of(tool, kind="caution"):
        return [each["code"] for each in tool.summary["messages"] if each["kind"] == kind]

    return of


@pytest.fixture(scope="session")
def short_page():
    """A tool's page, after checking that it is short and that no text has become markup."""

    def read(tool):
        page = BeautifulSoup(tool._repr_html_(), "html.parser")
        assert not page.select("b, i, script, img")
        page.style.extract()
        whole, (first_screen,) = page.get_text(" "), page.select(".lpc-answer")
        assert len(first_screen.get_text(" ").split()) <= 150
        assert len(first_screen.select("svg")) == 1
        for table in page.select("table"):
            table.extract()
        assert len(page.get_text(" ").split()) <= 500
        return re.sub(r"\s+", " ", whole)

    return read
