"""Link the glossary's terms where a page first uses them, and let the search box find phrases.

Sphinx ranks the pages that hold a query's words alike, but puts a matching index entry first. So
each page gets an entry for its tables and figures of the thesis, for each phrase that it defines
in italics, and for its lines in search_terms.yml.
"""

import re
from pathlib import Path
from typing import Any

import yaml
from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx
from sphinx.transforms import SphinxTransform
from sphinx.util.nodes import make_refnode
from thesis_links import TARGET, is_prose

SEARCH_TERMS = yaml.safe_load((Path(__file__).parents[1] / "search_terms.yml").read_bytes())
LISTED = {term.lower() for terms in SEARCH_TERMS.values() for term in terms}
MOST_WORDS = 4


class IndexPhrases(SphinxTransform):
    default_priority = 800  # after the sections have their ids, and before the index is collected

    def apply(self, **options: Any) -> None:
        if not (top := self.document.next_node(nodes.section)):
            return
        places = dict.fromkeys(SEARCH_TERMS.get(self.env.docname, []), top["ids"][0])
        for section in top.findall(nodes.section):
            for paragraph in section.children:
                for phrase in defined_phrases(paragraph):
                    if phrase.lower() not in LISTED:
                        places.setdefault(phrase, section["ids"][0])
        for name, anchor in self.document.nameids.items():
            if (named := TARGET.fullmatch(name)) and named[1] != "equation":
                for number in named[2].split("-and-"):
                    places[f"{named[1].capitalize()} {number.replace('-', '.')}"] = anchor
        entries = [("single", phrase, anchor, "main", None) for phrase, anchor in places.items()]
        top += addnodes.index(entries=entries)


def defined_phrases(paragraph: nodes.Node) -> list[str]:
    if not isinstance(paragraph, nodes.paragraph):
        return []
    phrases = (each.astext().split() for each in paragraph.findall(nodes.emphasis))
    return [" ".join(words) for words in phrases if 1 < len(words) <= MOST_WORDS]


def link_terms(app: Sphinx, doctree: nodes.document, page: str) -> None:
    """A single word may have its everyday meaning, so it is linked only where it is in italics."""
    for (kind, term), (glossary, anchor) in app.env.domaindata["std"]["objects"].items():
        if kind != "term" or page == glossary:
            continue
        pattern = re.compile(rf"(?i)(?<![\w-]){re.escape(term)}s?(?![\w-])")
        for text in doctree.findall(nodes.Text):
            is_meant = " " in term or term.isupper() or isinstance(text.parent, nodes.emphasis)
            if is_meant and (found := pattern.search(text)) and is_running_text(text.parent):
                link = make_refnode(app.builder, page, glossary, anchor, nodes.Text(found[0]))
                link["classes"].append("glossary-link")
                before, after = nodes.Text(text[: found.start()]), nodes.Text(text[found.end() :])
                place = next(i for i, child in enumerate(text.parent) if child is text)
                text.parent[place : place + 1] = [before, link, after]
                break


def is_running_text(node: nodes.Element) -> bool:
    return isinstance(node, nodes.paragraph | nodes.emphasis) and is_prose(node)


def setup(app: Sphinx) -> None:
    app.add_transform(IndexPhrases)
    app.connect("doctree-resolved", link_terms)
