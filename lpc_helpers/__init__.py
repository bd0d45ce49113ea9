"""Learning from noisy labels: the code behind the book.

Each name is imported when it is first used, so that ``lpc-run`` can answer Ctrl-C at once.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .migrations import name_moved_classes

if TYPE_CHECKING:
    from .assess import *  # noqa: F403
    from .classifiers import *  # noqa: F403
    from .features import ColumnWarning as ColumnWarning
    from .minimax import EmptySetError as EmptySetError
    from .minimax import SolverError as SolverError
    from .noise import *  # noqa: F403
    from .tools import Evaluation as Evaluation
    from .tools import LabelReport as LabelReport
    from .tools import load_model as load_model

_PUBLIC = {
    "noise": "TransitionSet binary_transition corrupt_labels estimate_transition "
    "symmetric_transition",
    "minimax": "EmptySetError SolverError",
    "features": "ColumnWarning",
    "classifiers": "Consensus LPC KernelLPC MeanClassifier NoisyLabelClassifier SampleWarning "
    "UnbiasedClassifier",
    "assess": "Audit Cleanup certify clean_accuracy_scorer estimate_clean_error "
    "noise_sensitivity rank_suspects",
    "tools": "Evaluation LabelReport load_model",
}
_HOME = {name: package for package, names in _PUBLIC.items() for name in names.split()}
__all__ = sorted(_HOME)

name_moved_classes()


def __getattr__(name: str) -> Any:
    if name in _PUBLIC:
        return import_module(f".{name}", __name__)
    if name not in _HOME:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f".{_HOME[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOME})
