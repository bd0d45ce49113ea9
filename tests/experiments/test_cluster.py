"""Sweeps on a Dask cluster, which these tests start on loopback."""

import os
import sys
import time

import joblib
import nbformat
import pandas as pd
import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from lpc_helpers import LPC
from lpc_helpers.data import make_mixture
from lpc_helpers.experiments import sweep
from lpc_helpers.experiments.sweeps import SCHEDULER_VARIABLE
from lpc_helpers.run.cli import main

dask = pytest.importorskip("dask")
distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    local = {"host": "127.0.0.1", "dashboard_address": None}
    # Even with no dashboard, the scheduler serves a health page: keep it off the usual port.
    scheduler = {"dashboard": False, "dashboard_address": "127.0.0.1:0"}
    two_threads = {f"{library}_NUM_THREADS": 2 for library in ("OMP", "OPENBLAS", "MKL")}
    with (
        dask.config.set({"distributed.nanny.pre-spawn-environ": two_threads}),
        distributed.LocalCluster(
            n_workers=1, threads_per_worker=3, scheduler_kwargs=scheduler, **local
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        yield client


def table(**options):
    def trial(rng, n):
        X, y = make_mixture(n, rng)
        return {"value": LPC(features="cubic").fit(X, y).minimax_risk_, "process": os.getpid()}

    results = sweep(trial, {"n": [100, 200]}, repeats=6, **options)
    return set(results.pop("process")), results


@pytest.mark.parametrize("chosen_by", ["joblib", "environment"])
def test_a_cluster_gives_the_serial_table(client, chosen_by, monkeypatch):
    _, serial = table(n_jobs=1)
    if chosen_by == "joblib":
        with joblib.parallel_config(backend="dask"):
            processes, results = table()
    else:
        monkeypatch.setenv(SCHEDULER_VARIABLE, client.scheduler.address)
        processes, results = table()
    assert processes == set(client.run(os.getpid).values())
    pd.testing.assert_frame_equal(results, serial, check_exact=True)


@pytest.mark.slow
def test_a_chapter_gives_the_same_outputs_on_a_cluster(client, tmp_path):
    def outputs(folder, *options):
        small = ["-p", "repeats", "2", "-p", "sample_sizes", "10,30", "-p", "widths", "0,0.1"]
        assert main(["erm_vs_rrm", *small, "--out", str(folder), *options]) == 0
        cells = nbformat.read(folder / "report.ipynb", as_version=4).cells
        return [cell.get("outputs") for cell in cells]

    def tasks_done():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = tasks_done()
    on_cluster = outputs(tmp_path / "cluster", "--scheduler", client.scheduler.address)
    assert tasks_done() > before
    assert on_cluster == outputs(tmp_path / "local")


def test_trials_in_threads_keep_one_blas_thread_and_then_restore_the_limit(client):
    def most_threads():
        return max(pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas")

    def trial(rng, wait):
        time.sleep(wait)
        return {"threads": most_threads()}

    with threadpool_limits(2), joblib.parallel_config(backend="threading"):
        results = sweep(trial, {"wait": [0.05, 0.3]}, n_jobs=2)
        assert results["threads"].tolist() == [1, 1]
        assert most_threads() == 2
    with joblib.parallel_config(backend="dask"):
        assert set(sweep(trial, {"wait": [0.05, 0.3]}, repeats=3)["threads"]) == {1}


def test_a_cluster_without_dask_says_what_to_install(client, monkeypatch):
    monkeypatch.setenv(SCHEDULER_VARIABLE, client.scheduler.address)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match="pip install"):
        table()
