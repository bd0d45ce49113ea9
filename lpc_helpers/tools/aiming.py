"""A draw that favours one rare class, and the audit that allows for any draw's weights."""

from collections.abc import Sequence
from typing import Any

import pandas as pd

from ..assess import Audit
from ..assess.audit import follow_draw
from ..checks import Draw
from ..checks.keys import digest
from ..checks.returned import Returned
from ..features.spelling import quote, quote_all
from ..tables import class_key

# Two more aims: only rows on which two guesses differ, and an item's rows from all groups at once.
DISAGREEMENTS, PAIRS = "disagreements", "whole items"


def read_aim(
    asked: str, classes: list[str], returned: Returned, others: Sequence[str] = ()
) -> tuple[str | None, int]:
    """The class to aim at, and its number in check codes. A returned sheet keeps its own."""
    aim, earlier = (
        {class_key(n): n for n in [*others, *classes]}.get(class_key(asked)),
        returned.main_draw,
    )
    if asked and aim is None:
        raise ValueError(f"aim is {quote(asked)}, but the classes are {quote_all(classes)}.")
    if earlier is None:
        return aim, _aim_number(aim) if aim else 0
    # A sheet of format 1 has the class's place in order.
    by_number: dict[int, str | None] = {_aim_number(name): name for name in [*others, *classes]}
    by_number |= dict(enumerate([None, *classes]))
    if earlier.aim not in by_number or aim not in (None, by_number[earlier.aim]):
        raise ValueError(f"{returned.name} was drawn with another aim. Leave aim out to go on.")
    return by_number[earlier.aim], earlier.aim


def audit_of(guesses: pd.DataFrame, draw: Draw, confidence: float, **options: Any) -> Audit:
    """An audit of these guesses, which may cover only some rows, from the draw's verdicts.

    Its other ``options`` that have a line for each row are cut to the same rows.
    """
    verdicts = draw.verdicts
    order = draw.sample.append(verdicts.order.difference(draw.sample, sort=False))
    own = order[order.isin(guesses.index)]
    budget = (len(draw.trusted) or verdicts.plan.budget) * len(own) // len(order)
    rows, units = own.sort_values(), verdicts.rows.units
    options = {
        name: each.loc[rows] if hasattr(each, "loc") else each for name, each in options.items()
    }
    audit = Audit(guesses.loc[rows], budget=budget or 1, confidence=confidence, **options)
    known, weights = verdicts.untouched, pd.Series(verdicts.weights, own)
    reached = int(draw.sample.isin(own).sum())
    unit = None if units is None else pd.factorize(units[rows])[0]
    return follow_draw(audit, weights, reached, known[known.index.isin(own)], unit)


def _aim_number(name: str) -> int:
    """A number that stays when other classes come or go. It has seven digits."""
    return 10**6 + int(digest(class_key(name))[:5], 16)
