"""A requirement such as "error(judge) <= 10%", and whether the verdicts show that it is met."""

import re
from collections.abc import Callable
from functools import partial
from itertools import permutations
from typing import Any

from ..assess import Audit, Interval
from ..features.numbers import take_apart
from ..features.spelling import quote, quote_all
from .systems import level

EXIT_STATUS = {"met": 0, "failed": 3, "undecided": 4}
FORMS = 'Write it as in "error(judge) <= 10%", "B >= 80%" or "B - A >= -2%".'


def split_requirement(text: str) -> tuple[str, bool, str]:
    """The quantity, whether the limit is an upper one, and the limit."""
    parts = re.fullmatch(
        r"(.+?)\s*([<≤>≥])=?\s*([-+]?[\d.,]+ ?%?)", text.replace("\N{MINUS SIGN}", "-")
    )
    if not parts or not take_apart(parts[3]):
        raise ValueError(f"require cannot be read: {quote(text)}. {FORMS}")
    return parts[1], parts[2] in "<≤", parts[3]


def decide(
    text: str,
    audit: Audit,
    guesses: list[str],
    groups: list[str],
    label: str | None,
    new_rows: bool,
    part: float | None,
) -> dict[str, Any]:
    """One interval decides, at the full confidence: the question was put before the verdicts.

    If the audit has only the ``part`` of the rows on which two guesses differ, only their
    difference can be asked about.
    """
    name, is_upper, written = split_requirement(text)
    limit = float(written.rstrip("% ").replace(",", ".")) / (100 if "%" in written else 1)
    if "%" in written if audit.scale else abs(limit) > 1:
        unit = "in the units of the scale" if audit.scale else "a share, such as 0.1 or 10%"
        raise ValueError(f"The limit in require must be {unit}; not {written}.")
    questions = _questions(audit, guesses, groups, label)
    if part:
        questions = {name: each for name, each in questions.items() if ") - error(" in name}
    meant = [each for each in questions if _key(each) == _key(name)]
    if len(meant) != 1:
        fault = "ambiguous" if meant else "not measured here"
        raise ValueError(
            f"require names {quote(name)}, which is {fault}. {FORMS} The guesses are "
            f"{quote_all(guesses)}, and the groups {quote_all(groups) or 'none'}."
        )
    found = questions[meant[0]](new_rows=new_rows)
    lower, upper = found.lower * (part or 1), found.upper * (part or 1)
    is_within, is_beyond = upper <= limit, lower > limit
    if not is_upper:
        is_within, is_beyond = lower >= limit, upper < limit
    result = "met" if is_within else "failed" if is_beyond else "undecided"
    return {"quantity": meant[0], "result": result, "lower": lower, "upper": upper}


def _questions(
    audit: Audit, guesses: list[str], groups: list[str], label: str | None
) -> dict[str, Callable[..., Interval]]:
    def of_group(name: str, new_rows: bool) -> Interval:
        return level(audit.within(name), label, new_rows)

    questions: dict[str, Callable[..., Interval]] = {}
    if label or audit.scale:
        questions["all rows"] = partial(level, audit, label)
        questions |= {name: partial(of_group, name) for name in groups}
        for a, b in permutations(groups, 2):
            questions[f"{a} - {b}"] = partial(audit.compare, a, b, label)
    questions |= {f"error({name})": partial(audit.error, name) for name in guesses}
    for a, b in permutations(guesses, 2):
        questions[f"error({a}) - error({b})"] = partial(audit.difference, a, b)
    return questions


def _key(text: str) -> str:
    return "".join(text.casefold().split())
