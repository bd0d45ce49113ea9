import json
import os
import re
import signal
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest

from lpc_helpers.report.chapters import chapter_paths
from lpc_helpers.run import launch
from lpc_helpers.run.cli import main
from lpc_helpers.run.finished import read_run

COMMAND = [sys.executable, "-m", "lpc_helpers.run.cli"]
IMPORTS = "import os, pathlib, time\n"


def test_the_list_has_every_notebook_with_its_comments(capsys):
    assert main([]) == 0
    listing = capsys.readouterr().out
    assert all(f"{name}: " in listing for name in chapter_paths())
    assert "seed = 0" in listing.partition("your_data: ")[2].partition("\n\n")[0]
    assert main(["label_noise", "--list"]) == 0
    one = capsys.readouterr().out
    assert "rho_plus = 0.3" in one and "chance that a positive" in one and "duality" not in one


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("label_nose", "Did you mean 'label_noise'?"),
        ("label_noise -p n_row 5", "Did you mean 'n_rows'?"),
        ("label_noise -p seed -1", "seed must be"),
        ("label_noise -f absent.yaml", "absent.yaml: No such file"),
        ("label_noise --out ..", "is not empty"),
        ("your_data -p data absent.csv", "no file 'absent.csv'"),
        ("your_data -p out folder", "--out"),
        ("your_data -p lable x", "Did you mean 'label'?"),
        ("evaluate -p budget -1", "budget must be"),
    ],
)
def test_refusals_come_before_a_kernel(arguments, message, write_notebook, monkeypatch, capsys):
    monkeypatch.delattr(launch, "execute")
    assert main(arguments.split()) != 0
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
    assert not list(Path().iterdir())


def test_a_chapter_runs_and_is_read_back(write_notebook):
    Path("params.yaml").write_text("n_rows: 500\nrho_plus: 0.1\n")
    arguments = ["label_noise", "-f", "params.yaml", "-p", "rho_plus", "0.25"]
    done = subprocess.run([*COMMAND, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    run = read_run("results/label_noise")
    assert run.parameters == {"rho_plus": 0.25, "rho_minus": 0.1, "n_rows": 500, "seed": 0}
    assert run.values and run.values != read_run(chapter_paths()["label_noise"]).values
    written = Path("results/label_noise/report.ipynb").read_text()
    assert not re.search(r"\{[a-z:]+\}`|```\{", written) and "Natarajan et al. (2013)" in written


def test_a_readers_own_notebook_gets_its_values_in_a_kernel(write_notebook):
    code = "import json, os, sys\nprint(json.dumps([label, shift, os.getcwd(), sys.executable]))"
    path = write_notebook(code, 'label = ""\nshift = 0.0', name="01_your_data")
    label, out = 'a "b" é \\n', Path("new {out}", "a b")
    assert main([path, "-p", "label", label, "-p", "shift", "-1e-3", "--out", str(out)]) == 0
    notebook = nbformat.read(out / "report.ipynb", as_version=4)
    seen = json.loads(notebook.cells[-1].outputs[0].text)
    assert seen == [label, -0.001, str(Path.cwd()), sys.executable]


@pytest.mark.parametrize(
    ("code", "message"),
    [
        ("raise ValueError('No column is called x.')", "No column is called x."),
        ("assert seed", 'AssertionError in the section "Title"'),
        ("os._exit(1)", "The kernel died. It may have run out of memory."),
    ],
)
def test_a_failure_is_one_message(code, message, write_notebook, capfd):
    path = write_notebook(f"{IMPORTS}os.write(2, b'noise')\n{code}")
    assert main([path]) == 1
    assert capfd.readouterr() == ("", f"lpc-run: {message}\n")
    assert not list(Path().iterdir())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_stops_the_kernel_and_keeps_earlier_results(number, write_notebook):
    assert main([write_notebook(""), "--out", "out"]) == 0
    before = {path: path.read_bytes() for path in Path("out").iterdir()}
    slow = write_notebook(
        IMPORTS + "pathlib.Path(f'../{os.getpid()}.pid').touch()\ntime.sleep(120)"
    )
    command = [*COMMAND, slow, "--out", "out", "--overwrite"]
    # A job in the background inherits an ignored SIGINT, unless this process handles it.
    handler = signal.signal(signal.SIGINT, signal.default_int_handler)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        signal.signal(signal.SIGINT, handler)
        while not (started := list(Path("..").glob("*.pid"))):
            assert process.poll() is None
            time.sleep(0.1)
        process.send_signal(number)
        assert process.communicate(timeout=60)[1] == "lpc-run: Interrupted.\n"
    assert process.returncode == 128 + number
    assert list(Path().iterdir()) == [Path("out")]
    assert {path: path.read_bytes() for path in Path("out").iterdir()} == before
    with pytest.raises(ProcessLookupError):
        os.kill(int(started[0].stem), 0)


def test_ctrl_c_during_the_imports_is_one_line():
    script = (
        "import signal, sys\n"
        "signal.signal(signal.SIGINT, signal.default_int_handler)\n"
        "def press(event, details):\n"
        "    if event == 'import' and details[0] == 'nbformat':\n"
        "        signal.raise_signal(signal.SIGINT)\n"
        "sys.addaudithook(press)\n"
        "from lpc_helpers.run.cli import main\n"
        "main(['--list'])"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (130, "lpc-run: Interrupted.\n")


@pytest.mark.parametrize("is_terminal", [True, False])
def test_progress_goes_to_a_terminal_only(is_terminal, write_notebook, bars, monkeypatch, capsys):
    monkeypatch.setattr("sys.stderr.isatty", lambda: is_terminal)
    code = (
        "import sys\nfrom lpc_helpers.minimax.progress import progress_bar\n"
        "with progress_bar('Fit', verbose=True) as bar:\n    bar.update(3)\n"
        "print('A warning', file=sys.stderr)"
    )
    assert main([write_notebook(code), "--out", "out"]) == 0
    screen = capsys.readouterr().err
    assert ("Fit: 3 steps" in screen) == is_terminal and "warning" not in screen
    (output,) = nbformat.read("out/report.ipynb", as_version=4).cells[-1].outputs
    assert output.text == "A warning\n"


def test_an_unfinished_notebook_is_no_run(write_notebook):
    with pytest.raises(ValueError, match="has not finished"):
        read_run(write_notebook("1"))
