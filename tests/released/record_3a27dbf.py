"""Record what a release promises: run this once, with that release on the Python path.

    python tests/released/record.py tests/released/fixtures/COMMIT

The fixtures are never recorded again. A later release gets a folder of its own.
"""

import importlib
import inspect
import json
import lzma
import pickle
import pkgutil
import subprocess
import sys
from contextlib import chdir
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import numpy as np
import pandas as pd
from sklearn.preprocessing import PolynomialFeatures

import lpc_helpers as lpc
from lpc_helpers import minimax
from lpc_helpers.minimax.bounds import oracle_bounds
from lpc_helpers.noise import read_labels
from lpc_helpers.report.chapters import chapter_paths
from lpc_helpers.report.parameters import declared_parameters
from lpc_helpers.report.runs import read_run
from lpc_helpers.report.table_report import Settings, analyse

# What the book or its chapters import from outside any __all__.
DOCUMENTED = {
    "minimax.bounds": "OracleBounds deviation_bound oracle_bounds noise_factor noise_bound "
    "risk_range",
    "minimax.classical_bounds": "finite_class_margin rademacher_complexity rademacher_margin "
    "vc_margin",
    "classifiers.losses": "LOSSES loss_table corrected_loss_table left_inverse",
    "experiments.published": "KEYS THESIS_FIGURES",
    "report.chapters": "chapter_paths",
    "report.cli": "main",
    "report.ledger": "recorded_figures recorded_remarks recorded_results",
    "report.runs": "Run read_run",
}
REPORT = "-p data table.csv -p label status -p id key -p source who -p trusted checked"


def arguments(function):
    """Each argument as Python prints it, after its kind."""
    parameters = inspect.signature(function).parameters.values()
    return [f"{each.kind.name} {each.replace(annotation=each.empty)}" for each in parameters]


def signatures():
    packages = [m.name for m in pkgutil.walk_packages(lpc.__path__, "lpc_helpers.") if m.ispkg]
    names = {
        p: getattr(importlib.import_module(p), "__all__", []) for p in ["lpc_helpers", *packages]
    }
    names |= {f"lpc_helpers.{module}": text.split() for module, text in DOCUMENTED.items()}
    found = {}
    for module, own in names.items():
        for name in own:
            value = getattr(importlib.import_module(module), name)
            is_error = inspect.isclass(value) and issubclass(value, Exception)
            found[f"{module}:{name}"] = (
                arguments(value) if callable(value) and not is_error else None
            )
            for member, inner in inspect.getmembers(value) if inspect.isclass(value) else ():
                is_ours = getattr(getattr(inner, "fget", inner), "__module__", "") or ""
                if not member.startswith("_") and is_ours.startswith("lpc_helpers"):
                    found[f"{module}:{name}.{member}"] = (
                        arguments(inner) if callable(inner) else None
                    )
    return found


def table():
    rng, n = np.random.default_rng(0), 40
    truth = pd.Series(np.array(["no", "yes"])[np.arange(n) % 2])
    return pd.DataFrame(
        {
            "key": [f"{row:03d}" for row in range(n)],
            "a": (3 * (truth == "yes") + rng.normal(size=n)).round(2),
            "b": pd.Series(rng.normal(size=n).round(2)).mask(np.arange(n) % 9 == 0),
            "colour": rng.choice(["red", "Blue"], n),
            "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(99, size=n), "D"),
            "who": rng.choice(["ann", "bob"], n),
            "checked": truth.where(np.arange(n) < 20),
            "status": lpc.corrupt_labels(truth, lpc.binary_transition(0.3, 0.1), random_state=0),
        }
    )


def estimators(rows):
    noise, y = lpc.binary_transition(0.3, 0.1), rows["status"]
    numbers, mixed = rows[["a", "b"]].fillna(0).to_numpy(), rows.drop(columns=["status", "checked"])
    ranges = lpc.TransitionSet.from_rates((0.2, 0.3), (0.05, 0.15))
    fitted = [
        (lpc.NoisyLabelClassifier(random_state=0).fit(mixed, y), mixed),
        (lpc.NoisyLabelClassifier(noise, random_state=0).fit(numbers, y), numbers),
        (lpc.LPC({"ann": noise, "bob": None}).fit(numbers, y, rows["who"]), numbers),
    ]
    for model in [
        lpc.LPC(ranges, features="threshold"),
        lpc.LPC("estimate", features="kernel", marginal="empirical", random_state=0),
        lpc.LPC(noise, features=PolynomialFeatures()),
        lpc.KernelLPC(noise, n_components=10, random_state=0),
        lpc.MeanClassifier(noise),
        lpc.MeanClassifier(noise, kernel="rbf", max_points=5),
        lpc.UnbiasedClassifier(noise),
    ]:
        fitted.append((model.fit(numbers, y), numbers))
    return [
        (model, X, (getattr(model, "predict_proba", None) or model.decision_function)(X))
        for model, X in fitted
    ]


def results(rows, folder):
    noise, y = lpc.binary_transition(0.3, 0.1), rows["status"]
    labels, psi = read_labels(y, noise), minimax.FeatureMap().fit_transform(rows[["a"]])
    program = lpc.LPC(noise, uncertainty=3).fit(rows[["a"]], y).program_
    found = [
        lpc.certify(y[::-1], y, noise),
        lpc.estimate_transition(rows["checked"], y),
        labels,
        minimax.estimate_moments(psi, labels),
        *minimax.solve_with_repair(program, program.half_width, "widen"),
        minimax.project(program),
        oracle_bounds(program, np.full((len(rows), 2), 0.5 / len(rows))),
        read_run(folder),
        analyse(Settings("table.csv", "status", trusted="checked", id="key")),
    ]
    return [(each, sorted(vars(each))) for each in found]


def main(folder):
    folder.mkdir()
    rows = table()
    chapters = {name: nbformat.read(path, as_version=4) for name, path in chapter_paths().items()}
    promises = {
        "signatures": signatures(),
        "parameters": {
            chapter_paths()[name].name: {k: v.default for k, v in declared_parameters(each).items()}
            for name, each in chapters.items()
        },
        "your_data": [c.source for c in chapters["your_data"].cells if c.cell_type == "code"],
    }
    (folder / "promises.json").write_text(json.dumps(promises, indent=1) + "\n")
    with TemporaryDirectory() as scratch, chdir(scratch):
        rows.to_csv("table.csv", index=False)
        command = [sys.executable, "-m", "lpc_helpers.report.cli", "your_data", *REPORT.split()]
        subprocess.run([*command, "--out", "out"], check=True)
        for name in ("../table.csv", "suspects.csv", "predictions.csv", "summary.json"):
            (folder / Path(name).name).write_bytes(Path("out", name).read_bytes())
        stored = {"estimators": estimators(rows), "results": results(rows, Path("out"))}
    (folder / "pickles.xz").write_bytes(lzma.compress(pickle.dumps(stored)))


if __name__ == "__main__":
    main(Path(sys.argv[1]).resolve())
