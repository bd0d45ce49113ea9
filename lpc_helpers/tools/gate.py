"""A requirement such as "error(judge) <= 10%", and whether the verdicts show that it is met."""

import re
from collections.abc import Callable
from functools import partial
from itertools import permutations
from operator import ge, gt, le, lt
from typing import Any

from ..assess import Audit, Interval
from ..features.numbers import take_apart
from ..features.spelling import quote, quote_all
from .systems import level

EXIT_STATUS = {"met": 0, "failed": 3, "undecided": 4}
FORMS = 'Write it as in "error(judge) <= 10%", "B >= 80%" or "B - A >= -2%".'
RELATIONS = {"<": lt, "<=": le, "≤": le, ">": gt, ">=": ge, "≥": ge}
# How to measure a quantity, and the least and most that it can be.
Question = tuple[Callable[..., Interval], tuple[float, float]]


def split_requirement(text: str) -> tuple[str, Callable[[float, float], bool], str]:
    """The quantity, its relation to the limit, and the limit as written."""
    parts = re.fullmatch(
        r"(.+?)\s*([<>]=?|[≤≥])\s*([-+]?[\d.,]+ ?%?)", text.replace("\N{MINUS SIGN}", "-")
    )
    if not parts or not take_apart(parts[3]):
        raise ValueError(f"require cannot be read: {quote(text)}. {FORMS}")
    if re.search(r"[1-9]\d*,\d{3}", parts[3]):
        raise ValueError(f"The limit {parts[3]} can be read in two ways. Write it without a comma.")
    return parts[1], RELATIONS[parts[2]], parts[3]


def is_on_level(text: str) -> bool:
    """Whether a requirement is about true shares or scores, and not about a guess's error."""
    return bool(text) and not _key(text).startswith("error(")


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
    name, holds, written = split_requirement(text)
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
    ask, ends = questions[meant[0]]
    limit = float(written.rstrip("% ").replace(",", ".")) / (100 if "%" in written else 1)
    if (audit.scale and "%" in written) or holds(ends[0], limit) == holds(ends[1], limit):
        unit = "in the units of the scale" if audit.scale else "a share, such as 0.1 or 10%"
        raise ValueError(
            f"The limit in require must be {unit}, and lie between {ends[0]:g} and {ends[1]:g}; "
            f"not {written}."
        )
    found = ask(new_rows=new_rows)
    lower, upper = found.lower * (part or 1), found.upper * (part or 1)
    # A sum of shares can miss the limit by a rounding error.
    meeting_ends = sum(holds(round(end, 12), limit) for end in (lower, upper))
    result = ["failed", "undecided", "met"][meeting_ends]
    return {"quantity": meant[0], "result": result, "lower": lower, "upper": upper}


def _questions(
    audit: Audit, guesses: list[str], groups: list[str], label: str | None
) -> dict[str, Question]:
    def of_group(name: str, new_rows: bool) -> Interval:
        return level(audit.within(name), label, new_rows)

    levels = audit.scale or (0, 1)
    span = levels[1] - levels[0]
    questions: dict[str, Question] = {}
    if label or audit.scale:
        questions["all rows"] = partial(level, audit, label), levels
        questions |= {name: (partial(of_group, name), levels) for name in groups}
        for a, b in permutations(groups, 2):
            questions[f"{a} - {b}"] = partial(audit.compare, a, b, label), (-span, span)
    questions |= {f"error({name})": (partial(audit.error, name), (0, span)) for name in guesses}
    for a, b in permutations(guesses, 2):
        questions[f"error({a}) - error({b})"] = partial(audit.difference, a, b), (-span, span)
    return questions


def _key(text: str) -> str:
    return "".join(text.casefold().split())
