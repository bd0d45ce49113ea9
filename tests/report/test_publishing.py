import subprocess
import sys
from pathlib import Path

import pytest

from lpc_helpers.report.publishing import MANIFEST, staged


def publish(target, files, overwrite=False):
    with staged(target, [], overwrite=overwrite) as folder:
        for name, text in files.items():
            (folder / name).write_text(text)


def contents(folder):
    return {path.name: path.read_text() for path in folder.iterdir() if path.name != MANIFEST}


def test_a_failure_leaves_nothing(tmp_path):
    with pytest.raises(KeyError), staged(tmp_path / "a" / "b", [], overwrite=False) as folder:
        (folder / "half.csv").touch()
        raise KeyError
    assert not list(tmp_path.iterdir())


def test_overwriting_replaces_only_what_a_run_wrote(tmp_path):
    target = tmp_path / "out"
    publish(target, {"report": "1", "stale": "1", "annotated": "1"})
    (target / "notes").write_text("mine")
    (target / "annotated").write_text("mine")
    with pytest.raises(ValueError, match="--overwrite"):
        publish(target, {"report": "2"})
    publish(target, {"report": "2"}, overwrite=True)
    assert contents(target) == {"report": "2", "notes": "mine", "annotated": "mine"}


@pytest.mark.parametrize("name", ["report", "notes"], ids=["edited", "foreign"])
def test_a_users_file_in_the_way_is_refused(tmp_path, name):
    target = tmp_path / "out"
    publish(target, {"report": "1"})
    (target / name).write_text("mine")
    before = contents(target)
    with pytest.raises(ValueError, match="not written by lpc-run"):
        publish(target, {"report": "2", "notes": "2"}, overwrite=True)
    assert contents(target) == before


def test_the_slower_of_two_runs_is_refused(tmp_path):
    target = tmp_path / "out"
    with pytest.raises(ValueError, match="not empty"), staged(target, [], overwrite=False) as slow:
        (slow / "report").write_text("slow")
        publish(target, {"report": "fast"})
    assert contents(target) == {"report": "fast"}


@pytest.mark.parametrize("step", range(6))
def test_an_interrupt_among_the_moves_restores_the_earlier_run(tmp_path, monkeypatch, step):
    target = tmp_path / "out"
    publish(target, {"a": "1", "b": "1"})
    rename, calls = Path.rename, iter(range(99))

    def interrupted(source, destination):
        rename(source, destination)
        if next(calls) == step:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        publish(target, {"a": "2", "b": "2"}, overwrite=True)
    assert contents(target) == {"a": "1", "b": "1"}
    assert list(tmp_path.iterdir()) == [target]


def test_a_file_is_no_target(tmp_path):
    (tmp_path / "out").touch()
    with pytest.raises(ValueError, match="is a file"):
        publish(tmp_path / "out", {}, overwrite=True)


def test_a_killed_runs_folder_is_cleaned_up_but_not_a_live_ones(tmp_path):
    killed = "with staged(Path('out'), []):\n    os._exit(9)"
    script = (
        f"import os\nfrom pathlib import Path\nfrom {staged.__module__} import staged\n{killed}"
    )
    with staged(tmp_path / "slow", []) as live:
        assert subprocess.run([sys.executable, "-c", script], cwd=tmp_path).returncode == 9
        assert len(list(tmp_path.iterdir())) == 2
        publish(tmp_path / "out", {"report": "1"})
        (live / "report").write_text("2")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out", "slow"]


def test_results_that_a_killed_run_had_moved_aside_are_kept(tmp_path):
    old = tmp_path / ".lpc-staging-killed" / "old"
    old.mkdir(parents=True)
    (old / "report").write_text("earlier")
    publish(tmp_path / "out", {"report": "1"})
    assert (old / "report").read_text() == "earlier"
