"""Give a table the caption, number and target that MyST-NB gives only to figures.

A cell asks for them in its metadata: ``{"table": {"caption": ..., "name": ...}}``. A Markdown page
uses the directive, whose argument is the caption.
"""

import nbformat
from docutils import nodes
from docutils.parsers.rst import directives
from sphinx.application import Sphinx
from sphinx.environment import BuildEnvironment
from sphinx.util.docutils import SphinxDirective
from sphinx.writers.html5 import HTML5Translator

from lpc_helpers.run.plain import thesis_table_number

FENCE = ":" * 5  # backticks would forbid code and roles in the caption


class captioned_table(nodes.General, nodes.Element):
    pass


class CaptionedTable(SphinxDirective):
    required_arguments = 1
    final_argument_whitespace = True
    has_content = True
    option_spec = {"name": directives.unchanged_required}

    def run(self) -> list[nodes.Node]:
        words, problems = self.parse_inline(self.arguments[0], lineno=self.lineno)
        table = captioned_table("", nodes.caption("", "", *words))
        table += nodes.container("", *self.parse_content_to_nodes(), classes=["table-body"])
        self.add_name(table)
        return [table, *problems]


def wrap_outputs(app: Sphinx, page: str, source: list[str]) -> None:
    """Turn each captioned output into Markdown that holds the directive."""
    if not str(app.env.doc2path(page)).endswith(".ipynb"):
        return
    notebook = nbformat.reads(source[0], as_version=4)
    for cell in notebook.cells:
        for output in cell.get("outputs", []) if "table" in cell.metadata else []:
            data = output.get("data", {})
            if "text/html" in data:
                body = f"```{{raw}} html\n{data['text/html']}\n```"
            elif "text/markdown" in data:
                body = data["text/markdown"]
            else:
                continue
            caption, name = " ".join(cell.metadata.table.caption.split()), cell.metadata.table.name
            text = f"{FENCE}{{captioned-table}} {caption}\n:name: {name}\n\n{body}\n{FENCE}"
            output.data = {"text/markdown": text}
    source[0] = nbformat.writes(notebook)


def number_as_in_thesis(app: Sphinx, env: BuildEnvironment) -> list[str]:
    """A table of the thesis keeps its number there, and the book's own count on around it."""
    own = []
    for page, kinds in env.toc_fignumbers.items():
        for anchor, number in kinds.get("table", {}).items():
            if in_thesis := thesis_table_number(anchor):
                kinds["table"][anchor] = (in_thesis,)  # type: ignore[assignment]
            else:
                own.append((number, page, anchor))
    for count, (_, page, anchor) in enumerate(sorted(own), 1):
        env.toc_fignumbers[page]["table"][anchor] = (count,)
    return []


def visit(writer: HTML5Translator, node: nodes.Element) -> None:
    writer.body.append(writer.starttag(node, "figure", CLASS="captioned-table"))


def depart(writer: HTML5Translator, node: nodes.Element) -> None:
    writer.body.append("</figure>\n")


def setup(app: Sphinx) -> None:
    app.add_enumerable_node(captioned_table, "table", html=(visit, depart))
    app.add_directive("captioned-table", CaptionedTable)
    app.connect("source-read", wrap_outputs)
    app.connect("env-get-updated", number_as_in_thesis, priority=600)  # after Sphinx's numbering
