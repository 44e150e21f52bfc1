"""Replaces the HTML page in a file with its links, as JSON.

It reads the page with the parser that pip uses. Links to files that are yanked are left out.
"""

import sys

# With -c the current folder comes first, and its files would shadow the standard library.
sys.path = [entry for entry in sys.path if entry]

import json
from html.parser import HTMLParser
from typing import Dict, List, Optional, Tuple
from urllib.parse import quote


class Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.base = ""
        self.links: List[Dict[str, str]] = []

    def handle_starttag(self, tag: str, attrs: List[Tuple[str, Optional[str]]]) -> None:
        given = {name: value or "" for name, value in attrs}
        href = quote(given.get("href", "").strip(), safe="%/:?#@!$&'()*+,;=~")
        if tag == "base" and not self.base:
            self.base = href
        elif tag == "a" and href and "data-yanked" not in given:
            self.links.append({"href": href, "python": given.get("data-requires-python", "")})


def main() -> None:
    page = Page()
    with open(sys.argv[1], encoding="utf-8", errors="replace") as saved:
        page.feed(saved.read())
    with open(sys.argv[1], "w", encoding="utf-8") as answer:
        json.dump({"base": page.base, "links": page.links}, answer)


main()
