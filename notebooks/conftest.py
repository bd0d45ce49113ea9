"""The environment of the kernels in which nbval re-executes the chapters."""

import os
from unittest.mock import patch

import pytest


@pytest.hookimpl(wrapper=True)
def pytest_runtest_setup():
    # A fit shows a progress bar after five seconds, so on a slow machine its output would differ.
    with patch.dict(os.environ, TQDM_DISABLE="1"):
        return (yield)
