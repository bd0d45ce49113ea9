"""to_check.html, opened from disk in Chromium, as a checker uses it."""

import json
import shlex
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from lpc_helpers import Evaluation
from lpc_helpers.run.cli import main

pytestmark = pytest.mark.slow
HOSTILE = ["</script><img src=x onerror=alert(1)>", '=cmd|"/c calc"!A1', "plain & <b>simple</b>"]


def simulate(n=120, classes=("billing", "delivery", "other")):
    rng = np.random.default_rng(0)
    truth = pd.Series(rng.permutation(np.resize(classes, n)))
    table = pd.DataFrame({"text": [f"message {row}" for row in range(n)]})
    return table.assign(judge=truth.mask(rng.random(n) < 0.2, classes[0])), truth


TABLE, TRUTH = simulate()


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def open_page(browser):
    """Opens pages on a phone. None may use the network, or raise an error or a dialog."""
    faults = []
    with browser.new_context(viewport={"width": 390, "height": 844}, has_touch=True) as context:
        context.on(
            "request", lambda r: r.url.startswith(("file:", "blob:")) or faults.append(r.url)
        )

        def dialog(each):
            if each.type != "beforeunload":
                faults.append(each.message)
            each.accept()

        def open_(path):
            page = context.new_page()
            page.on("pageerror", faults.append)
            page.on("dialog", dialog)
            page.goto(Path(path).resolve().as_uri())
            return page

        yield open_
    assert faults == []


def shown_row(page):
    return int(page.locator("dd").last.inner_text()) - 2


def save(page, folder):
    with page.expect_download() as download:
        page.get_by_role("button", name="Save verdicts").click()
    download.value.save_as(path := Path(folder, download.value.suggested_filename))
    return path


def figures(folder):
    summary = json.loads(Path(folder, "summary.json").read_text())
    return {name: summary[name] for name in ("errors", "share", "recall", "checks")}


def test_keys_and_a_reload_give_the_same_result_as_the_sheet(open_page):
    TABLE.to_csv("t.csv", index=False)
    start = shlex.split("evaluate -p data t.csv -p guesses judge")
    assert main([*start, "-p", "budget", "30", "--out", "e1"]) == 0
    page, keys = open_page("e1/to_check.html"), {"billing": "1", "delivery": "2", "other": "3"}
    assert "judge" not in page.locator("main").inner_text()
    verdicts = TRUTH.copy()
    for turn in range(30):
        row = shown_row(page)
        if turn == 3:
            page.keyboard.press(keys["other" if TRUTH[row] == "billing" else "billing"])
            page.keyboard.press("u")
            assert shown_row(page) == row
        if turn == 5:
            page.keyboard.type("n=1 or 2? unsure\n")
        if turn == 12:
            page.reload()
            assert shown_row(page) == row and "12 of 30 checked. About" in page.inner_text("header")
        if turn == 20:
            verdicts[row] = "can't tell"
        page.keyboard.press(keys.get(verdicts[row], "?"))
    assert "not yet saved" in page.inner_text("#unsaved")
    save(page, "e1")
    assert "not yet saved" not in page.inner_text("#unsaved")
    assert main(shlex.split(page.inner_text("pre"))[1:]) == 0

    sheet = pd.read_excel("e1/to_check.xlsx")
    sheet.assign(verdict=verdicts[sheet["row"] - 2].to_numpy()).to_excel("filled.xlsx", index=False)
    assert main([*start, "-p", "checked", "filled.xlsx", "--out", "by_sheet"]) == 0
    assert figures("e2") == figures("by_sheet") and figures("e2")["checks"]["drawn"] == 29
    assert pd.read_excel("e2/to_check.xlsx")["check note"].dropna().tolist() == ["=1 or 2? unsure"]

    # The next page asks only about new rows, and its file holds the earlier verdicts too.
    later = open_page("e2/to_check.html")
    assert "0 of 30 checked" in later.inner_text("header")
    assert pd.read_csv(save(later, "e2"))["verdict"].count() == 30


def test_two_sheets_do_not_mix_and_closing_with_unsaved_verdicts_asks_first(open_page):
    for seed in (0, 1):
        Evaluation(TABLE, "judge", budget=20, seed=seed).write(f"e{seed}")
    first, second = open_page("e0/to_check.html"), open_page("e1/to_check.html")
    first.get_by_role("button", name="billing", exact=True).tap()
    with first.expect_event("dialog") as asked:
        first.close(run_before_unload=True)
    assert asked.value.type == "beforeunload"
    second.reload()
    assert "0 of 20" in second.inner_text("header")
    assert "1 of 20" in open_page("e0/to_check.html").inner_text("header")


