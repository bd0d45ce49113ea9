"""Fill in the templates. A tool's .txt file holds its sentences, and its .html file the rest."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape

from ..features.spelling import quote, quote_all, shorten


class Message(NamedTuple):
    """A finding, a caution or a next step. Its ``code`` is the same in every release.

    A finding's ``question`` stands before it on the page.
    """

    kind: str
    code: str
    question: str
    text: str

    @property
    def sentences(self) -> str:
        return f"{self.question} {self.text}".strip()


def percent(share: float) -> str:
    """Whole points, with a decimal only where rounding would claim none or all."""
    is_extreme = 0 < share < 0.01 or 0.99 < share < 1
    return f"{share:.1%}" if is_extreme else f"{share:z.0%}"


def outward(interval: Any) -> tuple[int, int]:
    """The ends in points, rounded so that the interval only grows."""
    lower, upper = (round(100 * interval[end], 9) for end in ("lower", "upper"))
    return math.floor(lower), math.ceil(upper)


def percent_range(interval: Any) -> str:
    """Such as "21% (15% to 28%)", or "15% to 28%" if there is no best guess."""
    if interval["lower"] == interval["upper"]:
        return percent(interval["lower"])
    ends = "{}% to {}%".format(*outward(interval))
    return ends if interval["estimate"] is None else f"{percent(interval['estimate'])} ({ends})"


def amount(value: float, scale: Any, unit: str = "%") -> str:
    """A share in percent or points, or with a ``scale`` a score."""
    return f"{value:z.2f}" if scale else f"{100 * value:z.0f}{unit}"


def amount_range(interval: Any, scale: Any) -> str:
    """As ``percent_range``, or with a ``scale`` such as "2.50 (2.31 to 2.75)"."""
    if not scale:
        return percent_range(interval)
    ends = "{:.2f} to {:.2f}".format(*(end / 100 for end in outward(interval)))
    return ends if interval["estimate"] is None else f"{interval['estimate']:.2f} ({ends})"


def gap_range(interval: Any, scale: Any, sign: int = 1) -> str:
    """Such as "3 to 9 points". A ``sign`` of -1 turns the difference round."""
    if math.isclose(interval["lower"], interval["upper"]):
        return amount(sign * interval["lower"], scale, " points")
    low, high = sorted(sign * end / 100 for end in outward(interval))
    if low == 0 < sign * interval["lower" if sign > 0 else "upper"]:
        return f"up to {amount(high, scale, ' points')}"
    return f"{amount(low, scale, '')} to {amount(high, scale, ' points')}"


def count_range(interval: Any) -> str:
    """Such as "About 430 (310 to 570)". It starts a sentence."""
    if interval["lower"] == interval["upper"]:
        return f"{interval['lower']:,}"
    ends = f"{interval['lower']:,} to {interval['upper']:,}"
    return ends if not interval["estimate"] else f"About {interval['estimate']:,} ({ends})"


def exact_percent(share: float) -> str:
    return f"{100 * share:g}%"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" if count == 1 else f"{count:,} {noun}s"


_TEMPLATES = Environment(
    loader=PackageLoader(__package__),
    autoescape=select_autoescape(["html"]),
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    extensions=["jinja2.ext.do"],
)
_FILTERS: list[Any] = [count_range, counted, exact_percent, outward, percent, percent_range]
_FILTERS += [amount, amount_range, gap_range, quote, quote_all, shorten]
_TEMPLATES.filters |= {each.__name__: each for each in _FILTERS} | {"number": "{:,}".format}


def render(template: str, **context: Any) -> str:
    return _TEMPLATES.get_template(template).render(context).strip()


def read_messages(template: str, context: dict[str, Any]) -> list[Message]:
    """The plain text of each ``{% call say(kind, code) %}`` block that the template reaches."""
    messages = []

    def say(kind: str, code: str, question: str = "", *, caller: Callable[[], str]) -> str:
        messages.append(Message(kind, code, question, " ".join(caller().split())))
        return ""

    render(template, say=say, **context)
    return messages
