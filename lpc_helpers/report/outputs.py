"""Notebook outputs that nbval can check: tables, glued numbers and entries for the ledger."""

from typing import Any

import numpy as np
import pandas as pd
from IPython.core.getipython import get_ipython
from IPython.display import display

from ..experiments.published import KEYS
from .chapters import GLUE_PREFIX, LEDGER_PREFIX

LEDGER_NOTES = ["unstated", "inferred", "incomparable"]
LEDGER_COLUMNS = [*KEYS, "mean", "sd", "repeats", "trivial", "published_repeats", *LEDGER_NOTES]


def format_number(value: Any, digits: int = 3) -> str:
    """Fixed decimals for a float, and never "-0.000"; anything else as it prints."""
    if not isinstance(value, float | np.floating):
        return str(value)
    # Means of counts often end in 5 exactly; the first rounding keeps the last bit from deciding.
    return "" if np.isnan(value) else f"{round(float(value), digits + 4):z.{digits}f}"


def show(table: pd.DataFrame | pd.Series, digits: int = 3, *, index: bool = True) -> None:
    """Display a whole table, rounded, with its text escaped. A script prints it."""
    cells = pd.DataFrame(table).astype(object).map(lambda value: format_number(value, digits))
    with pd.option_context("display.max_colwidth", None):
        text, html = cells.to_string(index=index), cells.to_html(index=index, border=0)
    show_formats({"text/plain": text, "text/html": html})


def show_formats(formats: dict[str, str], metadata: dict | None = None) -> None:
    """Give a notebook an output by its MIME types. Elsewhere, print its plain text, if any."""
    if get_ipython() is not None:
        display(formats, raw=True, metadata=metadata)
    elif "text/plain" in formats:
        print(formats["text/plain"])


def plus_minus(summary: pd.DataFrame, spread: str = "se", digits: int = 3) -> pd.Series:
    """The result of ``summarise`` as text, such as "0.912 ± 0.004"."""
    mean, margin = (
        summary[name].map(lambda v: format_number(v, digits)) for name in ("mean", spread)
    )
    return (mean + " ± " + margin).str.removesuffix(" ± ").rename(f"mean ± {spread}")


def glue(name: str, value: Any, digits: int = 3) -> None:
    """Store a value for ``{glue:text}`name``` in the prose, without importing Sphinx."""
    show_formats(
        # The page evaluates this as a literal, so unquoted "0.030" would lose its last digit.
        {f"{GLUE_PREFIX}text/plain": repr(format_number(value, digits))},
        {"scrapbook": {"name": name, "mime_prefix": GLUE_PREFIX}},
    )


def record_for_ledger(
    rows: pd.DataFrame,
    *,
    published_repeats: int,
    unstated: str = "",
    inferred: str = "",
    incomparable: str = "",
) -> None:
    """Store our counterparts of published values, unseen, for the reproduction chapter to read.

    Parameters
    ----------
    rows : DataFrame
        Rows of ``published()`` merged with our ``mean``, ``sd`` and ``repeats``, and with
        ``trivial``, the mean score of always answering the commonest true class.
    published_repeats : int
        The number of runs behind each published value; 1 where the source does not say.
    unstated : str
        What the source leaves open, such as "features, n". It does not change the verdict.
    inferred : str
        The set-up, if it was chosen for matching these values. Such rows are counted apart.
    incomparable : str
        Why no run of ours could test these values, such as "the data are not described".
    """
    entries = rows.assign(
        trivial=rows.get("trivial", np.nan),
        published_repeats=published_repeats,
        unstated=unstated,
        inferred=inferred,
        incomparable=incomparable,
    )[LEDGER_COLUMNS]
    if len(entries):
        text = entries.map(lambda value: format_number(value, 4)).to_csv(
            index=False, lineterminator="\n"
        )
        glue(LEDGER_PREFIX + "|".join(entries.iloc[0][[*KEYS, "inferred"]]), text)
