"""What nbval cannot see: cells that never ran, hidden failures, and figures without numbers."""

import ast
import re

import nbformat
import pytest

from lpc_helpers.report.chapters import PACKAGE, chapter_paths
from lpc_helpers.report.ledger import ADMONITION

CHAPTERS = chapter_paths()
MAX_CELL_LINES = 35


@pytest.fixture(params=CHAPTERS)
def notebook(request):
    return nbformat.read(CHAPTERS[request.param], as_version=4)


def code_cells(notebook):
    return [cell for cell in notebook.cells if cell.cell_type == "code"]


def outputs(notebook):
    return [output for cell in code_cells(notebook) for output in cell.outputs]


def checks(source):
    """What each ``assert`` tests, and each call of ``np.testing``."""
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Assert):
            yield node.test
        elif isinstance(node, ast.Call) and ast.unparse(node.func).startswith("np.testing."):
            yield node


def test_the_contents_list_every_notebook():
    listed = re.findall(r"file: notebooks/(\w+)", (PACKAGE.parent / "_toc.yml").read_text())
    assert sorted(listed) == [path.stem for path in CHAPTERS.values()]


def test_every_cell_ran_once_and_in_order(notebook):
    counts = [cell.execution_count for cell in code_cells(notebook)]
    assert counts == list(range(1, len(counts) + 1))


def test_nothing_silences_nbval_or_warnings(notebook):
    for cell in code_cells(notebook):
        text = cell.source + " ".join(cell.metadata.get("tags", []))
        assert not re.search(
            r"(?i)nbval|raises-exception|filterwarnings|simplefilter|%%capture", text
        )


def test_no_error_or_warning_is_stored(notebook):
    for output in outputs(notebook):
        assert output.output_type != "error"
        assert output.get("name") != "stderr"


def test_no_output_is_truncated_or_tied_to_a_machine(notebook):
    for output in outputs(notebook):
        text = output.get("text", "") + output.get("data", {}).get("text/plain", "")
        assert not re.search(r"rows x \d+ columns|(^|\s)\.\.\.?(\s|,|$)|Length: \d+", text), text
        assert not re.search(r" at 0x|-0\.0+(?!\d)|site-packages|/tmp/", text), text


def test_each_figure_has_a_caption_and_checked_numbers_nearby(notebook):
    def has(cell, mime):
        return any(mime in output.get("data", {}) for output in cell.outputs)

    cells = code_cells(notebook)
    for index, cell in enumerate(cells):
        if has(cell, "image/png"):
            assert len(cell.outputs) == 1, "a caption would repeat on each output of the cell"
            assert cell.metadata.mystnb.figure.caption
            assert cell.metadata.mystnb.image.alt
            neighbours = cells[max(index - 2, 0) : index + 3]
            assert any(has(other, "text/html") for other in neighbours), cell.source


def test_each_table_has_a_caption_and_a_target(notebook):
    for cell in code_cells(notebook):
        shown = [output.get("data", {}).get("text/html") for output in cell.outputs]
        # A tool's page introduces its tables in its own words.
        tables = [html for html in shown if html and "lpc-page" not in html]
        if tables and "remove-input" not in cell.metadata.get("tags", []):
            assert len(tables) == 1, cell.source
            assert cell.metadata.get("table", {}).keys() == {"caption", "name"}, cell.source


def test_plotting_code_is_folded(notebook):
    for cell in code_cells(notebook):
        if any("image/png" in output.get("data", {}) for output in cell.outputs):
            assert {"hide-input", "remove-input"} & set(cell.metadata.get("tags", [])), cell.source


def test_remarks_are_of_a_known_kind_and_each_error_has_a_counterexample(notebook):
    boxes = [box for cell in notebook.cells for box in ADMONITION.findall(cell.source)]
    for title, name in boxes:
        kind = name.partition("-")[0]
        assert kind in {"error", "clarification", "typo", "poster"}, name
        assert kind == "poster" or title.startswith(f"{kind.capitalize()}: "), title
        if kind == "error":
            cells = [cell for cell in code_cells(notebook) if name in cell.metadata.get("tags", [])]
            assert any(list(checks(cell.source)) for cell in cells), name


def test_one_parameters_cell_of_literals(notebook):
    (cell,) = (c for c in code_cells(notebook) if "parameters" in c.metadata.get("tags", []))
    values = {
        line.targets[0].id: ast.literal_eval(line.value) for line in ast.parse(cell.source).body
    }
    rest = "\n".join(other.source for other in code_cells(notebook) if other is not cell)
    for name, value in values.items():
        assert not isinstance(value, tuple), "papermill would pass a tuple as text"
        assert re.search(rf"\b{name}\b", rest), f"{name} is never used"


def test_cells_are_short(notebook):
    assert max(len(cell.source.splitlines()) for cell in code_cells(notebook)) <= MAX_CELL_LINES


def test_claims_are_asserted(notebook):
    # test_claims.py shows that each chapter's checks can fail.
    assert any(list(checks(cell.source)) for cell in code_cells(notebook))
