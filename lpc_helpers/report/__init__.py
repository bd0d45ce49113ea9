"""Plots and tables for the chapters, and the tools that run them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .outputs import glue, plus_minus, record_for_ledger, show
    from .plots import COLOURS, PALETTE, plot_classes, plot_sweep, use_style

__all__ = [
    "COLOURS",
    "PALETTE",
    "glue",
    "plot_classes",
    "plot_sweep",
    "plus_minus",
    "record_for_ledger",
    "show",
    "use_style",
]


def __getattr__(name: str) -> Any:
    """Import on first use. ``lpc-run`` needs only ``chapters``, and the rest takes seconds."""
    if name not in {*__all__, "outputs", "plots"}:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    outputs, plots = (import_module(f".{each}", __name__) for each in ("outputs", "plots"))
    return (vars(outputs) | vars(plots) | globals())[name]
