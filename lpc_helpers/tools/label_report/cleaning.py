"""A cleanup from a table and its sheets, which hold all of its state.

The check codes say which sheet asked for each row, and which test was drawn. The frozen guesses
are found again by fitting the verdicts that came before that test.
"""

from typing import Any

import numpy as np
import pandas as pd

from ...assess.auditing.draw import SKIPPED, UNSEEN
from ...assess.cleaning.bound import Test
from ...assess.cleaning.guesses import calibrate
from ...assess.cleaning.rounds import Rounds, allowed_rows, first_sheet_size
from ...checks import Draw, Verdicts
from ...checks.codes import NO_TEST
from ...checks.keys import random_numbers, table_digest
from ...noise.labels import CANNOT_TELL
from .fits import Opinion, form_opinion
from .inputs import Inputs


def first_draw(verdicts: Verdicts, traits: pd.DataFrame, budget: int | None) -> Draw:
    """The random sample, which a cleanup draws once and never doubles."""
    draw = Draw(verdicts, traits, 0)
    if len(draw.sample) or len(draw.asked) or verdicts.test[0]:
        return draw
    return Draw(verdicts, traits, budget or first_sheet_size(len(verdicts.order)))


def clean(
    inputs: Inputs, answers: pd.DataFrame, opinion: Opinion, draw: Draw, given: dict[str, Any]
) -> tuple[pd.Series, dict[str, Any]]:
    """Put the next rows on the ``draw``. Return the passed items' labels, and the progress."""
    verdicts = draw.verdicts
    # In the order of the keys, so that sorting the table changes nothing.
    keys = (verdicts.rows.seen + " " + verdicts.copy.astype(str))[verdicts.order].sort_values()
    said = verdicts.classes.combine_first(verdicts.sheet["verdict"]).reindex(keys.index)
    sheet = verdicts.sheet["sheet"].reindex(keys.index, fill_value=0)
    sheet[(sheet == 0) & keys.index.isin(verdicts.trusted.index)] = 1
    test, (n_before, salt) = Test(*verdicts.test[:3]), verdicts.test[3:]
    is_before = said.notna() & sheet.between(1, test.sheet - 1)
    is_void = bool(test.sheet) and (verdicts.is_test_changed or is_before.sum() > n_before)
    is_too_loose = test.allowed > allowed_rows(
        given["max_wrong"], max(len(keys), verdicts.plan.size)
    )
    if is_void or is_too_loose or not test.sheet:
        test, is_before = Test(), said.notna()
        sheet[(sheet == 0) & keys.index.isin(draw.asked)] = 1
        # Whatever has been learnt from an earlier test changes the coins of the next.
        labels = verdicts.rows.label_digests.sum(axis=1)[keys.index]
        state = table_digest(verdicts.rows.hidden[keys.index] + labels + said.fillna(""))
        n_before, salt = int(is_before.sum()), int(state, 16) % 10**7
    elif not is_before[said.notna()].all():
        earlier = answers["verified"].where(answers["item"].isin(keys.index[is_before]))
        frozen = answers.assign(verified=earlier)
        opinion = form_opinion(inputs, frozen, list(opinion.posterior), given)

    chances = opinion.held_out.loc[keys.index]
    classes, guess = chances.columns, chances.to_numpy().argmax(axis=1)
    truth = np.select(
        [said.isna(), said == CANNOT_TELL], [UNSEEN, SKIPPED], classes.get_indexer(said)
    )
    rows = pd.DataFrame({"truth": truth, "sheet": sheet, "guess": guess, "doubt": np.nan})
    if test.sheet or not (said.isna() & (sheet == 1)).any():
        label = classes.get_indexer(verdicts.rows.labels["label"][keys.index])
        doubt, known = 1 - chances.max(axis=1).to_numpy(), np.where(is_before, truth, UNSEEN)
        features = inputs.features
        dense = features.of_rows(keys.index).dense if features else np.zeros((len(keys), 0))
        rows["doubt"] = calibrate(doubt, guess, label, known, dense)
    rows["coin"] = random_numbers(keys, f"{verdicts.plan.salt} test {salt}")
    rounds = Rounds(rows, given["max_wrong"], given["confidence"], test)
    rounds.advance()

    is_asked = rows["truth"] == SKIPPED if rounds.is_stuck else rounds.is_asked
    asked = verdicts.order.intersection(keys.index[is_asked], sort=False)
    draw.to_do = asked if rounds.is_met else draw.to_do.append(asked).unique()
    draw.sheets = rows["sheet"]
    verdicts.test = (*rounds.test, n_before, salt) if rounds.test.sheet else NO_TEST
    facts = rounds.progress()._asdict() | {
        "is_stuck": rounds.is_stuck,
        "is_test_void": bool(is_void),
        "lacks_codes": verdicts.has_answers and bool((verdicts.sheet["seen"] == "").all()),
        "added_rows": max(len(verdicts.rows.cells) - verdicts.plan.size, 0),
    }
    return pd.Series(classes[guess], keys.index)[rounds.is_passed], facts
