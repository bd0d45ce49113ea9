"""From settings to results, in the order that keeps the held-out rows unseen."""

import warnings
from dataclasses import replace

import pandas as pd
from joblib import parallel_config

from ..classifiers.noisy import SampleWarning
from ..features import ColumnWarning
from ..features.columns import LEFT_OUT, type_columns
from ..features.reading import Reading
from ..features.text import with_embeddings
from ..tables import Table
from .answers import add_verdicts, as_recorded
from .assessment import audited_error, audited_widths, clean_error, projected_widths, sensitivity
from .checks import follow_sheet, read_returned
from .crowds import check_crowd, consensus_table, fit_consensus, sources_table
from .example import EXAMPLE_RATE
from .features import check_usable, drift_cautions, read_model_columns, read_second_file
from .inputs import Inputs, check_sources, read_inputs, with_classes
from .listings import list_predictions, list_suspects
from .mending import mend
from .models import MAIN, UNTAUGHT, Opinion, fit_main, rank_rows, rival_predictions
from .noise import GUESSED, STATED, Noise, measured_noise, prior_noise
from .rare import assess_rare_class
from .results import Report
from .sample import gather_sample, is_picked, sample_units
from .settings import Settings
from .split import split_rows

# With fewer held-out verified rows than this, stated rates say more.
LEAST_TO_OVERRULE = 20


def analyse(settings: Settings) -> Report:
    """Read the files, fit the models and assess them."""
    if not settings.data and settings.flip_rate is None:
        settings = replace(settings, flip_rate=EXAMPLE_RATE)
    with warnings.catch_warnings(), parallel_config("threading", n_jobs=settings.n_jobs):
        # The report names each change to a column, and verified rows that were picked, itself.
        warnings.simplefilter("ignore", ColumnWarning)
        warnings.simplefilter("ignore", SampleWarning)
        return _analyse(settings, read_inputs(settings))


def _analyse(settings: Settings, inputs: Inputs) -> Report:
    table, notes = inputs.table, list(inputs.notes)
    sheet = read_returned(inputs, settings)
    if sheet and sheet.plan and sheet.plan.seed != settings.seed:
        # Another split would put rows that have taught the model among those that judge it.
        notes.append(f"The seed is {sheet.plan.seed}, since {sheet.name} was drawn with it.")
        settings = replace(settings, seed=sheet.plan.seed)
    # Copies must be known before the split, so this typing sees every row. No model uses it.
    columns = type_columns(inputs.feature_cells, len(table.cells))
    rows, is_leaky = split_rows(inputs, columns, settings)
    units = sample_units(rows, inputs.classes)
    checks = follow_sheet(sheet, inputs, rows, settings)
    rows = add_verdicts(rows, checks.verdicts)
    prior = prior_noise(rows, inputs.stated, inputs.classes)
    inputs = with_classes(inputs, checks.verdicts)

    reading, cautions = None, list(table.cautions)
    if all(column.kind == LEFT_OUT for column in columns):
        check_crowd(rows, inputs, columns, settings)
        opinion = fit_consensus(rows, inputs, settings.seed)
    else:
        check_sources(inputs)
        train = rows.index[~rows["held_out"]].unique()
        columns = type_columns(inputs.feature_cells.loc[train], len(table.cells))
        check_usable(table, columns)
        reading = read_model_columns(table, columns, settings.decimal)
        target, new = _second_file(settings, table, reading)
        X = with_embeddings(reading, settings.embeddings).values
        # This model ranks the suspects. It sees every row, so it is never assessed.
        opinion = rank_rows(X, rows, prior, inputs.classes, settings.seed)
        notes += [*reading.notes, *(new.notes if new else [])]
        cautions += [column.caution for column in columns if column.caution]
        cautions += [*reading.cautions, *(new.cautions if new else [])]

    picked = is_picked(units, opinion.doubt)
    sample = gather_sample(units, rows, checks, settings, is_picked=picked)
    rows["is_drawn"] = rows["example"].isin(sample.drawn["example"])
    noise = prior_noise(rows, inputs.stated, inputs.classes)
    if noise.basis == GUESSED:
        noise = replace(noise, by_source={s: opinion.matrices[s] for s in noise.by_source})
    report = Report(
        settings=settings,
        inputs=inputs,
        rows=rows,
        columns=columns,
        notes=notes,
        noise=noise,
        tested=pd.DataFrame(),
        errors={},
        sensitivity=None,
        widths=None,
        suspects=list_suspects(opinion.posterior, rows, inputs, settings),
        predictions=pd.DataFrame(),
        cautions=(*cautions, *checks.cautions),
        is_picked=picked,
        is_leaky=is_leaky,
        checks=checks,
        sample=sample,
        shares=sample.wrong_shares(opinion.first_consensus),
        mended=mend(opinion.posterior, rows, inputs),
        consensus=consensus_table(opinion.posterior, rows, inputs),
        sources=sources_table(opinion.posterior, rows, inputs),
        reading=reading,
    )
    if reading is None:
        return report
    report = _assess_models(report, X, prior, opinion)
    assert report.model is not None
    X_target = X if new is None else with_embeddings(new, settings.embeddings).values
    predictions = list_predictions(report.model, X_target, inputs.classes, target, settings)
    if new is None:
        predictions["held_out"] = ~predictions.index.isin(train)
    return replace(report, predictions=predictions)


