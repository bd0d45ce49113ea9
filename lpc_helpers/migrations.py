"""All that the stored files and pickles of earlier releases need, and nothing else.

``import lpc_helpers`` runs this module, so it imports the rest only inside its functions.
"""

import hashlib
import re
import sys
from collections.abc import Callable
from pkgutil import resolve_name
from types import ModuleType, SimpleNamespace
from typing import Any, TypeVar

Class = TypeVar("Class", bound=type)

# A pickle names each class by its module. This maps old modules and names to today's classes.
_RECORD, _REPORT = "migrations:Record", "report.table_report"
MOVED_CLASSES = {
    "classifiers.blend.encoding": {"TableEncoder": "migrations:FirstEncoder"},
    "_released.encoder": {"TableEncoder": "migrations:FirstEncoder"},
    "report.runs": {"Run": "run.finished:Run"},
    "data.tables.columns": {"Column": _RECORD},
    "data.tables.table": {"Table": _RECORD},
    f"{_REPORT}.analysis": {"Report": _RECORD},
    f"{_REPORT}.assessment": {"CleanError": _RECORD},
    f"{_REPORT}.inputs": {"Inputs": _RECORD},
    f"{_REPORT}.noise": {"Noise": _RECORD},
    f"{_REPORT}.settings": {"Settings": _RECORD},
}
RENAMED_CLASSES = {"minimax.program": {"Doubt": "minimax.program:UncertainMixing"}}
ADDED_ATTRIBUTES: dict[str, dict[str, Any]] = {
    "NoisyLabelClassifier": {
        "embeddings": None,
        "estimator": None,
        "n_jobs": None,
        "verbose": False,
    },
    "Standardiser": {"for_distances": False},
}
# A saved audit of format 1 had neither groups nor scores.
ADDED_TO_AUDIT: dict[str, Any] = {"groups": [], "scale": None}


def name_moved_classes() -> None:
    """Let pickle find the classes of modules that are gone. They offer nothing else."""
    for old in MOVED_CLASSES:
        module = ModuleType(f"{__package__}.{old}")
        vars(module)["__getattr__"] = classes_by_old_name(module.__name__)
        sys.modules[module.__name__] = module


def classes_by_old_name(module: str) -> Callable[[str], type]:
    """A module's ``__getattr__``, which gives the classes that pickles expect to find in it."""
    homes = (MOVED_CLASSES | RENAMED_CLASSES)[module.partition(".")[2]]

    def find(name: str) -> type:
        if name not in homes:
            raise AttributeError(f"module {module!r} has no attribute {name!r}")
        return resolve_name(f"{__package__}.{homes[name]}")

    return find


def opens_old_pickles(kind: Class) -> Class:
    """Give an unpickled object the attributes that its class has gained since."""
    restore = getattr(kind, "__setstate__", lambda self, state: self.__dict__.update(state))

    def upgrade(self: Any, state: dict[str, Any]) -> None:
        state = ADDED_ATTRIBUTES.get(kind.__name__, {}) | state
        if "trees" in state and "values" not in state:
            state["values"] = [tree.tree_.value[:, :, 0] for tree in state["trees"]]
        restore(self, state)

    kind.__setstate__ = upgrade  # type: ignore[attr-defined]
    return kind


class Record(SimpleNamespace):
    """The fields of a pickled result whose class no longer exists."""


class FirstEncoder:
    """The encoder of a ``NoisyLabelClassifier`` of release 3a27dbf. It takes each cell as it is."""

    columns_ = None
    medians_: dict[int, float]

    def read(self, X: Any) -> list[Any]:
        import pandas as pd

        columns = [cells for _, cells in pd.DataFrame(X).items()]
        for place in self.medians_:
            cells = columns[place]
            if pd.api.types.infer_dtype(cells).startswith("date"):
                columns[place] = pd.to_datetime(cells, utc=True)
            elif cells.dtype.kind == "m":
                columns[place] = cells.dt.total_seconds()
            else:
                columns[place] = pd.Series(cells.to_numpy(dtype=float, na_value=float("nan")))
                if columns[place].abs().max() == float("inf"):
                    raise ValueError(f"Column {cells.name!r} contains infinity. Replace it by NaN.")
        return columns

    def encode(self, columns: list[Any]) -> Any:
        import numpy as np

        from .features.dense import DenseEncoder
        from .features.encoder import Encoded

        encoder = DenseEncoder()
        vars(encoder).update(vars(self))
        dense = encoder.transform(columns, len(columns[0]))
        return Encoded(dense if dense.shape[1] else np.zeros((len(dense), 1)))


def upgrade_model(document: dict[str, Any], version: int) -> dict[str, Any]:
    """The contents of a model.lpc in today's format."""
    if version > 1:
        return document
    profiles = []
    for column, old in zip(document["columns"], document["profiles"], strict=True):
        profile = {key: old[key] for key in ("rows", "filled", "percentiles", "known")}
        profile |= {"compared": old["filled"], "unusual": old["far"]}
        if column["kind"] == "category":
            profile["unusual"] = old["counts"].count(1)
        elif column["kind"] == "text" and old["filled"]:
            profile |= {"compared": old["sampled"], "unusual": old["counts"][-1]}
        profiles.append(profile)
    # Format 1 did not keep the error, though the run's summary.json may have one.
    added = {"error": None, "lacks_error": True, "profiles": profiles}
    return document | added | {"column_order": [each["name"] for each in document["columns"]]}


def upgrade_check_code(code: str) -> str:
    """A check code of format 1 in format 2. It has its place in the draw, and no key."""
    old = re.fullmatch(r"v1-([0-9a-f]{8})-\d{1,10}-([1-9]\d{0,6})-(\d{1,4})-(\d{1,7})", code)
    if not old:
        return code
    stamp, budget, aim, place = old.groups()
    doublings = ((int(place) - 1) // int(budget)).bit_length()
    return f"v2-{stamp}-{budget}-{aim}-0-0-{1 + doublings}-{place}-0---"


def table_stamps(labels: Any) -> set[str]:
    """The digests by which a sheet of format 1 knew a table with these columns of labels."""
    import pandas as pd

    from .features.spelling import GAP_MARKS, as_text, map_distinct, value_key

    columns = [map_distinct(as_text(labels[name]), value_key) for name in sorted(labels)]
    texts = ("\n".join(c.mask(c.isin(GAP_MARKS), "")) for c in [*columns, pd.concat(columns)])
    return {hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8] for text in texts}
