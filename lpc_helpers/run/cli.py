"""The ``lpc-run`` command. It imports nothing slow until it is ready for Ctrl-C."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from typing import Any

from ..report.chapters import chapter_name, chapter_paths

FAILED, REFUSED = 1, 2
EXAMPLE = "example: lpc-run your_data -p data loans.csv -p label status --out first"
# These run as plain Python, with no kernel.
TOOLS = ("your_data", "evaluate", "predict")


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command and return its exit status."""
    parser = _parser()
    pairs, rest = _take_pairs(sys.argv[1:] if arguments is None else arguments)
    options = parser.parse_args(rest)
    if options.notebook is None and (pairs or options.file or options.out):
        parser.error("name a notebook to run; --list shows them")
    # An exception raised inside an import can be swallowed, and there is nothing to undo yet.
    with _on_stop(lambda number: os._exit(_fail("Interrupted.", 128 + number))):
        from .parameters import read_parameter_file

        wanted = [options.notebook] if options.notebook else list(chapter_paths())
        runners = {name: _runner(name) for name in wanted}
    try:
        with _on_stop(_unwind):
            if options.list or options.notebook is None:
                print("\n\n".join(runner.describe(name) for name, runner in runners.items()))
                return 0
            given = {}
            for path in options.file:
                given.update(read_parameter_file(path))
            default = Path("results", chapter_name(options.notebook))
            target = Path(os.path.expanduser(options.out or default))
            runner = runners[options.notebook]
            written, findings, status = runner.run(options.notebook, given | pairs, target, options)
    except KeyboardInterrupt as stop:
        logging.getLogger("asyncio").disabled = True  # it would list the tasks that were cut off
        number = stop.args[0] if stop.args else signal.SIGINT
        return _fail("Interrupted.", 128 + number)
    except ValueError as error:
        return _fail(str(error), REFUSED)
    except OSError as error:
        return _fail(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    except RuntimeError as error:
        return _fail(str(error))
    listing = "\n  ".join(["Wrote", *(str(target / name) for name in written)])
    # A file's name need not be valid text, and a terminal may lack some letters.
    encoding = sys.stdout.encoding or "utf-8"
    print(f"{listing}\n\n{findings}".strip().encode(encoding, "replace").decode(encoding))
    return status


def _runner(wanted: str) -> Any:
    """The module that describes and runs this notebook. A reader's own copy needs a kernel."""
    name, path = chapter_name(wanted), Path(wanted)
    is_tool = name in TOOLS
    if is_tool and path.suffix == ".ipynb" and path.is_file():
        is_tool = path.samefile(chapter_paths()[name])
    return import_module(".tools" if is_tool else ".launch", __package__)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="lpc-run",
        description="Run a notebook of the book with your own parameters.",
        epilog=EXAMPLE,
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("notebook", nargs="?", metavar="NOTEBOOK", help="a chapter's name, or a .ipynb file")
    add("-p", nargs=2, metavar=("NAME", "VALUE"), help='set a parameter; a list is "[0, 0.2]"')
    add(
        "-f",
        dest="file",
        action="append",
        default=[],
        type=Path,
        help="read parameters from a YAML file; -p overrides it",
    )
    add("--out", type=Path, metavar="DIR", help="folder for results (default: results/NOTEBOOK)")
    add("--overwrite", action="store_true", help="replace the files of an earlier run in DIR")
    add("--scheduler", metavar="ADDRESS", help="run the sweeps on this Dask cluster")
    add("--list", action="store_true", help="list the notebooks and their parameters")
    return parser


def _take_pairs(arguments: Sequence[str]) -> tuple[dict[str, str], list[str]]:
    """Take out each -p NAME VALUE, since argparse reads a value such as -1e-3 as an option."""
    pairs, rest, waiting = {}, [], list(arguments)
    options = {"-p", "-f", "--out", "--overwrite", "--scheduler", "--list"}
    while waiting:
        if waiting[0] == "-p" and len(waiting) > 2 and options.isdisjoint(waiting[1:3]):
            _, name, value, *waiting = waiting
            pairs[name] = value
        else:
            rest.append(waiting.pop(0))
    return pairs, rest


@contextmanager
def _on_stop(action: Callable[[int], Any]) -> Iterator[None]:
    """Keep Jupyter's log off the screen, and act on the first request to stop."""
    asked = [getattr(signal, name, None) for name in ("SIGINT", "SIGTERM", "SIGHUP")]
    numbers = [n for n in asked if n and signal.getsignal(n) != signal.SIG_IGN]  # respect nohup

    def stop(number: int, frame: Any) -> None:
        for each in numbers:  # a second signal must not cut the clean-up short
            signal.signal(each, signal.SIG_IGN)
        action(number)

    before = {number: signal.signal(number, stop) for number in numbers}
    logging.disable()
    try:
        yield
    finally:
        logging.disable(logging.NOTSET)
        for number, handler in before.items():
            signal.signal(number, handler)


def _unwind(number: int) -> None:
    raise KeyboardInterrupt(number)


def _fail(message: str, status: int = FAILED) -> int:
    print(f"lpc-run: {message}", file=sys.stderr, flush=True)
    return status


if __name__ == "__main__":
    sys.exit(main())
