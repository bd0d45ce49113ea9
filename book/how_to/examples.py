"""Invented files for the how-to pages. Run this to take the pages' pictures again, with Chromium.

Each function writes its files to the working folder, and returns the truth of each row in order.
"""

import json
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Callable
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from sklearn.datasets import load_digits
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

HERE = Path(__file__).parent
GOODS = ["lamp", "desk", "sofa", "chair", "shelf", "rug", "bed", "mirror", "clock", "vase"]
TOPICS = {
    "billing": "I was charged twice for the {}. Please refund one of the payments for order {}.",
    "delivery": "The courier says that my {} was delivered, but it is not here. It is order {}.",
    "returns": "The {} does not fit the room. How do I send it back? My order number is {}.",
}


def tickets(n_rows: int) -> pd.DataFrame:
    """Support messages, of which about one in eight has the wrong topic."""
    rng = np.random.default_rng(0)
    truth = rng.choice(list(TOPICS), n_rows)
    texts = [TOPICS[topic].format(rng.choice(GOODS), 4000 + n) for n, topic in enumerate(truth)]
    label = np.where(rng.random(n_rows) < 0.2, rng.choice(list(TOPICS), n_rows), truth)
    return pd.DataFrame({"message": texts, "topic": label, "truth": truth})


def spreadsheet() -> pd.Series:
    table = tickets(400)
    table.drop(columns="truth").to_excel("tickets.xlsx", index=False)
    return table["truth"]


def llm_judge() -> pd.Series:
    rng, lines, truth = np.random.default_rng(0), [], []
    for first, second in rng.integers(11, 99, (300, 2)).tolist():
        for system, chance in {"old": 0.7, "new": 0.85}.items():
            is_right = rng.random() < chance
            said = "pass" if is_right or rng.random() < 0.4 else "fail"
            record = {"prompt": f"What is {first} + {second}?", "system": system}
            record["reply"] = f"The sum is {first + second + 10 * (not is_right)}."
            lines.append(json.dumps(record | {"scores": {"judge": {"value": said}}}))
            truth.append("pass" if is_right else "fail")
    Path("results.jsonl").write_text("\n".join(lines))
    return pd.Series(truth)


def images() -> pd.Series:
    pixels, digits = (part[:300] for part in load_digits(return_X_y=True))
    rng = np.random.default_rng(0)
    label = np.where(rng.random(300) < 0.1, rng.permutation(digits), digits)
    Path("photos").mkdir()
    table = pd.DataFrame({"file": [f"photos/{row}.png" for row in range(300)], "digit": label})
    for path, image in zip(table["file"], pixels, strict=True):
        plt.imsave(path, np.kron(image.reshape(8, 8), np.ones((8, 8))), cmap="gray_r")
    chances = cross_val_predict(LogisticRegression(), pixels / 16, label, method="predict_proba")
    table.join(pd.DataFrame(chances).add_prefix("p_")).to_csv("photos.csv", index=False)
    return pd.Series(digits)


def labelling_tool() -> pd.Series:
    table, tasks = tickets(300), []
    for number, (message, topic, truth) in enumerate(table.to_numpy().tolist()):
        answers = {1 + number % 3: topic, 1 + (number + 1) % 3: truth}
        annotations = [annotation(who, "topic", choice) for who, choice in answers.items()]
        tasks.append({"id": number, "data": {"message": message}, "annotations": annotations})
    Path("export.json").write_text(json.dumps(tasks))
    return table["truth"].repeat(2).reset_index(drop=True)


def annotation(who: int, control: str, choice: str) -> dict:
    """As in Label Studio's export."""
    result = {"from_name": control, "type": "choices", "value": {"choices": [choice]}}
    return {"completed_by": who, "was_cancelled": False, "result": [result]}


def raters() -> pd.Series:
    rng, table = np.random.default_rng(1), tickets(300)
    for name in ("rater1", "rater2", "rater3"):
        table[name] = table["truth"].mask(rng.random(300) < 0.2, rng.choice(list(TOPICS), 300))
    table.drop(columns=["topic", "truth"]).to_csv("ratings.csv", index=False)
    return table["truth"]


def clean() -> pd.Series:
    return spreadsheet()


PICTURED: list[Callable[[], pd.Series]] = [spreadsheet, llm_judge, images, labelling_tool]
PAGES = [*PICTURED, raters, clean]


def commands(page: Callable[[], pd.Series]) -> list[list[str]]:
    """The arguments of each command on the page."""
    text = (HERE / f"{page.__name__}.md").read_text(encoding="utf-8").replace("\\\n", "")
    return [shlex.split(line) for line in re.findall(r"^lpc-run (.*)$", text, re.M)]


def take_pictures() -> None:
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for page in PICTURED:
            with TemporaryDirectory() as folder, chdir(folder):
                page()
                first = commands(page)[0]
                subprocess.run([Path(sys.executable).with_name("lpc-run"), *first], check=True)
                height = 680 if page is images else 520
                tab = browser.new_page(viewport={"width": 560, "height": height})
                tab.goto(min(Path(folder).glob("*/to_check*.html")).as_uri())
                tab.screenshot(path=HERE / f"{page.__name__}.png")


if __name__ == "__main__":
    take_pictures()