def _assess_models(report: Report, X: pd.DataFrame, prior: Noise, opinion: Opinion) -> Report:
    """Fit the models to the training rows and their verdicts, and judge them on the others."""
    rows, noise, sample = report.rows, report.noise, report.sample
    confidence, seed = report.settings.confidence, report.settings.seed
    assert sample is not None
    train, held = rows[~rows["held_out"]], rows[rows["held_out"]]
    main, X_held = fit_main(X, train, prior, seed), X.loc[held.index]
    chances = pd.DataFrame(main.predict_proba(X_held), held.index, main.classes_)
    predicted = {MAIN: chances.idxmax(axis=1).to_numpy()}
    least = LEAST_TO_OVERRULE if noise.basis == STATED else 1
    has_sample = sample.drawn["held_out"].sum() >= least
    if has_sample and train["verified"].notna().any():
        predicted[UNTAUGHT] = fit_main(X, train.assign(verified=None), prior, seed).predict(X_held)
    tested = pd.DataFrame(predicted | rival_predictions(X, train, main, X_held, seed), held.index)

    audit, widths, gain = None, None, None
    if has_sample:
        noise = measured_noise(rows, noise, confidence)
        audit = sample.audit_held_out({**tested, MAIN: chances})
        errors = {name: audited_error(audit, name) for name in tested}
        widths = audited_widths(audit, errors[MAIN])
        if UNTAUGHT in tested:
            gain = audit.difference(UNTAUGHT, MAIN, new_rows=True)
    else:
        # Rows that were verified because they looked wrong would bias the test.
        evidence = as_recorded(held, keep=held["is_drawn"] & (sample.skipped == 0))
        errors = {name: clean_error(tested[name], evidence, noise, confidence) for name in tested}
        if noise.basis == STATED and errors[MAIN].consistent:
            widths = projected_widths(tested[MAIN], evidence, noise, confidence)
    once = [each[~each.index.duplicated()] for each in (opinion.posterior, chances)]
    return replace(
        report,
        noise=noise,
        tested=tested,
        errors=errors,
        sensitivity=sensitivity(tested, held, noise),
        widths=widths,
        audit=audit,
        gain=gain,
        rare=assess_rare_class(once[0], rows["answer"], once[1], audit),
        model=main,
    )


def _second_file(settings: Settings, table: Table, known: Reading) -> tuple[Table, Reading | None]:
    """The table to label and, if it is a second file, its features."""
    if not settings.predict:
        return table, None
    other, new = read_second_file(
        settings.predict, known.columns, table.decimal, settings.decimal, settings.encoding
    )
    new.notes = [f"{other.name}: {note}" for note in (*other.notes, *new.notes)]
    new.cautions = [
        *other.cautions,
        *drift_cautions(other.name, known, new),
        *(f"{other.name}: {caution}" for caution in new.cautions),
    ]
    return other, new
