import os
import sys
from functools import partialmethod
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

from lpc_helpers import binary_transition, corrupt_labels
from lpc_helpers.data import make_mixture
from lpc_helpers.minimax import progress


def pytest_configure():
    """Under xdist every core has a worker already, so what a worker starts keeps to one."""
    if "PYTEST_XDIST_WORKER" in os.environ:
        os.environ.update(OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", LOKY_MAX_CPU_COUNT="1")


@pytest.fixture(autouse=True, scope="session")
def one_thread():
    """The problems here are so small that threads only wait for each other."""
    with threadpool_limits(1):
        yield


@pytest.fixture
def bars(monkeypatch):
    """Progress bars show at once, as if on a terminal, whatever ``TQDM_DISABLE`` says."""
    start = progress.tqdm.__init__
    monkeypatch.setattr(progress.tqdm, "__init__", partialmethod(start, disable=False))
    monkeypatch.delenv("TQDM_DISABLE", raising=False)
    monkeypatch.setattr(progress, "QUIET_SECONDS", 0)
    monkeypatch.setattr(progress, "is_watched", lambda: True)


@pytest.fixture
def own_kernel(monkeypatch):
    """Plain papermill then runs on this interpreter, whatever kernels the user has."""
    monkeypatch.setenv("JUPYTER_PATH", str(Path(sys.prefix, "share", "jupyter")))


@pytest.fixture
def noisy_mixture():
    """X, noisy labels 0 and 1, and their asymmetric transition."""
    X, y_true = make_mixture(300, 0)
    transition = binary_transition(0.3, 0.1)
    return X, corrupt_labels(y_true - 1, transition, random_state=1), transition


@pytest.fixture
def random_problem():
    """A seeded (X, y_noisy, transition) with 2 to 4 classes and an asymmetric matrix."""

    def make(seed, n=60, d=3):
        rng = np.random.default_rng(seed)
        n_classes = 2 + seed % 3
        y_true = np.arange(n) % n_classes
        X = rng.normal(size=(n_classes, d))[y_true] + rng.normal(size=(n, d))
        transition = 0.6 * np.eye(n_classes) + 0.4 * rng.dirichlet(np.ones(n_classes), n_classes).T
        return X, corrupt_labels(y_true, transition, random_state=rng), transition

    return make
