"""From a table and any returned sheets to what the report fits and measures."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...assess.audit import Audit, draw_weights
from ...assess.cleaning.guesses import can_learn
from ...checks import Rows, Verdicts, read_sheets
from ...checks.codes import Code
from ...features.columns import LEFT_OUT, Column, type_columns
from ...features.spelling import as_text, name_key, quote_all
from ...migrations import table_stamps
from ...tables import Table
from ..aiming import read_aim
from ..checking import read_trusted, with_new_classes
from ..columns import assign_roles, open_table, read_features, shown_columns, with_role
from ..examples import digits
from ..parameters import is_given, read_names
from .features import Features, check_n_grams, check_width, encode_features, no_features
from .items import Items, find_items
from .labels import Labels, majority, read_labels
from .own_model import probability_columns

FIRST_BUDGET = 200
NEED_FEATURES = ("flip_rate", "transition", "predict", "embeddings")
# A sheet of format 1 drew one row of each group. That is a sample of rows only if few are alike.
MOST_ALIKE = 0.02


@dataclass(frozen=True)
class Inputs:
    """The table, read once.

    Attributes
    ----------
    roles : dict
        The job of each column that a parameter names.
    columns, features
        The type of each other column, and the values of those that a model can use, if any.
    for_model : Features or None
        The same, unless a cleanup has far too many classes to learn from them.
    ids : Series or None
        Each row's id, as text.
    truth : Series or None
        Each row's true class, which only the bundled example knows.
    """

    table: Table
    roles: dict[str, str]
    labels: Labels
    columns: list[Column]
    features: Features | None
    for_model: Features | None
    ids: pd.Series | None
    items: Items
    truth: pd.Series | None

    @property
    def answers(self) -> pd.DataFrame:
        """Each label with its ``source``, ``item`` and ``group``, by row number."""
        return self.labels.answers.assign(item=self.items.item, group=self.items.group)

    @property
    def is_crowd(self) -> bool:
        """Whether some item has several answers."""
        return bool(self.answers.dropna(subset="label")["item"].duplicated().any())

    @property
    def is_leaky(self) -> bool:
        """Whether our model is tested on near-copies of rows that it learnt from."""
        return self.items.is_leaky and self.labels.chances is None

    @property
    def class_values(self) -> dict[str, Any]:
        """Each class as a typed column holds it, such as 1 for the class "1"."""
        cells = pd.concat(self.table.cells[name] for name in with_role(self.roles, "label"))
        distinct = pd.Series(cells.dropna().unique().tolist(), dtype=object)
        pairs = zip(as_text(distinct), distinct, strict=True)
        return {text: value for text, value in pairs if isinstance(value, int | float)}


def read_inputs(given: dict[str, Any]) -> Inputs:
    """``given`` holds the checked parameters of a ``LabelReport``."""
    table, roles, truth = _open(given)
    labels = read_labels(table, roles, given)
    # In order of name, so that moving a column in the file changes no result.
    others = sorted(table.cells.columns.difference(list(roles)), key=name_key)
    columns, features = type_columns(table.cells[others], len(table.cells)), None
    if any(column.kind != LEFT_OUT for column in columns):
        check_width(table, columns)
        reading = read_features(table, columns, given["decimal"])
        features = encode_features(reading, given["embeddings"])
        check_n_grams(table, features, len(labels.classes))
    ids = next((as_text(table.cells[name]) for name in with_role(roles, "id")), None)
    items = find_items(table.cells.index, ids, features)
    for_model = features
    if given["max_wrong"] and features and not can_learn(features.encoded, len(labels.classes)):
        for_model = None
    inputs = Inputs(table, roles, labels, columns, features, for_model, ids, items, truth)
    if for_model is None and labels.chances is None:
        if not (inputs.is_crowd or given["max_wrong"]):
            raise no_features(table, columns)
        if needless := [name for name in NEED_FEATURES if is_given(given[name])]:
            raise ValueError(
                f"{needless[0]} is for a model, but {table.name} has no column to learn one from. "
                "Leave it out, and the answers will be weighed against each other."
            )
    return inputs


def rows_to_check(inputs: Inputs) -> Rows:
    """One row for each item, with its majority label, and the cells that all its rows share."""
    item, answers, roles = inputs.items.item, inputs.answers, inputs.roles
    cells = inputs.table.cells.drop(columns=with_role(roles, "trusted", "probabilities"))
    shown = shown_columns(cells, roles)
    if item.duplicated().any():
        left_out = [column.name for column in inputs.columns if column.kind == LEFT_OUT]
        varies = [
            name for name in left_out if as_text(cells[name]).groupby(item).nunique().max() > 1
        ]
        shown = [name for name in shown if name not in varies]
    votes = majority(answers["label"], answers["item"]).reindex(item.unique())
    judged = votes.to_frame("label")
    if (chances := inputs.labels.chances) is not None:
        judged["model"] = chances.idxmax(axis=1).astype(object)[votes.index].where(votes.notna())
    return Rows(cells.loc[votes.index], shown, judged, *with_role(roles, "id"))


def read_verdicts(inputs: Inputs, rows: Rows, given: dict[str, Any]) -> tuple[Verdicts, str | None]:
    """The verdicts so far, and the class that the draw aims at."""
    choices = with_new_classes(inputs.labels.classes, given["new_classes"])
    column = with_role(inputs.roles, "trusted")
    trusted = read_trusted(inputs.table, column, choices, given["no_label"])
    by_item = trusted.groupby(inputs.items.item[trusted.index])
    if (is_torn := by_item.nunique() > 1).any():
        torn = by_item.get_group(is_torn.idxmax()).drop_duplicates()
        raise ValueError(
            f"Rows {torn.index[0]} and {torn.index[1]} are one item, but have the trusted labels "
            f"{quote_all(torn)}. Correct one, or give them different ids."
        )
    returned = read_sheets(given["checked"], rows, choices, given["encoding"])
    stamps: set[str] = set()
    if returned.name and inputs.items.group[rows.cells.index].duplicated().mean() <= MOST_ALIKE:
        stamps = table_stamps(inputs.table.cells[with_role(inputs.roles, "label")])
    aim, aim_number = read_aim(given["aim"], inputs.labels.classes, returned)
    weights: pd.Series | float = 1.0
    if (rows.labels == aim).any(axis=None):
        weights = draw_weights(Audit(rows.labels, aim=aim))
    new_draw = Code(str(given["seed"]), given["budget"] or FIRST_BUDGET, aim_number)
    trusted = by_item.first().rename_axis(None)
    return Verdicts(rows, returned, trusted, new_draw, weights, stamps), aim


def answers_with_verdicts(inputs: Inputs, verdicts: Verdicts) -> pd.DataFrame:
    """The answers with their item's ``verified`` class, in an order that sorting cannot change."""
    answers = inputs.answers
    answers["verified"] = answers["item"].map(verdicts.classes).astype(object)
    answers["key"] = answers["item"].map(verdicts.rows.seen)
    return answers.sort_values(["key", "source", "label"], kind="stable").drop(columns="key")


def _open(given: dict[str, Any]) -> tuple[Table, dict[str, str], pd.Series | None]:
    label, truth = given["label"], None
    others = {role: given[role] for role in ("source", "trusted", "id")}
    if is_given(given["data"]):
        wanted = [*read_names("label", label), str(label), *others.values(), *given["ignore"]]
        table = open_table(given["data"], wanted, given["encoding"])
    else:
        (table, truth), label, others["id"] = digits(), "digit", "image"
    raters = [label] if isinstance(label, str) and table.has(label) else read_names("label", label)
    if not raters:
        raise ValueError(
            f"Set label to the column that holds the labels. The columns of {table.name} are "
            f"{quote_all(table.cells, 40)}."
        )
    asked = [*(("label", name) for name in raters), *others.items()]
    asked += [("probabilities", n) for n in probability_columns(table, given["probabilities"])]
    return table, assign_roles(table, asked, given["ignore"]), truth
