"""The book as a reader meets it: on a phone and on a desk, opened straight from disk."""

import json
import re
import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path
from urllib.parse import unquote, urljoin, urlsplit
from urllib.request import url2pathname

import nbformat
import pytest
from bs4 import BeautifulSoup

import lpc_helpers
from lpc_helpers.report.chapters import PACKAGE, chapter_paths

pytestmark = pytest.mark.slow
PAGES = re.findall(r"(?:root|file): (\S+)", (PACKAGE.parent / "_toc.yml").read_text())
PHONE, DESK = {"width": 390, "height": 800}, {"width": 1280, "height": 800}
FIND_FAULTS = Path(__file__).with_name("faults.js").read_text()
UNFOLD = """() => {
  document.querySelectorAll("article details").forEach((fold) => (fold.open = true));
  for (const box of document.querySelectorAll(".dropdown")) box.classList.remove("toggle-hidden");
}"""
THESIS_NUMBER = r"\([123AB]\.\d+\)|\b(?:Table|Figure)s?\s+[23]\.\d+"


@pytest.fixture
def page(browser):
    """A tab that notes what goes wrong in ``complaints``, and may load only local files."""
    with browser.new_context(viewport=PHONE, offline=True, reduced_motion="reduce") as context:
        tab, complaints = context.new_page(), []
        tab.set_default_timeout(120_000)
        tab.on("pageerror", lambda error: complaints.append(error.message))
        tab.on("console", lambda line: line.type == "error" and complaints.append(line.text))
        tab.complaints = complaints
        yield tab


def visit(page, site, name):
    page.goto((site / f"{name}.html").as_uri())
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    page.evaluate("async () => { await document.fonts.ready }")


def faults(page, *kinds):
    found = page.evaluate(FIND_FAULTS)
    return {kind: found[kind] for kind in kinds if found[kind]}


