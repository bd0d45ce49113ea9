"""A chapter that reads well in Jupyter, which knows none of the book's MyST roles and boxes."""

import re
from collections import Counter
from pathlib import PurePosixPath

import nbformat
from nbformat import NotebookNode
from nbformat.v4 import new_markdown_cell
from pybtex.database import Entry, parse_file
from pybtex.richtext import Text

from ..report.chapters import chapter_name, chapter_paths
from .finished import captioned, fill_glue_roles

ROLE = re.compile(r"\{(doc|ref|class|numref|eq|cite:[tp])\}`(?:([^`<]+?)\s*<)?([^`>]+)>?`")
BOX = re.compile(
    r"^(`{3,})\{(admonition|table)\} ([^\n]+)\n((?::[^\n]*\n)*)\n*(.*?)\n\1$", re.M | re.S
)
LABELLED_EQUATION = re.compile(r"\$\$ \(([\w-]+)\)")
LINK_INTO_BOOK = re.compile(r"\[([^\]]+)\]\(#[\w-]+\)")


def make_plain(notebook: NotebookNode) -> None:
    """Write out the notebook's MyST as Markdown, with its captions and its references."""
    writer, cells = _Writer(notebook), []
    for cell in notebook.cells:
        cells.append(cell)
        if cell.cell_type == "markdown":
            cell.source = writer.markdown(cell.source)
        for data in (output.get("data", {}) for output in cell.get("outputs", [])):
            if "text/markdown" in data:
                data["text/markdown"] = LINK_INTO_BOOK.sub(r"\1", data["text/markdown"])
        for shown in captioned(cell).values():
            shown.caption = writer.markdown(shown.caption)
            number = f"**{writer.numbers[shown.name]}.** " if "name" in shown else ""
            cells.append(new_markdown_cell(number + shown.caption, id=f"{cell.id}-caption"))
    if works := sorted(
        f"- {_cite(e)}. *{_text(e.fields['title'])}*." for e in writer.cited.values()
    ):
        cells.append(new_markdown_cell("\n".join(["## References", "", *works]), id="references"))
    notebook.cells = cells
    fill_glue_roles(notebook)


def title_of(notebook: NotebookNode) -> str:
    prose = (cell.source for cell in notebook.cells if cell.cell_type == "markdown")
    lines = (line for text in prose for line in text.splitlines())
    return next((line[2:] for line in lines if line.startswith("# ")), "")


def thesis_table_number(name: str) -> str:
    """The thesis's number for a table named such as thesis-table-3-3, and else nothing."""
    numbers = re.findall(r"(\d+)-(\d+)", name) if name.startswith("thesis-table-") else []
    return " and ".join(map(".".join, numbers))


class _Writer:
    """Numbers one notebook's tables, figures and equations, and notes the works that it cites."""

    def __init__(self, notebook: NotebookNode) -> None:
        self.chapters = chapter_paths()
        self.works = parse_file(self.chapters["quickstart"].with_name("references.bib")).entries
        self.cited: dict[str, Entry] = {}
        self.numbers: dict[str, str] = {}
        counts: Counter[str] = Counter()
        for cell in notebook.cells:
            for name in LABELLED_EQUATION.findall(cell.source):
                counts["equation"] += 1
                self.numbers[name] = f"({counts['equation']})"
            for kind, shown in captioned(cell).items():
                name = shown.get("name", "")
                counts[kind] += not thesis_table_number(name)
                self.numbers[name] = f"{kind} {thesis_table_number(name) or counts[kind]}"

    def markdown(self, text: str) -> str:
        text = BOX.sub(_box, text)
        text = re.sub(r"(?m)^\([\w-]+\)=\n?", "", text)  # targets
        text = re.sub(r"(?m)^(.+)\n: ", r"**\1.** ", text)  # definition lists
        text = LABELLED_EQUATION.sub(lambda m: rf"\tag*{{{self.numbers[m[1]]}}} $$", text)
        return ROLE.sub(self._role, text)

    def _role(self, role: re.Match[str]) -> str:
        kind, words, target = role.groups()
        if kind == "class":
            return f"`{words or target}`"
        if words:
            return words
        if kind == "doc" and chapter_name(target) in self.chapters:
            return f"*{title_of(nbformat.read(self.chapters[chapter_name(target)], 4))}*"
        if kind in ("doc", "ref"):
            return f"*{re.sub('[-_]', ' ', PurePosixPath(target).name).capitalize()}*"
        if kind in ("numref", "eq"):
            return self.numbers.get(target, role[0])
        keys = [key.strip() for key in target.split(",")]
        if not all(key in self.works for key in keys):  # a notebook of the user's own
            return role[0]
        self.cited |= {key: self.works[key] for key in keys}
        names = "; ".join(_cite(self.works[key]) for key in keys)
        return names if kind == "cite:t" else f"({re.sub('[()]', '', names)})"


def _box(box: re.Match[str]) -> str:
    _, kind, title, options, body = box.groups()
    if kind == "table":
        return f"**{title}**\n\n{body}"
    if "dropdown" in options:
        return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"
    return re.sub(r"(?m)^", "> ", f"**{title}**\n\n{body}")


def _text(latex: str) -> str:
    return str(Text.from_latex(latex))


def _cite(entry: Entry) -> str:
    names = [_text(" ".join(p.prelast_names + p.last_names)) for p in entry.persons["author"]]
    authors = " and ".join(names) if len(names) < 3 else f"{names[0]} et al."
    return f"{authors} ({entry.fields['year']})"
