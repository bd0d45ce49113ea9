"""Each tool's page, on a phone and on a desk."""

import numpy as np
import pandas as pd
import pytest

from lpc_helpers import Evaluation, LabelReport
from lpc_helpers.tools import Labelling

pytestmark = pytest.mark.slow
PAGES = ["first", "second", "guesses", "graded", "labelled"]
OUTSIDE = """() => [...document.querySelectorAll("td, th, pre, svg text")]
  .filter((node) => node.getBoundingClientRect().right > innerWidth)
  .map((node) => node.textContent)"""


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """Long names and long unbroken texts, which are what overflows a phone."""
    rng, folder = np.random.default_rng(0), tmp_path_factory.mktemp("pages")
    classes = np.array(["a_class_with_a_very_long_name_indeed", "another <b>class</b>"], object)
    true = rng.integers(2, size=300)
    table = pd.DataFrame({"x" * 60: [f"{'w' * 150}{k} {n} and so on" for n, k in enumerate(true)]})
    for name in ("label", "a_judge_whose_name_goes_on_and_on"):
        table[name] = classes[true ^ (rng.random(300) < 0.2)]
    truth, guesses = pd.Series(classes[true]), list(table)[1:]
    first, guessed = LabelReport(table, "label", ignore=guesses[1]), Evaluation(table, guesses)
    sheet = first.to_check.assign(verdict=truth)
    second = LabelReport(table, "label", ignore=guesses[1], checked=sheet)
    graded = Evaluation(table, guesses, checked=guessed.to_check.assign(verdict=truth)[:100])
    tools = [first, second, guessed, graded, Labelling(second.model, table)]
    for name, tool in zip(PAGES, tools, strict=True):
        tool.write(folder / name)
    return folder


@pytest.mark.parametrize("width", [390, 1280])
@pytest.mark.parametrize("name", PAGES)
def test_nothing_is_cut_off_and_the_command_is_on_the_first_screen(browser, folder, name, width):
    with browser.new_context(viewport={"width": width, "height": 844}, offline=True) as context:
        page = context.new_page()
        page.goto((folder / name / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate(OUTSIDE) == []
        command = page.locator("pre").bounding_box()
        assert command["y"] + command["height"] <= 844