def test_users_text_stays_text_in_the_page_and_in_the_saved_file(open_page):
    table, truth = simulate(30, HOSTILE)
    table["<i>name</i>"] = [f"{HOSTILE[row % 3]} {'long' * 200}\n<!-- {row}" for row in range(30)]
    words = {"question": HOSTILE[0], "guidelines": f"{HOSTILE[2]}\n{HOSTILE[1]}"}
    Evaluation(table, "judge", **words).write("e1")
    page = open_page("e1/to_check.html")
    assert page.inner_text("h1") == HOSTILE[0] and HOSTILE[1] in page.inner_text("details")
    for _ in range(30):
        assert page.locator("b, i, img").count() == 0
        assert table["<i>name</i>"][row := shown_row(page)] in page.inner_text("dl")
        assert page.evaluate("document.documentElement.scrollWidth") <= 390
        page.get_by_role("button", name=truth[row], exact=True).tap()
    saved = pd.read_csv(path := save(page, "e1"), dtype=str)
    assert not saved.stack().dropna().str.startswith("=").any()
    error = Evaluation(table, "judge", checked=path).summary["errors"]["judge"]
    assert error["lower"] == error["upper"] == pytest.approx((table["judge"] != truth).mean())


def test_many_classes_are_found_by_typing(open_page):
    classes = ["cat", "bobcat", "Éland", "unicorn", *(f"kind {letter}" for letter in "abcdefgh")]
    Evaluation(simulate(120, classes)[0], "judge", budget=4).write("e1")
    page = open_page("e1/to_check.html")
    page.keyboard.type("zebra\n")
    assert "No class matches" in page.inner_text("#problem")
    page.fill("#entry", "")
    page.keyboard.type("cat\nel\nkind a\n")
    page.keyboard.press("Control+z")
    page.keyboard.type("un\n?")
    saved = pd.read_csv(save(page, "e1"))
    assert saved["verdict"].tolist() == ["cat", "Éland", "unicorn", "can't tell"]


def test_a_score_takes_one_key_or_is_typed_with_a_comma(open_page):
    Evaluation(TABLE.assign(judge=3), "judge", scale="1,5", budget=2).write("e1")
    page = open_page("e1/to_check.html")
    page.keyboard.press("4")
    page.get_by_label("Score, 1 to 5").fill("7")
    page.keyboard.press("Enter")
    assert "from 1 to 5" in page.inner_text("#problem")
    page.get_by_label("Score, 1 to 5").fill("3,5")
    page.keyboard.press("Enter")
    assert pd.read_csv(save(page, "e1"))["verdict"].tolist() == [4, 3.5]


def test_images_are_found_beside_the_table_and_web_addresses_are_links(open_page):
    Path("data/cats #1").mkdir(parents=True)
    plt.imsave("data/cats #1/a b.png", np.eye(8))
    cells = {"photo": "cats #1/a b.png", "lost": "gone.jpg", "web": "https://example.com/a.png"}
    TABLE.assign(**cells, share="//example.com/a.png").to_csv("data/t.csv", index=False)
    Evaluation("data/t.csv", "judge").write("results")
    page = open_page("results/to_check.html")
    page.get_by_text("gone.jpg cannot be opened").wait_for()
    assert page.get_by_alt_text("photo").evaluate("i => i.decode().then(() => i.naturalWidth)") == 8
    assert page.locator("img").count() == 1 and "cats" not in page.inner_text("main")
    assert page.get_by_role("link").get_attribute("href") == cells["web"]


def test_a_long_sheet_puts_only_one_row_in_the_page_and_every_control_has_a_name(open_page):
    Evaluation(simulate(20_000)[0], "judge", budget=20_000).write("e1")
    page = open_page("e1/to_check.html")
    page.keyboard.press("1")
    assert "1 of 20000" in page.inner_text("header") and page.locator("*").count() < 100
    for line in page.locator("body").aria_snapshot().splitlines():
        if line.strip().startswith(("- button", "- textbox", "- progressbar")):
            assert '"' in line, line
