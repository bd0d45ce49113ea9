"""The report on a table's labels, one step after another."""

from collections.abc import Iterator, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any

import pandas as pd

from ...checks import Draw
from ...classifiers.saved.archive import MODEL_NAME, pack
from ...tables import csv_bytes
from ..checking import SHEET_FILES, CheckingTool, with_new_classes
from ..columns import with_role
from ..listings import PREDICTIONS, as_typed, for_python, table_bytes
from ..parameters import is_given
from .cleaning import clean, first_draw
from .fits import Opinion, form_opinion, traits_of_items
from .inputs import Inputs, answers_with_verdicts, read_inputs, read_verdicts, rows_to_check
from .mending import change_labels, mend, mended_table, propose
from .summary import describe_for_page, summarise
from .tables import cells_of_suspects, list_consensus, list_sources, list_suspects
from .tested_model import train_model

SUSPECTS, MENDED, CONSENSUS, SOURCES = "suspects.csv", "mended.csv", "consensus.csv", "sources.csv"
CLASS_COLUMNS = ["label", "suggested", "verified", "likeliest_other", "predicted"]


@dataclass(eq=False, repr=False)
class LabelReport(CheckingTool):
    """Find, count and mend the wrong labels of a table, with a few hundred verified rows.

    The first report lists the suspect labels, and draws random rows as ``to_check``. It claims no
    error and changes no label. Fill in each row's *verdict*, its true class, and make a second
    report with that sheet as ``checked``. That one measures the labels and the model, and mends
    labels where the verdicts show that this helps.

    With ``max_wrong``, the sheets go on until at most that share of the mended labels is wrong, as
    in ``Cleanup``. Then ``to_check`` is empty. Rows that have no label stay so.

    This is ``lpc-run your_data``. In a notebook it shows its page. Its tables are on the index of
    ``data``, and their column ``row`` numbers the rows as a spreadsheet would, from 2.

    Parameters
    ----------
    {parameters}

    Attributes
    ----------
    to_check : DataFrame
        The next sheet. Write each row's true class in ``verdict``.
    suspects : DataFrame
        Every label, the most doubtful first. Those that were checked come last.
    mended : DataFrame
        The table with its labels mended. ``mend`` says if each was verified, changed or kept.
    model : SavedModel
        The model whose error is measured. It is None with ``probabilities``, or with no features.
    predictions : DataFrame
        What that model says of each row of ``predict``, or else of ``data``.
    consensus : DataFrame
        Each item's likeliest class, if items have several answers. Otherwise None.
    summary : dict
        The results as plain data, as in summary.json.

    Examples
    --------
    Sizes from 50 up are large, but the labeller drew the line at 70.

    >>> import pandas as pd
    >>> from lpc_helpers import LabelReport
    >>> table = pd.DataFrame({"size": [row / 5 for row in range(500)]})
    >>> truth = table["size"] >= 50
    >>> table["large"] = table["size"] >= 70
    >>> sheet = LabelReport(table, "large", budget=100).to_check
    >>> sheet["verdict"] = truth[sheet.index]
    >>> report = LabelReport(table, "large", checked=sheet)
    >>> wrong = report.summary["wrong_labels"]
    >>> wrong["lower"] <= 100 <= wrong["upper"]
    True
    >>> bool((report.mended["large"] != truth).sum() < 20)
    True
    """

    NAME = "your_data"
    FILES = (SUSPECTS, MENDED, PREDICTIONS, CONSENSUS, SOURCES, MODEL_NAME, *SHEET_FILES)
    NEED_DATA = (
        *("label", "transition", "source", "trusted", "id", "predict", "probabilities"),
        *("encoding", "decimal", "embeddings"),
    )

    data: Any = ""
    label: Any = ""
    _: KW_ONLY
    probabilities: Any = ()
    checked: Any = None
    budget: int | None = None
    max_wrong: float | None = None
    aim: str = ""
    checkers: int = 1
    question: str = ""
    guidelines: str = ""
    new_classes: Any = ()
    no_label: Any = ()
    trusted: str = ""
    id: str = ""
    source: str = ""
    ignore: Any = ()
    flip_rate: float | None = None
    transition: Any = ""
    predict: Any = ""
    encoding: str = ""
    decimal: str = ""
    embeddings: str = ""
    confidence: float = 0.95
    seed: int = 0
    n_jobs: int = -1

    @classmethod
    def check(cls, given: Mapping[str, Any]) -> dict[str, Any]:
        values = super().check(given)
        if is_given(values["flip_rate"]) and is_given(values["transition"]):
            raise ValueError("flip_rate and transition both describe the noise. Give only one.")
        if is_given(values["probabilities"]) and is_given(values["predict"]):
            raise ValueError("With probabilities, no model is fitted. Leave predict out.")
        if values["max_wrong"] and values["budget"] == 0:
            raise ValueError("max_wrong needs sheets, and budget 0 draws none. Leave budget out.")
        return values

    def _run(self) -> tuple[dict[str, Any], dict[str, Any]]:
        given = self.parameters
        inputs = read_inputs(given)
        rows = rows_to_check(inputs)
        verdicts, aim = read_verdicts(inputs, rows, given)
        classes = sorted({*inputs.labels.classes, *verdicts.classes})
        answers = answers_with_verdicts(inputs, verdicts)

        tested, predicted = None, None
        if inputs.labels.chances is not None:
            predicted = rows.labels["model"].dropna()
        elif features := inputs.for_model:
            tested = train_model(inputs, features, answers, verdicts.rows, classes, given)
            predicted = tested.on_held_out
        opinion = form_opinion(inputs, answers, classes, given)
        traits = traits_of_items(answers, rows.labels, opinion)
        proposed, cleanup = propose(inputs, opinion, verdicts), None
        if self.max_wrong:
            draw = first_draw(verdicts, traits, self.budget)
            passed, cleanup = clean(inputs, answers, opinion, draw, given)
            mended = change_labels(proposed, opinion, proposed["item"].map(passed))
        else:
            draw = Draw(verdicts, traits, self.budget)
            mended = mend(proposed, opinion, draw.sample)
        facts = summarise(inputs, answers, opinion, draw, mended, predicted, aim, self.confidence)
        facts["cleanup"] = cleanup
        if cleanup:  # its promise takes the place of these estimates
            facts |= dict.fromkeys(["still_wrong_labels", "still_wrong_share", "next_round"])

        self._tables: dict[str, pd.DataFrame] = {}
        self.model: Any = None
        self.predictions = self.consensus = None
        if tested is not None:
            self.model = tested.with_error(facts, draw, inputs.items.group, self.confidence)
            self._tables[PREDICTIONS] = tested.predictions
            table, values = tested.labelled_table, inputs.class_values
            self.predictions = for_python(tested.predictions, table, values, CLASS_COLUMNS)
        self._make_tables(inputs, answers, opinion, draw, mended, rows.shown)
        choices = with_new_classes(classes, self.new_classes)
        is_finished = bool(cleanup and cleanup["is_met"])
        page = self._hand_out(draw, inputs.table, rows.shown, choices, inputs.truth, is_finished)
        page |= describe_for_page(inputs, self._tables[SUSPECTS], answers, opinion, rows.shown)
        return facts, page | {"second_table": tested and tested.second_table, "aim": aim}

    def _make_tables(
        self,
        inputs: Inputs,
        answers: pd.DataFrame,
        opinion: Opinion,
        draw: Draw,
        mended: pd.DataFrame,
        shown: list[str],
    ) -> None:
        table, values, has_sources = inputs.table, inputs.class_values, inputs.labels.has_sources
        suspects = list_suspects(answers, opinion.posterior, draw.verdicts, inputs.ids, has_sources)
        self._tables[SUSPECTS] = suspects
        self._content = cells_of_suspects(inputs.items.item[suspects.index], draw.verdicts, shown)
        beside = pd.concat([suspects, self._content.set_axis(suspects.index)], axis=1)
        self.suspects = for_python(beside, table, values, CLASS_COLUMNS)

        whole = mended_table(mended, table, with_role(inputs.roles, "label"), values)
        self._mended = whole
        self.mended = whole.set_axis(table.index_of(whole.index))
        if inputs.is_crowd:
            self._tables[CONSENSUS] = list_consensus(answers, opinion.posterior, inputs.ids)
            self.consensus = for_python(self._tables[CONSENSUS], table, values, CLASS_COLUMNS)
        if has_sources:
            self._tables[SOURCES] = list_sources(answers, opinion.posterior)

    def _files(self) -> Iterator[tuple[str, bytes]]:
        for name, results in self._tables.items():
            yield name, table_bytes(results, self._content if name == SUSPECTS else None)
        yield MENDED, csv_bytes(as_typed(self._mended))
        if self.model is not None:
            yield MODEL_NAME, pack(self.model.document)
        yield from self._sheet_files()