@cache
def parsed(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


@pytest.mark.parametrize("name", PAGES)
def test_a_page_fits_the_screen_and_has_no_errors(page, site, name):
    visit(page, site, name)
    page.evaluate(UNFOLD)
    for theme in ("light", "dark"):
        page.evaluate("(theme) => { document.documentElement.dataset.theme = theme }", theme)
        assert faults(page, "sideways", "cut_off", "bad_maths", "broken_numbers") == {}, theme
    page.set_viewport_size(DESK)
    assert faults(page, "sideways", "cut_off", "clipped_code") == {}
    assert page.complaints == []


@pytest.mark.parametrize(
    ("kind", "html"),
    [
        ("sideways", '<div style="position: absolute; width: 600px">wide</div>'),
        ("cut_off", rf'<div class="math">\[{"x + " * 30} y\]</div>'),
        ("cut_off", rf'<p><span class="math">\({"x + " * 30} y\)</span></p>'),
        ("bad_maths", r'<div class="math">\[\frac{1}\]</div>'),
        ("bad_maths", r'<div class="math">\[\nosuchcommand\]</div>'),
        ("bad_maths", r"<p>\alpha is outside any formula</p>"),
        ("broken_numbers", '<table style="width: 1em; overflow-wrap: anywhere"><td>0.7512</table>'),
        ("clipped_code", f'<div class="highlight"><pre>{"x" * 200}</pre></div>'),
    ],
)
def test_a_planted_fault_is_found(page, site, kind, html):
    visit(page, site, "book/notation")
    plant = """async (html) => {
      document.querySelector("article").insertAdjacentHTML("beforeend", html);
      await MathJax.typesetPromise([document.querySelector("article").lastChild]);
    }"""
    page.evaluate(plant, html)
    assert faults(page, kind)


def test_an_error_or_a_missing_file_is_noticed(page, site):
    visit(page, site, "book/notation")
    with page.expect_event("pageerror"):
        page.evaluate("setTimeout(() => undefinedName)")
    with page.expect_console_message():
        page.evaluate("document.body.append(Object.assign(new Image(), {src: 'missing.png'}))")
    assert len(page.complaints) == 2


@pytest.mark.parametrize("name", PAGES)
def test_every_link_has_its_target(site, name):
    source, broken = site / f"{name}.html", []
    for link in parsed(source).select("article a[href]"):
        address = urlsplit(urljoin(source.as_uri(), link["href"]))
        if address.scheme == "file":
            path, anchor = Path(url2pathname(address.path)), unquote(address.fragment)
            if not path.exists() or (anchor and not parsed(path).find(id=anchor)):
                broken.append(link["href"])
    assert broken == []


@pytest.mark.parametrize("name", PAGES)
def test_no_number_of_the_thesis_is_dead_text(site, name):
    prose = " ".join(
        text
        for text in parsed(site / f"{name}.html").article.find_all(string=True)
        if not text.find_parent(["a", "pre", "code"])
        and not text.find_parent(class_=["math", "thesis-number", "caption-number", "dataframe"])
    )
    assert re.findall(THESIS_NUMBER, prose) == []


@pytest.mark.parametrize(
    ("start", "words", "target", "reads"),
    [
        ("notebooks/17_reproduction", "Table 3.3", "figure", r"^Table 3\.3 Accuracy"),
        ("notebooks/17_reproduction", "Figure 2.7", "figure", r"Fig\. \d+ .*Figure 2\.7"),
        ("book/notation", "(2.12)", ".thesis-equation", r"\(2\.12\)$"),
        ("book/notation", "(B.20)", ".thesis-equation", r"\(B\.20\)$"),
    ],
)
def test_a_click_lands_on_the_thing_named(page, site, start, words, target, reads):
    visit(page, site, start)
    page.locator("article").get_by_role("link", name=words, exact=True).first.click()
    page.wait_for_url("**/*#thesis-*")
    landed = page.locator(f"{target}:target, {target}:has(> :target)")
    assert re.search(reads, " ".join(landed.inner_text().split()))
    # Formulas further up change the page's height as they are typeset.
    page.evaluate("async () => { await window.MathJax?.startup?.promise }")
    in_view = "(node) => { const y = node.getBoundingClientRect().top; return y > 0 && y < 400 }"
    page.wait_for_function(in_view, arg=landed.element_handle(), timeout=20_000)


@pytest.mark.parametrize("query", ["(2.12)", "2.12"])
def test_the_search_finds_an_equation_by_its_number(page, site, query):
    page.goto(f"{(site / 'search.html').as_uri()}?q={query}")
    first = page.locator("ul.search a").first
    assert first.get_attribute("href").endswith("#thesis-equation-2-12")


@pytest.mark.parametrize(
    ("query", "target"),
    [
        ("Table 3.3", "11_uci_comparison.html#thesis-table-3-3"),
        ("table 2.4", "09_heterogeneous_noise.html#thesis-table-2-4"),
        ("Figure 2.7", "#thesis-figure-2-7"),
        ("LLM judge", "27_llm_judge"),
        ("ledger", "17_reproduction"),
        ("Dawid-Skene", "22_crowds"),
        ("prediction-powered inference", "19_audit"),
        ("unhinged loss", "13_unhinged"),
        ("confident learning", "24_field_map"),
        ("forward correction", "24_field_map"),
        ("transition matrix", "02_label_noise"),
        ("anchor points", "16_unknown_noise"),
        ("instance-dependent noise", "18_real_noise"),
        ("weak supervision", "22_crowds"),
        ("kernel mean embedding", "14_kernels"),
        ("Label Studio", "labelling_tool"),
        ("verdict", "glossary"),
        *((name, f"api.html#lpc_helpers.{name}") for name in lpc_helpers.__all__),
    ],
)
def test_the_right_page_is_among_the_first_three_results(page, site, query, target):
    page.goto(f"{(site / 'search.html').as_uri()}?q={query}")
    page.get_by_text("Search finished").wait_for()
    found = [link.get_attribute("href") for link in page.locator("ul.search a").all()[:3]]
    assert any(target in address for address in found), found


def test_a_phone_shows_the_ledgers_verdicts(page, site):
    visit(page, site, "notebooks/17_reproduction")
    page.evaluate(UNFOLD)
    verdicts = page.locator("article :is(td, th)", has_text=re.compile("differ|agree"))
    edges = verdicts.evaluate_all("(cells) => cells.map((c) => c.getBoundingClientRect().right)")
    assert len(edges) > 100
    assert max(edges) <= PHONE["width"]


def test_a_figure_can_be_enlarged_and_closed(page, site):
    visit(page, site, "notebooks/02_label_noise")
    figure, enlarged = page.locator("article figure img").first, page.locator("dialog[open] img")
    figure.click()
    assert enlarged.bounding_box()["width"] > 2 * figure.bounding_box()["width"]
    page.get_by_role("button", name="Close", exact=True).click()
    assert enlarged.count() == 0


@pytest.mark.usefixtures("own_kernel")
def test_a_notebook_and_the_package_download_and_run_together(page, site, tmp_path, monkeypatch):
    def save(link):
        with page.expect_download() as download:
            link.click()
        download.value.save_as(path := tmp_path / download.value.suggested_filename)
        return path

    page.set_viewport_size(DESK)
    visit(page, site, "book/introduction")
    wheel = save(page.get_by_role("link", name="download lpc_helpers"))
    assert f"pip install {wheel.name}" in page.locator("#install").inner_text()
    visit(page, site, "notebooks/02_label_noise")
    page.get_by_role("button", name="Download this page").hover()
    notebook = save(page.get_by_role("link", name=".ipynb"))
    assert notebook.name == "02_label_noise.ipynb"
    assert page.complaints == []

    chapter = nbformat.read(notebook, as_version=4)
    chapter.cells.append(nbformat.v4.new_code_cell("import lpc_helpers; print(lpc_helpers)"))
    nbformat.write(chapter, notebook)
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(tmp_path / "from_the_wheel")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "from_the_wheel"))
    command = [sys.executable, "-m", "papermill", notebook, "out.ipynb"]
    run = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert "from_the_wheel" in nbformat.read(tmp_path / "out.ipynb", 4).cells[-1].outputs[0].text


@pytest.mark.parametrize("path", chapter_paths().values(), ids=chapter_paths())
def test_a_download_has_the_same_code_and_plain_prose(site, path):
    def sources(notebook, kind):
        return [cell.source for cell in notebook.cells if cell.cell_type == kind]

    stored = nbformat.read(path, as_version=4)
    download = nbformat.read(site / "_sources" / "notebooks" / path.name, as_version=4)
    nbformat.validate(download)
    assert sources(download, "code") == sources(stored, "code")
    prose = "\n".join(sources(download, "markdown"))
    assert re.findall(r"(?m)\{[a-z:]+\}`|[`:]{3}\{.*|^:.*|^\(.*\)=$|\$\$ \(.*", prose) == []
    outputs = (output for cell in download.cells for output in cell.get("outputs", []))
    shown = [output.get("data", {}).get("text/markdown", "") for output in outputs]
    assert "](#" not in "".join([prose, *shown]), "a link into the site is dead in Jupyter"
    captions = json.dumps([cell.metadata for cell in stored.cells]).count('"caption"')
    assert len(sources(download, "markdown")) > len(sources(stored, "markdown")) + captions
