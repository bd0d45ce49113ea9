"""The package works with no checkout, installed from a wheel or from a git URL."""

import os
import shutil
import subprocess
import sys

import pytest

from lpc_helpers.report.chapters import PACKAGE
from lpc_helpers.run.finished import read_run

PIP = [sys.executable, "-m", "pip", "--disable-pip-version-check", "--no-cache-dir"]
OFFLINE = ["--no-index", "--no-deps", "--no-build-isolation"]
FIT = """
import lpc_helpers
from lpc_helpers.data import load_uci
from lpc_helpers.report.chapters import chapter_paths

X, y = load_uci("heart")
assert lpc_helpers.LPC().fit(X, y).score(X, y) > 0.7
assert "<svg" in lpc_helpers.Evaluation()._repr_html_()
print(lpc_helpers.__file__, chapter_paths()["label_noise"], sep="\\n")
"""


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def as_wheel(source):
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", source / "dist", source)
    return next((source / "dist").glob("*.whl"))


def as_git_url(source):
    git = ["git", "-C", source, "-c", "user.name=Test", "-c", "user.email=test@example.org"]
    run(*git, "init")
    run(*git, "add", ".")
    run(*git, "commit", "--no-gpg-sign", "--message", "Test")
    return f"git+{source.as_uri()}"


@pytest.mark.slow
@pytest.mark.parametrize("package", [as_wheel, as_git_url])
def test_an_installed_copy_runs_from_any_folder(package, tmp_path):
    source, site, work = (tmp_path / name for name in ("source", "site", "work"))
    for name in ("lpc_helpers", "notebooks"):
        shutil.copytree(PACKAGE.parent / name, source / name)
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(PACKAGE.parent / name, source)
    run(*PIP, "install", *OFFLINE, "--target", site, package(source))
    shutil.rmtree(source)

    work.mkdir()
    elsewhere = {"cwd": work, "env": {**os.environ, "PYTHONPATH": str(site)}}
    module, chapter = run(sys.executable, "-c", FIT, **elsewhere).splitlines()
    assert module.startswith(str(site)) and chapter.startswith(str(site))
    run(site / "bin" / "lpc-run", "label_noise", "-p", "n_rows", "500", **elsewhere)
    assert read_run(work / "results" / "label_noise").parameters["n_rows"] == 500
