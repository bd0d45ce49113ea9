"""The report's lists of suspects, of items and of sources."""

import numpy as np
import pandas as pd

from ...checks import Verdicts
from ...checks.codes import CODE, OWN_COLUMNS
from ...checks.returned import SUSPECT_COLUMNS, name_on_sheet
from ...checks.sheet import cells_to_show, check_codes
from ...classifiers.crowd.sources import source_table
from ..listings import DIGITS
from .fits import chance_wrong, likeliest, one_hot


def list_suspects(
    answers: pd.DataFrame,
    posterior: pd.DataFrame,
    verdicts: Verdicts,
    ids: pd.Series | None,
    has_sources: bool,
) -> pd.DataFrame:
    """A line for each label: the unchecked ones first, and among those the most doubtful."""
    chances = posterior.loc[answers["item"]]
    others = chances - 2 * one_hot(answers["label"], list(chances))
    columns = {
        "row": answers.index,
        "id": None if ids is None else ids[answers.index].to_numpy(),
        "label": answers["label"].to_numpy(),
        "suggested": likeliest(chances).to_numpy(),
        "p_wrong": chance_wrong(chances, answers["label"]).round(DIGITS),
        "source": answers["source"].to_numpy() if has_sources else None,
        "verified": answers["verified"].to_numpy() if len(verdicts.classes) else None,
        "likeliest_other": others.idxmax(axis=1).where(chances.any(axis=1)).to_numpy(),
    }
    listed = pd.DataFrame({n: c for n, c in columns.items() if c is not None}, answers.index)
    was_checked = verdicts.classes.index.union(verdicts.sheet["verdict"].dropna().index)
    return listed.iloc[np.lexsort([-listed["p_wrong"], answers["item"].isin(was_checked)])]


def cells_of_suspects(items: pd.Series, verdicts: Verdicts, shown: list[str]) -> pd.DataFrame:
    """The items' own cells and their check codes, so that suspects.csv can serve as a sheet."""
    rows, taken = pd.Index(items), [*OWN_COLUMNS, *SUSPECT_COLUMNS]
    cells = cells_to_show(verdicts, rows, shown).drop(columns=verdicts.rows.id, errors="ignore")
    cells = cells.rename(columns=lambda name: name_on_sheet(name, taken))
    return cells.assign(**{CODE: check_codes(verdicts, rows).to_numpy()})


def list_consensus(
    answers: pd.DataFrame, posterior: pd.DataFrame, ids: pd.Series | None
) -> pd.DataFrame:
    """A line for each item, under the number of its first row."""
    items, label = answers["item"].to_numpy(), likeliest(posterior)
    columns = {
        "row": posterior.index,
        "id": None if ids is None else ids[posterior.index],
        "label": label,
        "confidence": posterior.max(axis=1).where(label.notna()),
        "answers": answers["label"].groupby(items).count(),
        "agreeing": (answers["label"] == label[items].to_numpy()).groupby(items).sum(),
        "verified": answers["verified"].notna().groupby(items).any(),
    }
    listed = pd.DataFrame({name: each for name, each in columns.items() if each is not None})
    chances = posterior.add_prefix("p_").where(label.notna(), axis=0)
    return pd.concat([listed, chances], axis=1).round(DIGITS)


def list_sources(answers: pd.DataFrame, posterior: pd.DataFrame) -> pd.DataFrame:
    """A line for each source, worst first. A label such as "unsure" is no answer."""
    given = answers[answers["label"].isin(posterior.columns)].reset_index(drop=True)
    answered = posterior.loc[given["item"].unique()]
    return source_table(given[["item", "source", "label"]], answered).round(DIGITS).reset_index()
