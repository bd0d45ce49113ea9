"""What a reader takes away: the package as a wheel, and notebooks that read well in Jupyter."""

import json
from pathlib import Path

import nbformat
from hatchling.builders.wheel import WheelBuilder
from nbformat.v4 import new_markdown_cell
from sphinx.application import Sphinx

from lpc_helpers.run.plain import make_plain

PREFACE = (
    "*A chapter of the book* {title}. *To run it, first download the package from the book's first "
    "page, and install it with* `pip install {wheel}`."
)


def write_downloads(app: Sphinx, error: Exception | None) -> None:
    if error or app.builder.format != "html":
        return
    (wheel,) = WheelBuilder(str(app.srcdir)).build(directory=str(app.outdir), versions=["standard"])
    preface = PREFACE.format(title=app.config.html_title, wheel=Path(wheel).name)
    for page in sorted(app.env.found_docs):
        if str(app.env.doc2path(page)).endswith(".ipynb"):
            notebook = nbformat.read(app.env.doc2path(page), as_version=4)
            make_plain(notebook)
            notebook.cells.insert(1, new_markdown_cell(preface, id="preface"))
            path, text = Path(app.outdir, "_sources", f"{page}.ipynb"), nbformat.writes(notebook)
            path.write_text(text, encoding="utf-8")
            # A page opened from disk may load a script, but may neither fetch nor save a file.
            script = f"saveNotebook({json.dumps(path.name)}, {json.dumps(text)});"
            path.with_suffix(".ipynb.js").write_text(script, encoding="utf-8")


def setup(app: Sphinx) -> None:
    app.connect("build-finished", write_downloads)
