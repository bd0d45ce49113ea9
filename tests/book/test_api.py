"""Every name on the API page has an example that runs, and says what it returns."""

import doctest
import inspect
import re
from pkgutil import resolve_name

import pytest

import lpc_helpers
from lpc_helpers.report.chapters import PACKAGE

PAGE = PACKAGE.parent / "book" / "api.md"
DIRECTIVE = re.compile(r"(?m)^\.\. auto(\w+):: ([\w.]+).*((?:\n +:.*)*)")
MAX_EXAMPLE_WIDTH = 80


def listed(options, option):
    """The names after an option: None if it is absent, and an empty list if it stands alone."""
    found = re.search(rf":{option}:(.*)", options)
    return found and re.findall(r"\w+", found[1])


def members(owner, names, excluded):
    """What autodoc shows: the names given, or else the owner's public ones that have docstrings."""
    module = owner.__name__ if inspect.ismodule(owner) else owner.__module__
    if owner is lpc_helpers.Audit:  # the page asks for its inherited members too
        names = [name for name in dir(owner) if not name.startswith("_")]
    own = (
        name
        for name in vars(owner)
        if not name.startswith("_")
        and getattr(getattr(owner, name), "__module__", None) == module
        and getattr(owner, name).__doc__
    )
    return {name: getattr(owner, name) for name in names or own if name not in excluded}


def documented(page):
    """The classes, exceptions and functions of a page, and apart from them the methods."""
    things, methods = {}, {}
    for kind, path, options in DIRECTIVE.findall(page):
        target = resolve_name(path if "." in path else f"lpc_helpers.{path}")
        names, excluded = listed(options, "members"), listed(options, "exclude-members") or []
        if kind == "module":
            shown = {} if names is None else members(target, names, excluded)
            wanted = {name: [] for name, thing in shown.items() if inspect.isclass(thing)}
        else:
            shown = {target.__name__: target}
            wanted = {} if names is None else {target.__name__: names}
        assert not shown.keys() & things.keys(), "two entries of the page share a name"
        things |= shown
        for owner, own in wanted.items():
            for name, member in members(shown[owner], own, excluded).items():
                methods[f"{owner}.{name}"] = member
    return things, methods


THINGS, METHODS = documented(PAGE.read_text(encoding="utf-8"))
RETURNING = {
    name: thing
    for name, thing in (THINGS | METHODS).items()
    if inspect.isroutine(thing) and inspect.signature(thing).return_annotation is not None
}


def section(thing, title):
    """The text under one numpydoc heading of a thing's own docstring; empty if there is none."""
    parts = re.split(r"(?m)^(\w[\w ]*)\n-{3,}$", inspect.cleandoc(thing.__doc__ or ""))
    return dict(zip(parts[1::2], parts[2::2], strict=True)).get(title, "").strip()


def test_every_public_name_is_on_the_page():
    missing = [
        name for name in lpc_helpers.__all__ if THINGS.get(name) is not getattr(lpc_helpers, name)
    ]
    assert missing == []


def test_each_kind_of_entry_is_found():
    assert {"solve", "OracleBounds", "vc_margin", "SolverError", "Interval"} <= THINGS.keys()
    assert {"certify", "LPC.score", "Audit.load", "Audit.f1"} <= RETURNING.keys()
    assert not {"Audit.save", "Audit.budget", "linprog"} & RETURNING.keys()


@pytest.mark.parametrize("name", RETURNING)
def test_it_says_what_it_returns(name):
    assert section(RETURNING[name], "Returns")


@pytest.mark.parametrize("name", THINGS)
def test_its_example_runs(name):
    # The namespace starts empty, so an example has to import all that it uses.
    test = doctest.DocTestParser().get_doctest(section(THINGS[name], "Examples"), {}, name, None, 0)
    assert any(example.want for example in test.examples), "no example shows a result"
    for example in test.examples:
        lines = [f">>> {line}" for line in example.source.splitlines()] + example.want.splitlines()
        assert max(map(len, lines)) <= MAX_EXAMPLE_WIDTH, example.source

    report = []
    outcome = doctest.DocTestRunner(verbose=False).run(test, out=report.append)
    assert not outcome.failed, "".join(report)
