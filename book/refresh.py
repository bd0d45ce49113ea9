"""Re-execute chapters in place: ``python book/refresh.py [CHAPTER]...``."""

import argparse
from pathlib import Path

import nbformat
from nbclient import NotebookClient

from lpc_helpers.report.chapters import chapter_paths
from lpc_helpers.run.execution import KERNEL_NAME, own_kernel


def refresh(path: Path) -> None:
    """Run a notebook and store its outputs. Unchanged results give unchanged bytes."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(
        notebook,
        kernel_name=KERNEL_NAME,
        kernel_manager_class=own_kernel({"TQDM_DISABLE": "1"}),  # bars depend on the clock
        record_timing=False,
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
    ).execute()
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    nbformat.write(notebook, path)


def main() -> None:
    paths = chapter_paths()
    parser = argparse.ArgumentParser(description="Re-execute chapters in place.")
    parser.add_argument("chapters", nargs="*", help="names without numbers; all by default")
    chosen = parser.parse_args().chapters or list(paths)
    if unknown := sorted(set(chosen) - set(paths)):
        parser.error(f"no chapter is called {', '.join(unknown)}; choose from {', '.join(paths)}")
    for name in chosen:
        print(name, flush=True)
        refresh(paths[name])


if __name__ == "__main__":
    main()
