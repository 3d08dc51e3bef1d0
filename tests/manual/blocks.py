"""The code blocks of a Markdown page, and how printed output is compared with a page's."""

import re
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]

_BLOCK = re.compile(
    r"^(?P<skip><!-- not run: .+ -->\n)?```(?P<language>\w*)(?: title=\"(?P<file>.+)\")?\n"
    r"(?P<text>(?s:.*?))^```$",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Block:
    language: str
    text: str
    file: str | None
    is_run: bool


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks_of(markdown):
    """A block is a file if it has a title, or is Python that opens with `# NAME.py`."""
    for found in _BLOCK.finditer(markdown):
        named = re.match(r"# (\w+\.py)\n", found["text"])
        file = found["file"] or (named and named[1])
        yield Block(found["language"], found["text"], file, not found["skip"])


def exchanges(session):
    """The commands of a console block, each with the output shown for it."""
    return re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:(?!\$ ).*\n)*)", session, re.MULTILINE)


def shows(printed, shown):
    """Whether each line shown was printed, in order. An ellipsis stands for any text."""
    lines = map(_plain, printed.splitlines())
    patterns = (
        ".*".join(map(re.escape, re.split(r"\.\.\.|…", _plain(line))))
        for line in shown.splitlines()
        if line.strip() not in ("", "...")
    )
    return all(any(re.fullmatch(pattern, line) for line in lines) for pattern in patterns)


def _plain(line):
    """Column widths follow the length of the site's address."""
    return re.sub("─+", "─", " ".join(line.split()))
